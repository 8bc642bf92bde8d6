import pytest

from harness.api import Api


@pytest.fixture
def api(exeat):
    return Api(exeat)
