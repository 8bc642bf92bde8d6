"""The tools that setup.sh installs."""

import subprocess
from pathlib import Path

from harness.program import ROOT
from harness.waiting import PATIENCE

DEPLOY = ROOT / "deploy"
CACHE = ROOT / ".cache/deploy"


def program(name: str) -> Path:
    found = list(CACHE.glob(f"*/bin/{name}"))
    assert found, f"{name} is missing; run tests/deploy/setup.sh"
    return found[0]


class ToolError(Exception):
    """A tool failed. The text is all that it printed."""


def run(name: str, *arguments: str | Path, stdin: str = "") -> str:
    done = subprocess.run(
        [program(name), *arguments],
        # No kubeconfig, plug-in or setting of the caller's takes part.
        env={"HOME": str(CACHE / "home")},
        input=stdin,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    if done.returncode != 0:
        raise ToolError(done.stdout + done.stderr)
    return done.stdout
