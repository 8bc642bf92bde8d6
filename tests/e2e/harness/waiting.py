"""Waiting for conditions, in place of sleeping."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Seconds. Long enough for a sanitizer build on a busy machine; only a failing test waits it out.
PATIENCE = 20.0 * int(os.environ.get("EXEAT_TEST_SLOWDOWN", "1"))


def wait_until(probe: Callable[[], T | None], what: str, patience: float = PATIENCE) -> T:
    """Returns the first true value of `probe`."""
    deadline = time.monotonic() + patience
    pause = 0.002
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {patience:g} s for {what}")
        time.sleep(pause)
        pause = min(pause * 2, 0.05)
    return value


def wait_until_steady(probe: Callable[[], int], what: str, quiet: float = 0.5) -> int:
    """Returns a counter's value once it is above zero and has not moved for `quiet` seconds."""
    deadline = time.monotonic() + PATIENCE
    value = wait_until(probe, what)
    while time.monotonic() < deadline:
        time.sleep(quiet)
        previous, value = value, probe()
        if value == previous:
            return value
    raise TimeoutError(f"waited {PATIENCE:g} s for {what}")
