"""Fixtures for the tests of what people and programs use exeat through."""

import contextlib
import os
import subprocess

import pytest

from harness.api import Api
from harness.box import Boxes
from harness.lab import Lab
from harness.program import BINARY, ROOT
from harness.waiting import PATIENCE


@pytest.fixture
def lab():
    with Lab() as lab, contextlib.closing(Boxes(lab)):
        paths = (BINARY.parent, ROOT / ".cache/node/bin", lab.exeat.env["PATH"])
        lab.exeat.env["PATH"] = os.pathsep.join(map(str, paths))
        yield lab
        for socket in lab.exeat.home.glob("sandboxes/*.sock"):
            lab.exeat.run("sandbox", "rm", "--discard", socket.stem, status=None)


@pytest.fixture
def api(lab):
    return Api(lab.exeat)


@pytest.fixture
def run(lab):
    """Runs a program that must succeed, with the lab's variables, and gives its output."""

    def run(*command, cwd=lab.folder, stdin="", **variables):
        env = lab.exeat.env | variables
        done = subprocess.run(
            command,
            cwd=cwd,
            env=env,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=9 * PATIENCE,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
