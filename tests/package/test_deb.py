"""The .deb, installed by apt in a clean Debian 12 root that has no source tree."""

import re
import tempfile
from pathlib import Path

import pytest

from installed.job import do_main_job
from installed.root import DebianRoot, built_deb, output_of


@pytest.fixture(scope="module")
def root():
    with tempfile.TemporaryDirectory(prefix="deb-") as folder:
        root = DebianRoot(Path(folder))
        root.install("/opt/exeat.deb")
        # Before curl and the shells bring libraries that would hide a missing dependency.
        root.version = root.run("exeat", "--version").splitlines()
        root.first_packages = root.packages()
        root.install("bash-completion", "curl", "fish", "man-db", "zsh")
        yield root


def test_it_does_the_main_job(lab, root):
    entrance = root.entrance(lab.folder)
    lab.exeat.program = [*entrance, "exeat"]
    do_main_job(lab, entrance)


def test_a_gateway_gets_public_roots_and_nothing_for_booting_sandboxes(root):
    for_sandboxes = {"bubblewrap", "mmdebstrap", "nftables", "qemu-system-x86"}
    recommended = output_of("dpkg-deb", "--field", built_deb(), "Recommends").strip().split(", ")

    assert "ca-certificates" in root.first_packages
    assert not root.first_packages & (for_sandboxes | {"systemd", "python3"})
    assert for_sandboxes <= set(recommended)


def test_the_versions_are_those_of_the_installed_packages(root):
    def version_of(package):
        return root.run("dpkg-query", "--show", "--showformat=${source:Upstream-Version}", package)

    architecture = root.run("dpkg", "--print-architecture").strip()
    assert root.version[0] == f"exeat {version_of('exeat')}"
    assert built_deb().name == f"exeat_{version_of('exeat')}_{architecture}.deb"
    for name, package in {
        "OpenSSL": "libssl3",
        "nghttp2": "libnghttp2-14",
        "libpq": "libpq5",
        "brotli": "libbrotli1",
        "SQLite": "libsqlite3-0",
    }.items():
        assert f"{name} {version_of(package)}" in root.version
    for line in root.version[1:]:
        assert re.fullmatch(r"\S+ (\d[\w.~+]*( \(at build time\))?|\(version unknown\))", line)


def test_the_program_is_stripped_and_the_files_are_whole(root):
    assert ".symtab" not in output_of("readelf", "--sections", root.path / "usr/bin/exeat")
    assert root.run("dpkg", "--verify", "exeat") == ""
    assert "Apache-2.0" in (root.path / "usr/share/doc/exeat/copyright").read_text()


def helps(root, *words):
    """Each command, with what its --help prints."""
    text = root.run(*words, "--help")
    yield " ".join(words), text
    for name in re.findall(r"^  ([a-z][\w-]*) ", text.partition("\nSubcommands:\n")[2], re.M):
        yield from helps(root, *words, name)


def test_the_man_page_has_every_command_and_option(root):
    assert root.run("man", "--where", "exeat").strip() == "/usr/share/man/man1/exeat.1.gz"
    assert root.run("sh", "-c", "man --warnings=w exeat 2>&1 >/dev/null") == ""
    page = root.run("MANWIDTH=200", "man", "exeat")
    start, *parts = re.split(r"^   (exeat(?: [a-z-]+)*)\b.*\n", page, flags=re.M)
    sections = {"exeat": start, **dict(zip(parts[::2], parts[1::2], strict=True))}

    commands = dict(helps(root, "exeat"))
    assert "exeat sandbox register" in commands
    assert sections.keys() == commands.keys()
    for command, text in commands.items():
        for option in re.findall(r"^ +(?:-\w,)?(--[\w-]+)", text, re.M):
            assert re.search(rf"{option}\b", sections[command] + start.partition("OPTIONS")[2])
    assert "--on-demand" not in page


@pytest.mark.parametrize(
    "command",
    [
        (
            *("bash", "-c"),
            "source /usr/share/bash-completion/bash_completion; __load_completion exeat;"
            "COMP_WORDS=(exeat appro) COMP_CWORD=1; _exeat; echo ${COMPREPLY[@]}",
        ),
        (
            *("zsh", "-fc"),
            "autoload compinit; compinit -uD; compadd() { print ${(P)2} };"
            "words=(exeat appro) CURRENT=2; $_comps[exeat]",
        ),
        ("fish", "-c", "complete -C 'exeat appro'"),
    ],
    ids=lambda command: command[0],
)
def test_a_shell_finds_the_completion_by_itself(root, command):
    assert root.run(*command).split() == ["approvals"]
