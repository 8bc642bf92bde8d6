"""Protocols, as their peers speak them."""

import contextlib
import ssl
import struct
from collections.abc import Iterator

from harness import frames as h2
from harness.frames import field_block, frame, headers

from .pieces import LARGE, SMALL, seed

CHUNKS = b"Transfer-Encoding: chunked\r\n\r\n2;x=y\r\nab\r\n3\r\ncde\r\n0\r\nSum: 1\r\n\r\n"
REQUESTS = (
    b"GET /x%2f?q=1 HTTP/1.1\r\nHost: a.test\r\nX-Y: \t z \r\nTE: trailers\r\n\r\n" * 2,
    b"POST http://a.test:81/ HTTP/1.1\r\nHost: a.test:81\r\nContent-Length: 5\r\n\r\nhello",
    b"PUT / HTTP/1.1\r\nHost: a.test\r\nExpect: 100-continue\r\n" + CHUNKS,
    b"GET / HTTP/1.1\r\nHost: a\r\nConnection: upgrade, x-hop\r\nUpgrade: websocket\r\n\r\n",
    b"CONNECT a.test:443 HTTP/1.0\r\nProxy-Connection: keep-alive\r\n\r\n",
)
ANSWERS = (
    b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nab",
    b"HTTP/1.1 103 Early\r\nLink: x\r\n\r\nHTTP/1.1 200 OK\r\n" + CHUNKS,
    b"HTTP/1.1 304 Same\r\nContent-Length: 9\r\n\r\n",
    b"HTTP/1.0 200 OK\r\nConnection: close\r\n\r\nuntil the end",
    b"HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n\x81\x01x",
)
ASKING = ":method=POST :scheme=https :authority=a.test :path=/x?y"


def http1() -> Iterator[bytes]:
    yield from (seed([0, 0, SMALL], request) for request in REQUESTS)
    for request in range(4):
        yield from (seed([1, request, SMALL], answer, ANSWERS[0]) for answer in ANSWERS)


def http2() -> Iterator[bytes]:
    settings = frame(h2.SETTINGS, payload=struct.pack("!HIHI", 3, 2, 4, 10)) + frame(h2.SETTINGS, 1)
    housekeeping = frame(h2.PING, payload=bytes(8)) + frame(h2.WINDOW, 0, 1, struct.pack("!I", 9))
    ending = frame(h2.DATA, 0, 1, b"ab") + headers(1, "sum=1", h2.END_STREAM)
    reset = frame(h2.RESET, 0, 1, struct.pack("!I", 7))
    goaway = frame(h2.GOAWAY, payload=struct.pack("!II", 1, 0))
    for frames in (
        headers(1, f"{ASKING} content-length=2 cookie=a cookie=b te=trailers") + ending,
        headers(1, f"{ASKING} host=a.test", h2.END_STREAM) + headers(3, ASKING) + goaway,
        frame(h2.HEADERS, 0, 1, field_block(ASKING))
        + frame(h2.CONTINUATION, h2.END_HEADERS, 1, field_block("x=y"))
        + housekeeping
        + reset,
        headers(1, ":method=CONNECT :authority=a.test:443") + frame(h2.DATA, 9, 1, b"\1ab\0"),
        headers(1, f"{ASKING.replace('POST', 'CONNECT')} :protocol=websocket"),
    ):
        yield seed([0, 0, LARGE], h2.PREFACE + settings, frames)
    for request in range(3):
        for frames in (
            headers(1, ":status=103") + headers(1, ":status=200 content-length=2") + ending,
            headers(3, ":status=204", h2.END_STREAM) + housekeeping + reset,
            headers(1, ":status=200 x=y") + goaway,
        ):
            yield seed([1, request, LARGE], settings, frames)


