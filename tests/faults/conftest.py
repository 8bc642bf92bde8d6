"""The slow tests of what the audit log survives. `./dev check faults` runs them."""

import pytest

from harness.lab import Lab


@pytest.fixture
def lab():
    with Lab() as lab:
        yield lab
