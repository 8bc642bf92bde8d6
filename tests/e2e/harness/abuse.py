"""What a hostile sandbox does, and a hostile origin. The tests and the benchmark share them."""

import contextlib
import itertools
import multiprocessing
import os
import socket
import ssl
import struct
import threading
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from harness import frames
from harness.frames import field_block, frame, headers

Address = tuple[str, int]
UNREAD_CONNECTIONS = 50
GREETING = frame(frames.SETTINGS)
FIRST_HEAD = headers(1, "", frames.END_STREAM)[3:]
PINGS = frame(frames.PING, payload=bytes(8)) * 500
CONTINUATIONS = frame(frames.CONTINUATION, 0, 1) * 500


@dataclass
class Abuser:
    """A sandbox behind a transparent listener. Each abuse ends only by an error."""

    gateway: Address
    source: str
    roots: Path
    # It may fetch /small from the first, and anything from the second.
    host: str
    hostile_host: str

    @cached_property
    def _contexts(self) -> dict[str, ssl.SSLContext]:
        contexts = {
            name: ssl.create_default_context(cafile=self.roots) for name in ("h2", "http/1.1")
        }
        for name, context in contexts.items():
            context.set_alpn_protocols([name])
            context.set_ecdh_curve("prime256v1")
        return contexts

    def connect(self, host: str = "", protocol: str = "http/1.1") -> ssl.SSLSocket:
        plain = socket.create_connection(self.gateway, source_address=(self.source, 0))
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        plain.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        return self._contexts[protocol].wrap_socket(plain, server_hostname=host or self.host)

    def asking(self, path: str) -> str:
        return f":method=GET :scheme=https :authority={self.host} :path={path}"


def _get(host: str, path: str) -> bytes:
    return f"GET {path} HTTP/1.1\r\nHost: {host}\r\n\r\n".encode()


def _pour(connection: ssl.SSLSocket, pieces: Iterable[bytes]) -> None:
    """It reads what comes back, so that it is not simply closed for never reading."""
    for piece in pieces:
        connection.settimeout(None)
        connection.sendall(piece)
        connection.settimeout(0)
        with contextlib.suppress(ssl.SSLWantReadError):
            while connection.recv(1 << 16):
                pass


def _hoard(most: int, open_one: Callable[[], ssl.SSLSocket]) -> None:
    held: deque[ssl.SSLSocket] = deque()
    while True:
        held.append(open_one())
        if len(held) > most:
            held.popleft().close()


def opens_connections(abuser: Abuser) -> None:
    _hoard(6000, abuser.connect)


def trickles_heads(abuser: Abuser) -> None:
    held = [abuser.connect() for _ in range(200)]
    for byte in itertools.chain(b"GET / HTTP/1.1\r\nX: ", itertools.cycle(b"x")):
        for connection in held:
            connection.sendall(bytes([byte]))


def _floods_http2(abuser: Abuser, pieces: Iterable[bytes]) -> None:
    with abuser.connect(protocol="h2") as connection:
        _pour(connection, itertools.chain([frames.PREFACE + GREETING], pieces))


def floods_resets(abuser: Abuser) -> None:
    def cancelled(first: int) -> bytes:
        return b"".join(
            headers(stream, abuser.asking("/small"), frames.END_STREAM)
            + frame(frames.RESET, 0, stream, struct.pack("!I", 8))
            for stream in range(first, first + 200, 2)
        )

    _floods_http2(abuser, map(cancelled, itertools.count(1, 200)))


def floods_pings(abuser: Abuser) -> None:
    _floods_http2(abuser, itertools.repeat(PINGS))


def floods_continuations(abuser: Abuser) -> None:
    start = frame(frames.HEADERS, 0, 1, field_block(abuser.asking("/small")))
    _floods_http2(abuser, itertools.chain([start], itertools.repeat(CONTINUATIONS)))


def never_reads(abuser: Abuser) -> None:
    def open_one() -> ssl.SSLSocket:
        connection = abuser.connect(abuser.hostile_host)
        connection.sendall(_get(abuser.hostile_host, "/"))
        return connection

    _hoard(UNREAD_CONNECTIONS, open_one)


def asks_for_new_names(abuser: Abuser) -> None:
    while True:
        abuser.connect(f"n{os.urandom(6).hex()}.test").close()


def floods_denials(abuser: Abuser) -> None:
    with abuser.connect("denied.test") as connection:
        _pour(connection, itertools.repeat(_get("denied.test", "/") * 100))


