"""Texts that people and programs write."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from harness.codings import encode

from .pieces import seed

ROOT = Path(__file__).parents[3]


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def configs() -> Iterator[bytes]:
    """Every example in the docs, which between them have nearly every key."""
    for page in sorted((ROOT / "docs").glob("*.md")):
        for example in re.findall(rb"```yaml\n(.*?)```", page.read_bytes(), re.DOTALL):
            yield example if b"version:" in example else b"version: 1\n" + example
    yield "version: 1\r\nworkers: &a 2\r\nprofiles: {a: *a}\r\n".encode("utf-16")
    yield b"# note\nexport A='b c'\nB=\"d\\n${A}\" # note\r\nC=\n"


def rules() -> Iterator[bytes]:
    lines = [b"\0GET,PUT *.a.test/r/*/x", b"\2x.a.test/r/**/keys", b"\1PUT x.a.test", b"\0*"]
    lines += [b"\0tcp://b.test:7", b"\0http://[2001:db8::1]:81/a%2fb", "\0bücher.test".encode()]
    many = [b"\0a.test/%d/b*/**" % number for number in range(10)]
    for listed in (lines, many):
        for request in (
            b"\0GET x.a.test /r/1/x?_method=PUT",
            b"\0PUT a.test:443 /3/bc/d/",
            b"\1GET [2001:db8::1]:81 /a%2fb/../c;d//%2e\\e",
        ):
            yield seed([], b"\n".join(listed), request)


def bodies() -> Iterator[bytes]:
    query = 'query A($v: [Int!] = [1]) { x: a(b: """c""") @d { e } ...F } fragment F on Q { g }'
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "s\u00e9"}}
    picture = {"type": "image", "source": {"type": "url", "url": "https://a.test"}}
    for target, body in (
        (b"graphql", [{"query": query, "operationName": "A"}]),
        (b"mcp", [call, {"jsonrpc": "2.0", "id": "a", "result": None}]),
        (b"v1/messages", {"messages": [{"content": [picture]}], "tools": [{"type": "custom"}]}),
        (b"v1/responses", {"input": [{"content": [{"image_url": "data:,"}]}], "tools": []}),
        (b"v1beta/models/m:generateContent", {"contents": [{"parts": [{"fileData": {}}]}]}),
    ):
        yield from (seed([n], target, b"application/json", compact(body)) for n in range(3))
    yield seed([0], b"graphql", b"application/graphql", query.encode())
    yield seed([0], b"graphql", b"application/x-www-form-urlencoded", b"query=mutation+%7Ba%7D")
    yield seed([0], b"graphql?query={a}", b"", b"")
    yield seed([3], b"", b"", b"3;chunk-signature=00\r\nabc\r\n0\r\nx-amz-checksum-crc32:A\r\n\r\n")


def jwts() -> Iterator[bytes]:
    claims = {"iss": "https://ci.test", "aud": ["exeat"], "sub": "a", "exp": 4e9, "nbf": 1}
    claims |= {"email": "a@b.test", "role": "coder", "run": {"branch": "main", "job": 7}}
    generator = {"x": "axfR8uEsQkf4vOblY6RA8ncDfYEt6zOg9KE5RdiYwpY"}
    generator["y"] = "T-NC4v4af5uO5-tKfA-eFivOM1drMV7Oy7ZAaDe_UfU"
    for algorithm, key, size in (
        ("ES256", {"kty": "EC", "crv": "P-256", "use": "sig", **generator}, 64),
        ("RS256", {"kty": "RSA", "e": "AQAB", "n": "w" * 341 + "Q", "kid": "k"}, 256),
    ):
        parts = (
            compact({"alg": algorithm}),
            compact(claims),
            b"s" * size,
            compact({"keys": [key]}),
        )
        yield from (seed([is_signed], *parts) for is_signed in (0, 1))


def audit_files() -> Iterator[bytes]:
    def record(seq: int, kind: str, **members: object) -> bytes:
        envelope = {"v": 1, "gateway": "g", "seq": seq, "time": "2030-01-01T00:00:00.000Z"}
        return compact({**envelope, "type": kind, "prev": "0" * 64, **members}) + b"\n"

    segment = record(1, "request", id="r", host="a.test", decision="allow", user="u", sandbox="s")
    segment += record(2, "sandbox", sandbox="s", user="u", labels={"a": "b"}) + b'{"v":1,"tor'
    for kind in (0, 1):
        yield seed([kind], bytes(3))
        yield seed([kind], b"\0\x50\1x", b"\2\0\xc8" + record(3, "checkpoint"))
    yield seed([2], segment)
    yield seed([3], encode("zstd", segment))
    yield seed([4], bytes(200))
