"""Fixtures for the end-to-end tests. docs/development.md shows how to write one."""

import pytest

from harness.lab import ON_POSTGRES, Lab


@pytest.fixture
def lab(request):
    """A fresh home, a DNS server, and the means to start origins and a gateway."""
    with Lab(ON_POSTGRES and not request.node.get_closest_marker("sqlite")) as lab:
        yield lab


@pytest.fixture
def measured_memory(lab):
    """Stops AddressSanitizer from keeping what is freed. Ask for it before a gateway starts."""
    lab.exeat.env["ASAN_OPTIONS"] += ":quarantine_size_mb=1"


@pytest.fixture(scope="module")
def shared_lab():
    """One lab for a whole file, for tables of cases that do not disturb one another."""
    with Lab() as lab:
        yield lab


@pytest.fixture
def exeat(lab):
    return lab.exeat


@pytest.fixture(params=["h1", "h2"], ids=lambda protocol: f"{protocol}_client")
def client_protocol(request):
    return request.param


@pytest.fixture(params=["h1", "h2"], ids=lambda protocol: f"{protocol}_origin")
def origin_protocol(request):
    return request.param
