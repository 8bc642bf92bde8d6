"""Whether each detector finds its values, under each encoding, wherever a stream is cut."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bench.scan import leaks
from bench.scan.encodings import ENCODINGS, Encoding
from bench.scan.programs import SECRET, SECRET_DETECTOR, drive

LONGEST_HOST = 253
SURROUNDINGS = ("{}", "note: {}\n", 'use "{}" here', "first line\n{}\nlast line")


class Case(NamedTuple):
    detector: str
    encoding: str
    place: str
    data: bytes


class Outcome(NamedTuple):
    case: Case
    tried: int
    found: int


def cases_for(detector: str, text: str, direction: str, ways: Sequence[Encoding]) -> Iterator[Case]:
    for way in ways:
        data = way.encode(text.encode())
        if direction == "response" and not way.place.startswith("body"):
            continue
        if way.place != "host" or len(data) <= LONGEST_HOST:
            yield Case(detector, way.name, way.place.replace("body", direction), data)


def measure(
    samples: int, ways: Sequence[Encoding] = ENCODINGS, detectors: Sequence[str] = ()
) -> list[Outcome]:
    """With so many values for each of the detectors, which are by default all."""
    chance = random.Random(1)
    cases: list[Case] = []
    for detector in detectors or (*leaks.names(), SECRET_DETECTOR):
        is_secret = detector == SECRET_DETECTOR
        direction = "request" if is_secret else leaks.detectors()[detector]["direction"]
        for _ in range(samples):
            value = SECRET if is_secret else leaks.sample(detector, chance)
            cases += cases_for(detector, chance.choice(SURROUNDINGS).format(value), direction, ways)
    lines = "".join(f"{case.detector} {case.place} {case.data.hex()}\n" for case in cases)
    rows = drive("recall", lines.encode())
    return [Outcome(case, *map(int, row)) for case, row in zip(cases, rows, strict=True)]
