"""What several kinds of seed are made of."""

from collections.abc import Sequence

# As in tests/fuzz/target.h.
KEY = b"vk_7Qm/Zp+4Lr8~Tn2Wc=Yb6Hd0Js5Fg9Ax3Ue"
# A choice of fragment size.
SMALL, LARGE = 4, 255


def seed(choices: Sequence[int], *parts: bytes) -> bytes:
    return bytes(choices) + b"\n#>".join(parts)


def packet(line: bytes) -> bytes:
    return b"%04x" % (len(line) + 4) + line


def push(ref: bytes, capabilities: bytes = b"report-status side-band-64k") -> bytes:
    return packet(b"0" * 40 + b" " + b"1" * 40 + b" " + ref + b"\0" + capabilities) + b"0000"
