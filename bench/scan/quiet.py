"""What the default detectors say about the files of installed packages."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.scan.programs import EXEAT, ROOT
from bench.system import BenchError

FOLDERS = [
    *map(Path, ("/usr/include", "/usr/lib", "/usr/local", "/usr/share", "/opt")),
    ROOT / ".venv",
    ROOT / ".cache",
]


def measure(folders: Sequence[Path], direction: str) -> dict[str, Any]:
    """The report of `exeat scan`. A file that may not be read is left out."""
    command: list[str | Path] = [EXEAT, "scan", "--json", "--direction", direction, *folders]
    # With no home, the defaults apply.
    done = subprocess.run(
        command, env={"EXEAT_HOME": "/nonexistent"}, capture_output=True, check=False
    )
    if done.stderr or done.returncode not in (0, 1):
        raise BenchError(f"exeat scan failed: {done.stderr.decode().strip()}")
    report: dict[str, Any] = json.loads(done.stdout)
    report["results"] = [each for each in report["results"] if each["detector"] != "unreadable"]
    return report
