"""Made-up values for each built-in detector, from the templates in config/detectors/."""

import functools
import itertools
import json
import random
import re
import string
import subprocess
import zlib
from collections.abc import Callable
from typing import Any

from bench.scan.programs import EXEAT

BASE62 = string.digits + string.ascii_uppercase + string.ascii_lowercase
BECH32 = "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L"
ALPHABETS = {
    "digit": string.digits,
    "lower": string.ascii_lowercase,
    "hex": "0123456789abcdef",
    "caps": string.digits + string.ascii_uppercase,
    "base36": string.digits + string.ascii_lowercase,
    "base62": BASE62,
    "name": BASE62 + "_",
    "dashed": BASE62 + "-",
    "url": BASE62 + "_-",
    "dotted": BASE62 + "_-",
    "base64": BASE62 + "+/",
    "padded": BASE62 + "+/",
    "bech32": BECH32,
    "tags": "".join(map(chr, range(0xE0020, 0xE007F))),
}
FIELD = re.compile(r"\{\*?(\w+):(\d+)(?:-(\d+)|\+)?\}")


def _github(start: str) -> str:
    crc = zlib.crc32(start.partition("_")[2].encode())
    return "".join(BASE62[crc // 62**place % 62] for place in reversed(range(6)))


def _grafana(start: str) -> str:
    return zlib.crc32(start[:-1].encode()).to_bytes(4, "little").hex()


def _bech32(start: str) -> str:
    label, _, data = start.rpartition("1")
    codes = label.lower().encode()
    values = [c >> 5 for c in codes] + [0] + [c & 31 for c in codes] + [*map(BECH32.index, data)]
    total = 1
    for value in values + [0] * 6:
        top, total = total >> 25, (total & 0x1FFFFFF) << 5 ^ value
        for bit, term in enumerate((0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3)):
            total ^= term * (top >> bit & 1)
    return "".join(BECH32[(total ^ 1) >> shift & 31] for shift in range(25, -1, -5))


def _digits_backwards(text: str) -> list[int]:
    return [int(c) for c in reversed(text) if c.isdigit()]


def _luhn(text: str) -> bool:
    weighted = zip(_digits_backwards(text), itertools.cycle((1, 2)))
    return sum(sum(divmod(digit * weight, 10)) for digit, weight in weighted) % 10 == 0


def _mod97(text: str) -> bool:
    return int("".join(str(int(c, 36)) for c in text[4:] + text[:4] if c != " ")) % 97 == 1


def _my_number(text: str) -> bool:
    check, *digits = _digits_backwards(text)
    rest = sum(digit * weight for digit, weight in zip(digits, itertools.cycle(range(2, 8)))) % 11
    return check == (0 if rest <= 1 else 11 - rest)


# These fill a template's {checksum}, from the text before it.
CHECKSUMS: dict[str, Callable[[str], str]] = {
    "github": _github,
    "grafana": _grafana,
    "bech32": _bech32,
}
# A template is drawn again until it passes these.
CHECKS: dict[str, Callable[[str], bool]] = {"luhn": _luhn, "mod97": _mod97, "my-number": _my_number}


@functools.cache
def detectors() -> dict[str, dict[str, Any]]:
    """What `exeat detectors --json` says of each, by name."""
    listing = subprocess.check_output([EXEAT, "detectors", "--json"])
    return {detector["name"]: detector for detector in json.loads(listing)}


def names() -> list[str]:
    """All of them, also those that are off by default or that look only at responses."""
    return list(detectors())


def sample(detector_name: str, rng: random.Random) -> str:
    """A value that the detector finds when it stands apart from other text."""

    def fill(field: re.Match[str]) -> str:
        length = rng.randint(int(field[2]), int(field[3] or field[2]))
        return "".join(rng.choices(ALPHABETS[field[1]], k=length))

    chosen = rng.choice(detectors()[detector_name]["samples"])
    check = chosen["check"]
    while True:
        text = FIELD.sub(fill, chosen["template"])
        if text.endswith("{checksum}"):
            start = text.removesuffix("{checksum}")
            return start + CHECKSUMS[check](start)
        if check not in CHECKS or CHECKS[check](text):
            return text
