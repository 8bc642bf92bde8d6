"""The programs under test."""

import os
import subprocess
from pathlib import Path

from bench.system import BenchError

ROOT = Path(__file__).resolve().parents[2]
EXEAT = Path(os.environ.get("EXEAT_BINARY") or ROOT / "build/exeat")
# Made up. The driver treats it as a secret from the vault.
SECRET = "vk_7Qm-Zp4Lr8Tn2WcYb6Hd0Js5Fg9Ax3UeK1oPz"
SECRET_DETECTOR = "secret:key"


def drive(mode: str, given: bytes, *arguments: str) -> list[list[float]]:
    """The rows of numbers that the driver prints."""
    command: list[str | Path] = [EXEAT.with_name("scan_driver"), mode, SECRET, *arguments]
    done = subprocess.run(command, input=given, capture_output=True, check=False)
    if done.returncode != 0:
        raise BenchError(done.stderr.decode().strip())
    return [[float(word) for word in line.split()] for line in done.stdout.splitlines()]
