"""Cuts every pytest run off from the network, before any test is collected."""

import pytest

pytest.register_assert_rewrite("harness")

from harness import namespace  # noqa: E402
from harness.thinning import pytest_addoption, pytest_collection_modifyitems  # noqa: E402, F401


def pytest_configure(config):
    try:
        # A parallel worker has threads, so it can only inherit the namespace of its parent.
        if not hasattr(config, "workerinput"):
            namespace.enter()
        namespace.require_no_link()
    except OSError as error:
        raise pytest.UsageError(
            f"the tests run only in a network namespace of their own: {error}; "
            "allow user namespaces, or run them as root"
        ) from error
