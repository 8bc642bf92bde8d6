import contextlib
import sys
import tempfile
from pathlib import Path

import pytest
from fleet import Fleet

from harness.lab import Lab, free_address
from harness.postgres import Postgres

# For its OAuth server and its issuer of JWTs.
sys.path.append(str(Path(__file__).parents[1] / "e2e/broker"))


@pytest.fixture
def lab():
    with Lab(on_postgres=False) as lab:
        yield lab


@pytest.fixture(scope="module")
def postgres():
    """A test that stops it starts it again."""
    with (
        tempfile.TemporaryDirectory(prefix="postgres-") as folder,
        contextlib.closing(Postgres(Path(folder), free_address()[1], ["fsync=off"])) as server,
    ):
        yield server


@pytest.fixture
def fleet(lab, postgres):
    with contextlib.closing(Fleet(lab, postgres)) as fleet:
        yield fleet
