"""What speed is measured on."""

import base64
import json
import random
from collections.abc import Callable
from pydoc_data.topics import topics

from bench.content import source_code, transcript
from bench.scan.encodings import B64, chain, hexed, spelled, unicode_escapes, wrapped

Make = Callable[[int], bytes]


def repeated(unit: bytes) -> Make:
    return lambda size: (unit * (size // len(unit) + 1))[:size]


def shuffled(*units: bytes) -> Make:
    """In an order that no branch predictor learns."""
    return lambda size: b"".join(random.Random(1).choices(units, k=size // min(map(len, units))))


def text(size: int) -> bytes:
    return repeated("\n".join([*topics.values(), source_code()]).encode())(size)


def conversation(size: int) -> bytes:
    """A model's request: prose and code in JSON strings, and no image."""
    lines = (json.loads(line) for line in transcript(2 * size).splitlines()[:-1])
    messages = [{key: value for key, value in line.items() if key != "image"} for line in lines]
    return json.dumps({"messages": messages}).encode()


def noise(size: int) -> bytes:
    return random.Random(1).randbytes(size)


def ascii_text(size: int) -> bytes:
    return text(size).decode(errors="ignore").encode("ascii", errors="ignore")


def short_runs(encode: Callable[[bytes], bytes], length: int) -> Make:
    def make(size: int) -> bytes:
        plain = ascii_text(size)
        return b" ".join(encode(plain[at : at + length]) for at in range(0, size, length))

    return make


TEXTS: dict[str, Make] = {"Prose and code": text, "JSON conversation": conversation}

BASE64: dict[str, Make] = {
    "Base64 of an image": lambda size: B64(noise(size)),
    "Base64 in lines": lambda size: base64.encodebytes(noise(size)),
    "Base64 of text": lambda size: B64(text(size)),
}

# Each aims at one part of the engine, and holds nothing that would stop the scan.
HOSTILE: dict[str, Make] = {
    "Binary noise": noise,
    "Token prefixes, back to back": shuffled(
        b"AKIA!", b"ghp_", b"sk-ant-!", b"xoxb-", b"AIza!", b"hf_a!"
    ),
    "Tokens that are one character short": repeated(b"ghp_" + b"aB3" * 11 + b"aB "),
    "Example tokens": repeated(b"AKIA" + b"IOSFODNN7EXAMPLE "),
    "Key armour with no key": repeated(b"-----BEGIN " + b"PRIVATE KEY-----\n" + b"# " * 30),
    "Words of injection signs": shuffled(b"instruction ", b"ignore all ", b"directions "),
    "Every byte percent-escaped": lambda size: spelled(b"%%%02X")(text(size // 3)),
    "Every character a \\u escape": lambda size: unicode_escapes(ascii_text(size // 6)),
    "Escapes that lead nowhere": shuffled(b"%", b"%2", b"\\", b"\\u", b"\\u00", b"%25"),
    "An escape in each 40 bytes": lambda size: wrapped(text(size), 37, b"%41"),
    "Short runs of base64 text": short_runs(B64, 12),
    "Short runs of hex text": short_runs(hexed, 11),
    "Base64, eight deep": lambda size: chain(*[B64] * 8)(text(size // 9)),
    "Hex, five deep": lambda size: chain(*[hexed] * 5)(text(size // 32)),
    "Tar and part signatures": shuffled(b"ustar\0", b"\n\r\n", b"PK\5\6"),
}
