"""A clone of a git URL, built and installed under a prefix, and then removed."""

import gzip
import shutil
import tempfile
from pathlib import Path

import pytest

from harness.lab import SECRET
from harness.launch import GUEST_PATIENCE
from harness.program import ROOT
from harness.sandbox import GIT_SETTINGS
from installed.job import do_main_job
from installed.root import output_of

# With nothing in the compiler's cache, the fixture is a whole build.
pytestmark = pytest.mark.timeout(1200)


@pytest.fixture(scope="module")
def prefix():
    with tempfile.TemporaryDirectory(prefix="clone-") as name:
        origin, clone, prefix = (Path(name) / each for each in ("origin.git", "clone", "a prefix"))
        git = ("env", *(f"{name}={value}" for name, value in GIT_SETTINGS.items()), "git")
        # A repository of its own, so that what is not yet committed is tested too.
        output_of(*git, "init", "--bare", origin)
        for step in (("add", "--all"), ("commit", "--message", "Sources")):
            output_of(*git, "--git-dir", origin, "--work-tree", ROOT, *step, cwd=ROOT)
        output_of(*git, "clone", origin.as_uri(), clone)

        output_of("cmake", "--preset", "release", "-DEXEAT_TESTS=OFF", cwd=clone)
        output_of("cmake", "--build", "build", cwd=clone)
        output_of("cmake", "--install", "build", "--prefix", prefix, cwd=clone)
        shutil.rmtree(clone)
        shutil.rmtree(origin)
        yield prefix


def test_it_does_the_main_job(lab, prefix):
    lab.exeat.program = [prefix / "bin/exeat"]
    do_main_job(lab)


def test_it_runs_a_sandbox(lab, prefix):
    lab.exeat.program = [prefix / "bin/exeat"]
    origin = lab.origin("api.test")
    lab.configure()
    script = 'curl -sS -H "x-api-key: $KEY" https://api.test/; curl -sS https://other.test/; env'

    done = lab.exeat.run(
        *("run", "--isolation", "process", "--profile", "agent", "--secret", "KEY@api.test"),
        *("--", "sh", "-c", script),
        env={"KEY": SECRET},
        timeout=GUEST_PATIENCE,
    )

    assert [request.headers.get("x-api-key") for request in origin.requests] == [SECRET]
    assert "no_rule" in done.stdout and SECRET not in done.stdout
    assert "1 allowed, 1 denied, 1 credential used" in done.stderr


def test_the_unit_the_page_and_the_completions_follow_the_prefix(prefix):
    program = prefix / "bin/exeat"
    unit = (prefix / "lib/systemd/system/exeat.service").read_text()
    page = gzip.decompress((prefix / "share/man/man1/exeat.1.gz").read_bytes())

    assert f'ExecStart="{program}" serve' in unit
    assert b"exeat sandbox register" in page
    for shell, path in {
        "bash": "bash-completion/completions/exeat",
        "zsh": "zsh/site-functions/_exeat",
        "fish": "fish/vendor_completions.d/exeat.fish",
    }.items():
        assert (prefix / "share" / path).read_text() == output_of(program, "completion", shell)
