"""A clean Debian 12 root, from the archive that setup.sh has made."""

import os
import shutil
import subprocess
from pathlib import Path

from harness.program import ROOT

CACHE = ROOT / ".cache/package"
# The mounts are in a namespace of their own, so they end with the command.
ENTER = """
root=$1 shared=$2; shift 2
mkdir -p "$root$shared"; mount --bind "$shared" "$root$shared"; mount -t proc none "$root/proc"
exec chroot "$root" /usr/bin/env -u TMPDIR PATH=/usr/sbin:/usr/bin HOME=/root "$@"
"""


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(
        command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
    )
    assert done.returncode == 0, f"{command}: {done.returncode}: {done.stdout}{done.stderr}"
    return done.stdout


def built_deb() -> Path:
    found = list(ROOT.glob("build/exeat_*.deb"))
    assert len(found) == 1, f"build/ has {len(found)} packages; run tests/package/setup.sh"
    return found[0]


class DebianRoot:
    def __init__(self, folder: Path) -> None:
        assert os.geteuid() == 0, "installing packages needs root; run `./dev check package`"
        self.path = folder / "root"
        self._shared = folder / "shared"
        self.path.mkdir()
        self._shared.mkdir()
        output_of("tar", "--extract", "--file", CACHE / "root.tar", "--directory", self.path)
        shutil.copy(built_deb(), self.path / "opt/exeat.deb")

    def entrance(self, shared: Path) -> list[str | Path]:
        """Goes before a command, which then sees the root, and of this machine only `shared`."""
        return ["unshare", "--mount", "sh", "-ec", ENTER, "sh", self.path, shared]

    def run(self, *command: str) -> str:
        return output_of(*self.entrance(self._shared), "LC_ALL=C.UTF-8", *command)

    def install(self, *packages: str) -> None:
        apt = ("DEBIAN_FRONTEND=noninteractive", "apt-get", "--yes", "--no-install-recommends")
        self.run(*apt, "install", *packages)

    def packages(self) -> set[str]:
        return set(self.run("dpkg-query", "--show", "--showformat", "${Package}\n").split())
