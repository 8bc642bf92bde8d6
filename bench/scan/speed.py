"""The engine's speed beside that of an RE2::Set."""

import statistics
from typing import NamedTuple

from bench.scan.inputs import Make
from bench.scan.programs import drive

SIZE = 2_000_000


class Speeds(NamedTuple):
    """In MB for each CPU second."""

    request: float
    response: float
    re2_set: float


def measure(make: Make, rounds: int) -> Speeds:
    body = make(SIZE)[:SIZE]
    columns = zip(*drive("speed", body, str(rounds)), strict=True)
    return Speeds(*(len(body) / 1e6 / statistics.median(seconds) for seconds in columns))
