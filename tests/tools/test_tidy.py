import json
import shutil

import pytest

from tools.tidy import Runner

SETTINGS = "{Checks: '-*,%s', WarningsAsErrors: '*', HeaderFilterRegex: '.*'}"


def write_commands(root, flags="", name="a.cc"):
    source = root / name
    command = f"g++ {flags} -o a.o -c '{source}'"
    entry = {"directory": str(root), "file": str(source), "command": command}
    (root / "compile_commands.json").write_text(json.dumps([entry]))


def check(root):
    runner = Runner(root, root, root.parent / "cache")
    (unit,) = runner.units()
    outcome = runner.check(unit)
    return "remembered" if outcome.remembered else "passed" if outcome.passed else "failed"


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "a project"
    root.mkdir()
    (root / ".clang-tidy").write_text(SETTINGS % "modernize-use-nullptr")
    (root / "a.h").write_text("typedef int Number;\n#ifdef BAD\nint* bad = 0;\n#endif\n")
    (root / "a.cc").write_text('#include "a.h"\n')
    write_commands(root)
    assert check(root) == "passed"
    return root


def test_a_pass_is_remembered_even_in_another_checkout(root):
    assert check(root) == "remembered"
    other = shutil.copytree(root, root.parent / "other")
    write_commands(other)
    assert check(other) == "remembered"


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.cc", "int* bad = 0;"),
        ("a.cc", '#include "missing.h"'),
        ("a.h", "int* bad = 0;"),
        (".clang-tidy", SETTINGS % "modernize-use-using"),
    ],
)
def test_a_changed_input_is_checked_again_until_it_passes(root, file, text):
    (root / file).write_text(text)
    assert [check(root), check(root)] == ["failed", "failed"]


def test_changed_flags_are_checked_again(root):
    write_commands(root, "-DBAD")
    assert check(root) == "failed"


def test_each_of_the_joined_sources_is_checked(root):
    (root / "b.cc").write_text("Number fine = 0;\n")
    (root / "Unity").mkdir()
    (root / "Unity/all.cxx").write_text(f'#include "{root}/a.cc"\n\n#include "{root}/b.cc"\n')
    write_commands(root, name="Unity/all.cxx")
    assert check(root) == "passed"
    (root / "b.cc").write_text("int* bad = 0;\n")
    assert check(root) == "failed"
