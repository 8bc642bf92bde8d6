"""What the tests of the audit log share."""

import subprocess
import sys
from pathlib import Path

import pytest

from harness.waiting import wait_until


@pytest.fixture
def stranger(lab):
    """Runs the independent verifier, and gives its exit status and what it printed."""

    def verify(path=None):
        script = Path(__file__).with_name("independent_verifier.py")
        home = lab.exeat.home
        command = [sys.executable, script, home / "audit.pub", path or home / "audit"]
        done = subprocess.run(command, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        return done.returncode, done.stdout + done.stderr

    return verify


@pytest.fixture
def fill_segments(lab):
    """Makes requests until so many more segments of 4 KiB are sealed."""

    def fill(sandbox, count=1, path="/fill"):
        client = sandbox.connect()
        for _ in range(count):
            newest = lab.exeat.audit_files()[-1].name[:20]
            for number in range(8):
                client.get(f"{path}/{number}")
            wait_until(lambda n=newest: lab.exeat.audit_files()[-1].name[:20] > n, "a new segment")

    return fill
