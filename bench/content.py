"""Bodies like an agent's, so that inspection has real work: prose, code, ids and base64 in JSON."""

import base64
import importlib
import inspect
import json
import random
import uuid
from pydoc_data.topics import topics

SOURCE_MODULES = ("argparse", "dataclasses", "http.client", "logging", "tarfile", "typing")
PIECE = 3000


def source_code() -> str:
    return "\n".join(inspect.getsource(importlib.import_module(name)) for name in SOURCE_MODULES)


def transcript(size: int) -> bytes:
    """JSON Lines, cut to `size`. The same for each run on one version of Python."""
    chance = random.Random(1)
    prose = "\n".join(topics.values())
    code = source_code()

    def piece_of(text: str) -> str:
        start = chance.randrange(len(text) - PIECE)
        return text[start : start + PIECE]

    lines = bytearray()
    while len(lines) < size:
        message = {
            "id": str(uuid.UUID(bytes=chance.randbytes(16), version=4)),
            "commit": chance.randbytes(20).hex(),
            "text": piece_of(prose),
            "tool_result": piece_of(code),
            "image": base64.b64encode(chance.randbytes(PIECE // 4)).decode(),
        }
        lines += json.dumps(message).encode() + b"\n"
    return bytes(lines[:size])
