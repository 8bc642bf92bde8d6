"""Checks an exeat audit log with nothing but its files and the public key.

    python independent_verifier.py PUBLIC_KEY FOLDER_OR_BUNDLE

It follows docs/audit-format.md, and shares no code with exeat.
"""

import base64
import hashlib
import io
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import zstandard
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def require(holds: object, fault: str) -> None:
    if not holds:
        sys.exit(fault)


def check_signature(line: bytes, keys: list[str], name: str) -> None:
    signed, members = line.rpartition(b',"sig":"')[0], json.loads(line)
    require(signed and members["key"] in keys, f"{name} is not signed by the key")
    key = Ed25519PublicKey.from_public_bytes(base64.b64decode(members["key"]))
    try:
        key.verify(base64.b64decode(members["sig"]), signed)
    except InvalidSignature:
        sys.exit(f"the signature of {name} does not hold")


def lines_of(files: list[Path]) -> Iterator[bytes]:
    for path in files:
        data = path.read_bytes()
        if path.suffix == ".zst":
            unpacker = zstandard.ZstdDecompressor()
            data = unpacker.stream_reader(io.BytesIO(data), read_across_frames=True).read()
        yield from data.split(b"\n")[:-1]


def verify(pem: str, path: Path) -> str:
    # In PEM, an Ed25519 key is 16 fixed characters and then its own base64.
    keys = re.findall(r"MCowBQYDK2VwAyEA(\S+)", pem)
    if path.is_dir():
        head = (path / "head.json").read_bytes().rstrip()
        check_signature(head, keys, "head.json")
        end = json.loads(head)["seq"], json.loads(head)["hash"]
        forms = sorted(path.glob("[0-9]*.jsonl*"), reverse=True)
        lines = lines_of(sorted({each.name[:20]: each for each in forms}.values()))
    else:
        title = json.loads(next(lines := lines_of([path])))
        end = title["last_seq"], title["last_hash"]

    first = seq = expired = checkpoints = 0
    prev, has_end = "0" * 64, end[0] == 0
    record: dict[str, Any] = {}
    for line in lines:
        was_closed, record = record.get("occasion") == "closed", json.loads(line)
        if not first and (first := record["seq"]) > 1:
            seq, prev = first - 1, record["prev"]
        seq += 1
        require((record["seq"], record["prev"]) == (seq, prev), f"the chain breaks at {seq}")
        require(not was_closed or record.get("occasion") == "opened", f"record {seq} was added")
        is_expiry = (record["type"], record.get("action")) == ("log", "expired")
        if is_expiry or record["type"] == "checkpoint":
            check_signature(line, keys, f"record {seq}")
            may_be_first = seq == 1 or first > 1 or record.get("adopts")
            require(checkpoints or may_be_first, f"the checkpoints before {seq} were removed")
            checkpoints += 1
        expired = max(expired, record["last_seq"] if is_expiry else 0)
        prev = hashlib.sha256(line).hexdigest()
        has_end = has_end or (seq, prev) == end

    require(has_end, f"record {end[0]} is missing, or was changed")
    if path.is_dir():
        require(first <= expired + 1, f"the records before {first} are missing")
        require(not seq or json.loads(head)["gateway"] == record["gateway"], "a foreign head.json")
        require(not seq or checkpoints, "the checkpoints were removed")
    else:
        require((first, seq) == (title["first_seq"], end[0]), "the title does not fit")
        require(record["type"] == "checkpoint", "the end is not signed")
    return f"records {first} to {seq} verify; the last hash is {prev}"


if __name__ == "__main__":
    print(verify(Path(sys.argv[1]).read_text(), Path(sys.argv[2])))
