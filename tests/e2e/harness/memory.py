"""Looking into another process, which takes root if that is exeat."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

BLOCK = 16 << 20
Text = TypeVar("Text", str, bytes)


def found_in_memory(pid: int, texts: Iterable[Text]) -> set[Text]:
    """Those of `texts` that are in the process's writable memory, a guest's RAM among it."""
    wanted = {text: text if isinstance(text, bytes) else text.encode() for text in texts}
    found = set()
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, access = line.split()[:2]
            start, end = (int(edge, 16) for edge in span.split("-"))
            for at in range(start, end if access.startswith("rw") else start, BLOCK):
                memory.seek(at)
                block = memory.read(min(BLOCK + 4096, end - at)).strip(b"\0")
                found |= {text for text, spelling in wanted.items() if spelling in block}
    return found
