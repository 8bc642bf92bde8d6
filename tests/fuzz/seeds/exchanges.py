"""Plays for tests/fuzz/whole_exchange.cc, whose config is in world.cc."""

import gzip
from collections.abc import Iterator

from harness import frames as h2
from harness import model_events
from harness.frames import frame, headers

from .pieces import KEY, push, seed
from .wires import ANSWERS, CHUNKS

CLIENT, ORIGIN, TLS, TLS_HTTP1, CLIENT_ENDS, ORIGIN_ENDS, ORIGIN_RESETS, NEW_CLIENT = (
    bytes([step]) for step in range(8)
)
RELOAD, REVOKE, LOG_FAILS = b"\x08", b"\x09", b"\x0a"
OK = ORIGIN + ANSWERS[0]
SETTINGS = frame(h2.SETTINGS)


def ask(line: bytes, rest: bytes = b"\r\n", host: bytes = b"plain.test") -> bytes:
    method, path = line.split()
    return CLIENT + b"%s http://%s%s HTTP/1.1\r\nHost: %s\r\n%s" % (method, host, path, host, rest)


def sized(body: bytes, lines: bytes = b"") -> bytes:
    return b"%sContent-Length: %d\r\n\r\n%s" % (lines, len(body), body)


def answer(body: bytes, lines: bytes = b"") -> bytes:
    return ORIGIN + b"HTTP/1.1 200 OK\r\n" + sized(body, lines)


def connect(place: bytes) -> bytes:
    return CLIENT + b"CONNECT %s HTTP/1.1\r\nHost: %s\r\n\r\n" % (place, place)


def stream(number: int, place: str, flags: int = 0, scheme: str = "https") -> bytes:
    return headers(number, f":method=POST :scheme={scheme} :authority={place} :path=/", flags)


def plain_plays() -> Iterator[list[bytes]]:
    is_json = b"Content-Type: application/json\r\n"
    call = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"search"}}'
    upgrade = b"Connection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\r\n"
    api = model_events.ANTHROPIC
    for each in ANSWERS[:4]:
        yield [ask(b"GET /"), ORIGIN + each, ask(b"POST /kept/a", CHUNKS), OK, ORIGIN_ENDS]
    for upset in (RELOAD, REVOKE, LOG_FAILS, ORIGIN_RESETS, CLIENT_ENDS, NEW_CLIENT):
        yield [ask(b"PUT /", CHUNKS[:-9]), OK[:-1], upset, ask(b"GET /")]
    yield [ask(b"GET /no/a"), ask(b"GET /", host=b"forbidden.test"), ask(b"GET /a/..%2fno/a")]
    yield [ask(b"GET /ask/a"), ask(b"POST /ask/a", sized(b"a")), OK, ask(b"PUT /ask/a", CHUNKS)]
    yield [ask(b"POST /" + KEY, sized(KEY)), ask(b"GET /", host=b"exeat.internal")]
    yield [ask(b"GET /", b"Range: bytes=1-2\r\n\r\n"), answer(KEY, b"Location: " + KEY + b"\r\n")]
    yield [ask(b"GET /"), answer(gzip.compress(KEY, mtime=0), b"Content-Encoding: gzip\r\n")]
    yield [ask(b"POST /mcp", sized(call, is_json)), OK]
    for ref in (b"refs/heads/work", b"refs/heads/main"):
        yield [ask(b"POST /git/a.git/git-receive-pack", sized(push(ref) + b"PACK")), OK]
    yield [
        ask(b"POST /v1/messages", sized(b"{}", is_json + b"Expect: 100-continue\r\n")),
        answer(api.opening + api.say("a") + api.closing, b"Content-Type: text/event-stream\r\n"),
    ]
    yield [ask(b"GET /", upgrade), ORIGIN + ANSWERS[4], CLIENT + b"\x81\x81\0\0\0\0x", CLIENT_ENDS]
    yield [connect(b"tcp.test:7"), CLIENT + b"ping", ORIGIN + b"pong", CLIENT_ENDS, ORIGIN_ENDS]
    yield [CLIENT + b"\5\1\0", CLIENT + b"\5\1\0\3\x08tcp.test\0\7", ORIGIN + b"a", REVOKE]
    yield [
        connect(b"plain.test:80"),
        CLIENT + h2.PREFACE + SETTINGS + stream(1, "plain.test", h2.END_STREAM, "http"),
        ORIGIN + SETTINGS,
        ORIGIN + headers(1, ":status=200") + frame(h2.DATA, h2.END_STREAM, 1, KEY),
    ]


def secure_plays() -> Iterator[list[bytes]]:
    answers = {
        8441: [answer(KEY), ORIGIN_ENDS],
        8442: [
            ORIGIN + SETTINGS,
            ORIGIN + headers(1, ":status=200") + frame(h2.DATA, h2.END_STREAM, 1, KEY),
        ],
    }
    for port, said in answers.items():
        place = f"a.test:{port}"
        request = b"GET / HTTP/1.1\r\nHost: %s\r\n\r\n" % place.encode()
        streams = stream(1, place) + frame(h2.DATA, h2.END_STREAM, 1, b"a") + stream(3, place)
        yield [connect(place.encode()), TLS_HTTP1, CLIENT + request, *said]
        yield [connect(place.encode()), TLS, CLIENT + h2.PREFACE + SETTINGS + streams, *said]


def plays() -> Iterator[bytes]:
    yield from (seed([0], *play) for play in (*plain_plays(), *secure_plays()))
    yield seed([1], ask(b"GET /"), ask(b"GET /", b"Proxy-Authorization: Bearer token\r\n\r\n"), OK)