def socks() -> Iterator[bytes]:
    for place in (b"\3\6a.test", b"\1\xc0\0\2\1", b"\4" + bytes(15) + b"\1"):
        request = b"\5\1\0" + place + b"\1\xbb"
        yield seed([0, SMALL], b"\5\1\0" + request)
        yield seed([1, SMALL], b"\5\2\0\2\1\1u\5token" + request)
    yield seed([0, SMALL], b"\4\1\0\x50\xc0\0\2\1\0")


def proxy_headers() -> Iterator[bytes]:
    mark = b"\r\n\r\n\0\r\nQUIT\n"
    for header in (
        b"PROXY TCP4 192.0.2.1 192.0.2.2 1024 443\r\nGET",
        b"PROXY TCP6 2001:db8::1 ::ffff:192.0.2.2 1024 443\r\n",
        b"PROXY UNKNOWN\r\n",
        mark + b"\x21\x11\0\x0f" + bytes(range(12)) + b"\4\0\0",
        mark + b"\x21\x21\0\x24" + bytes(range(36)),
        mark + b"\x20\0\0\0",
        b"Basic dXNlcjp0b2tlbg==",
        b"Bearer token",
    ):
        yield seed([SMALL], header)


def dns_queries() -> Iterator[bytes]:
    edns = b"\0" + struct.pack("!HHIH", 41, 1232, 0, 0)
    for name in (b"\1a\4test\0", b"\0", (b"\x3d" + b"x" * 61) * 4 + b"\0", b"\1a\xc0\x0c"):
        for kind in (1, 28):
            question = name + struct.pack("!HH", kind, 1)
            yield struct.pack("!6H", 7, 0x100, 1, 0, 0, 1) + question + edns


def dns_replies() -> Iterator[bytes]:
    def record(kind: int, data: bytes, name: bytes = b"\xc0\x0c") -> bytes:
        return name + struct.pack("!HHIH", kind, 1, 60, len(data)) + data

    alias = b"\1b\4test\0"
    addresses = [record(1, bytes([192, 0, 2, 1])), record(28, b"\x20\1\x0d\xb8" + bytes(12))]
    for records in ([], addresses, [record(5, alias), record(1, bytes(4), alias)]):
        # An answer, a truncated one, a failure of the server, and no such name.
        for flags in (0x8180, 0x8380, 0x8182, 0x8183):
            yield struct.pack("!5H", flags, 1, len(records), 0, 0) + b"".join(records)


def client_hellos() -> Iterator[bytes]:
    for version in (ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3):
        for name, protocols in (("a.test", ["h2", "http/1.1"]), (None, ["other"]), (None, [])):
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname = False
            context.maximum_version = version
            context.set_alpn_protocols(protocols)
            sent = ssl.MemoryBIO()
            with contextlib.suppress(ssl.SSLWantReadError):
                context.wrap_bio(ssl.MemoryBIO(), sent, server_hostname=name).do_handshake()
            yield seed([LARGE], sent.read())


def guest_frames() -> Iterator[bytes]:
    def entry(path: str, kind: str, target: str = "") -> bytes:
        return bytes([50]) + "\0".join([path, kind, "420", "3", "1", "s", target, ""]).encode()

    done = bytes([52])
    yield seed([0], entry("", "d"), entry("a", "d"), entry("a/b", "f"), entry("c", "l", "a"), done)
    yield seed([0], b"\x011700000000000", b"\x02" + bytes(64), b"\x03h", b"\x04/etc/x\0y", b"\x06")
    yield seed([0], b"\x0ash", b"\x0bA=b", b"\x0c/", b"\x0d24\x0080", b"\x0f", b"\x35no\x1b[0m")
    yield seed([1], b"\x23\1\0\0\x000")


def key_holder_requests() -> Iterator[bytes]:
    for kind in range(19):
        yield from (seed([kind], bytes(size)) for size in range(24))
    yield seed([0], b"\2id\1\3key\0")
    yield seed([0], b'request\n,"id":"r1"\nresult\n,"status":200\n')
    yield seed([0], b'request\n,"typo":"approval","a":[{"seq":1}]\n')