def calls_hostile_origin(abuser: Abuser) -> None:
    with abuser.connect(abuser.hostile_host) as connection:
        connection.sendall(_get(abuser.hostile_host, "/"))
        while (answer := connection.recv(1 << 16)) and not answer.startswith(b"HTTP/1.1 5"):
            pass


def _bomb() -> Iterator[bytes]:
    yield b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n"
    packer = zlib.compressobj(wbits=31)
    first, later = (packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "ab")
    yield first
    yield from itertools.repeat(later * 16)


def _endless(start: bytes, piece: bytes) -> Callable[[], Iterable[bytes]]:
    return lambda: itertools.chain([start], itertools.repeat(piece))


@dataclass(frozen=True)
class Abuse:
    title: str
    sandbox: Callable[[Abuser], None]
    # The protocol of the hostile origin, and what it sends for each request.
    protocol: str = "http/1.1"
    answer: Callable[[], Iterable[bytes]] = tuple


_of_origin = partial(Abuse, sandbox=calls_hostile_origin)
_CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"

ABUSES = {
    "connections": Abuse("Opens thousands of connections", opens_connections),
    "trickle": Abuse("Trickles 200 heads", trickles_heads),
    "resets": Abuse("Floods HTTP/2 resets", floods_resets),
    "pings": Abuse("Floods HTTP/2 pings", floods_pings),
    "continuations": Abuse("Floods CONTINUATIONs", floods_continuations),
    "unread": Abuse(
        "Asks for large answers, and never reads",
        never_reads,
        answer=_endless(b"HTTP/1.1 200 OK\r\n\r\n", b"A line of text.\n" * 4096),
    ),
    "names": Abuse("Asks for endless new names", asks_for_new_names),
    "denials": Abuse("Floods the log with denials", floods_denials),
    "origin-trickle": _of_origin(
        "Its origin trickles a head", answer=_endless(b"HTTP/1.1 200 OK\r\nX: ", b"x")
    ),
    "origin-interim": _of_origin(
        "Its origin floods 103s", answer=_endless(b"", b"HTTP/1.1 103 Wait\r\n\r\n" * 500)
    ),
    "origin-pings": _of_origin(
        "Its origin floods pings", protocol="h2", answer=_endless(b"", PINGS)
    ),
    "origin-continuations": _of_origin(
        "Its origin floods CONTINUATIONs",
        protocol="h2",
        answer=_endless(frame(frames.HEADERS, 0, 1, b"\x88"), CONTINUATIONS),
    ),
    "origin-chunks": _of_origin(
        "Its origin sends chunks of one byte", answer=_endless(_CHUNKED, b"1\r\nx\r\n" * 2000)
    ),
    "origin-bomb": _of_origin("Its origin sends a gzip bomb", answer=_bomb),
}


def _serve(abuse: Abuse, listener: socket.socket, identity: Path) -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(identity)
    context.set_alpn_protocols([abuse.protocol])

    is_http2 = abuse.protocol == "h2"

    def answer(plain: socket.socket) -> None:
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.suppress(OSError), context.wrap_socket(plain, server_side=True) as peer:
            peer.sendall(GREETING if is_http2 else b"")
            while (heard := peer.recv(1 << 16)) and (
                FIRST_HEAD if is_http2 else b"GET"
            ) not in heard:
                pass
            _pour(peer, abuse.answer())

    while True:
        threading.Thread(target=answer, args=(listener.accept()[0],), daemon=True).start()


def _carry_out(name: str, abuser: Abuser, listener: socket.socket, identity: Path) -> None:
    os.setsid()  # So that the scheduler treats it as a stranger.
    abuse = ABUSES[name]
    threading.Thread(target=_serve, args=(abuse, listener, identity), daemon=True).start()
    while True:
        try:
            abuse.sandbox(abuser)
        except ConnectionRefusedError:  # The gateway has gone.
            return
        except OSError:
            continue


@contextlib.contextmanager
def going_on(name: str, abuser: Abuser, listener: socket.socket, identity: Path) -> Iterator[int]:
    """Gives the id of its process. `listener` and `identity` (PEM) are the hostile origin's."""
    process = multiprocessing.get_context("spawn").Process(
        target=_carry_out, args=(name, abuser, listener, identity), daemon=True
    )
    process.start()
    try:
        yield process.pid or 0
        if not process.is_alive():
            raise ChildProcessError(f"the abuse '{name}' ended by itself")
    finally:
        process.kill()
        process.join()
