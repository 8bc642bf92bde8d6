"""Stands in for the image: this machine's /usr, with what the Containerfile's last stage adds."""

import re
import shutil
from pathlib import Path

from harness.program import BINARY, ROOT
from tests.deploy.programs import DEPLOY

CONTAINERFILE = DEPLOY / "Containerfile"
_LAST_STAGE = CONTAINERFILE.read_text().rpartition("\nFROM ")[2]

ENVIRONMENT = dict(re.findall(r"^ENV (\w+)=(\S+)$", _LAST_STAGE, re.MULTILINE))
(USER,) = map(int, re.findall(r"^USER (\d+):\1$", _LAST_STAGE, re.MULTILINE))
# The folders that belong to that user.
OWNED = re.findall(rf"--owner {USER} --group {USER} ([^\\\n]+)", _LAST_STAGE)[0].split()


def lay_out(local: Path) -> None:
    """Fills the folder that will be /usr/local."""
    copies = re.findall(r"^COPY --chmod=(\d+) (\S+) /usr/local/(\S+)$", _LAST_STAGE, re.MULTILINE)
    for mode, source, name in [*copies, ("755", BINARY, "bin/exeat")]:
        (local / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / source, local / name)
        (local / name).chmod(int(mode, 8))
