"""What somebody who can write to the log's folder, but has no key, can do to it."""

import hashlib
import json
import re
from collections.abc import Iterable


def relinked(lines: Iterable[bytes]) -> list[bytes]:
    """Numbers and links the lines anew, from the first one's own number and link."""
    forged: list[bytes] = []
    for line in lines:
        if forged:
            seq = json.loads(forged[-1])["seq"] + 1
            prev = hashlib.sha256(forged[-1]).hexdigest().encode()
            numbered = re.sub(rb'"seq":\d+', b'"seq":%d' % seq, line, count=1)
            forged.append(re.sub(rb'"prev":"\w+"', b'"prev":"%s"' % prev, numbered, count=1))
        else:
            forged.append(line)
    return forged


def joined(lines: Iterable[bytes]) -> bytes:
    return b"".join(line + b"\n" for line in lines)


def unsigned_head(last_line: bytes) -> str:
    last = json.loads(last_line)
    digest = hashlib.sha256(last_line).hexdigest()
    return json.dumps({"v": 1, "gateway": last["gateway"], "seq": last["seq"], "hash": digest})


def stripped(lines: Iterable[bytes]) -> list[bytes]:
    """A chain from record 1 on, without the checkpoints."""
    first, *rest = (line for line in lines if b'"type":"checkpoint"' not in line)
    first = re.sub(rb'"seq":\d+', b'"seq":1', first, count=1)
    return relinked([re.sub(rb'"prev":"\w+"', b'"prev":"%s"' % (b"0" * 64), first), *rest])
