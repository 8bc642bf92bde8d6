"""exeat as its users install it. `./dev check package` runs these."""

import pytest

from harness.lab import Lab
from harness.launch import stop_on_demand_gateway

pytest.register_assert_rewrite("installed")


@pytest.fixture
def lab():
    with Lab() as lab:
        yield lab
        if not lab.gateway.running:
            stop_on_demand_gateway(lab.exeat)
