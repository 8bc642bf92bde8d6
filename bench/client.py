"""Clients for what h2load cannot do: stay idle, read slowly, and look at the bytes."""

import http.client
import socket
import ssl
import struct
from collections.abc import Iterator

from bench.origin import HOST
from bench.system import PATIENCE_S, Address, BenchError, expect

H1, H2 = "http/1.1", "h2"
# As real clients do. mitmproxy passes the offer on to the origin, which has only HTTP/1.1.
OFFERS = {H1: [H1], H2: [H2, H1]}
BLOCK = 1 << 16

# RFC 9113.
PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
DATA, HEADERS, RST_STREAM, SETTINGS, GOAWAY, WINDOW_UPDATE = 0, 1, 3, 4, 7, 8
END_STREAM = ACK = 1
END_HEADERS = 4
INITIAL_WINDOW_SIZE = 4
FIRST_WINDOW, LARGEST_WINDOW = 2**16 - 1, 2**31 - 1
FRAME_HEADER = struct.Struct(">IBI")  # Length and type, flags, stream.


def tls_context(roots: str, protocol: str) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=roots)
    context.set_alpn_protocols(OFFERS[protocol])
    context.set_ecdh_curve("prime256v1")  # Some systems prefer a curve that is far slower.
    return context


def dial(address: Address) -> socket.socket:
    plain = socket.create_connection(address, PATIENCE_S)
    plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return plain


def dial_by_connect(proxy: Address, port: int, token: str = "") -> socket.socket:
    client = http.client.HTTPConnection(*proxy, timeout=PATIENCE_S)
    login = {"Proxy-Authorization": f"Bearer {token}"} if token else {}
    client.set_tunnel(HOST, port, {"Host": f"{HOST}:{port}", **login})
    client.connect()
    return client.sock


def connect(address: Address, context: ssl.SSLContext, host: str = HOST) -> ssl.SSLSocket:
    return context.wrap_socket(dial(address), server_hostname=host)


def is_open(connection: ssl.SSLSocket) -> bool:
    established = b"\x01"
    return connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1) == established


def fetch(connection: ssl.SSLSocket, path: str, protocol: str) -> Iterator[bytes]:
    """Yields the body as it comes. In HTTP/2 this must be the first request."""
    expect("the protocol", connection.selected_alpn_protocol(), protocol)
    if protocol == H2:
        return _fetch_http2(connection, path)
    return _exchange_http1(connection, "GET", path, None)


def put(connection: ssl.SSLSocket, path: str, body: bytes) -> None:
    expect("the answer to a PUT", b"".join(_exchange_http1(connection, "PUT", path, body)), b"")


def post(connection: ssl.SSLSocket, path: str, body: bytes) -> Iterator[bytes]:
    return _exchange_http1(connection, "POST", path, body)


def _exchange_http1(
    connection: ssl.SSLSocket, method: str, path: str, body: bytes | None
) -> Iterator[bytes]:
    client = http.client.HTTPSConnection(HOST, context=connection.context)
    client.sock = connection
    client.auto_open = False
    client.request(method, path, body, {"Content-Type": "application/json"} if body else {})
    with client.getresponse() as response:
        if response.status // 100 != 2:
            raise BenchError(f"{method} {path} got {response.status}: {response.read(500)!r}")
        while block := response.read1(BLOCK):
            yield block


def _frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return FRAME_HEADER.pack(len(payload) << 8 | kind, flags, stream) + payload


def _http2_request(path: str) -> bytes:
    """Opens both windows wide, so that only TCP holds the proxy back."""
    fields = (":method", "GET"), (":scheme", "https"), (":authority", HOST), (":path", path)
    # HPACK literals, each shorter than 127 bytes.
    block = "".join(f"\0{len(name):c}{name}{len(value):c}{value}" for name, value in fields)
    return (
        PREFACE
        + _frame(SETTINGS, 0, 0, struct.pack(">HI", INITIAL_WINDOW_SIZE, LARGEST_WINDOW))
        + _frame(WINDOW_UPDATE, 0, 0, struct.pack(">I", LARGEST_WINDOW - FIRST_WINDOW))
        + _frame(HEADERS, END_STREAM | END_HEADERS, 1, block.encode())
    )


def _fetch_http2(connection: ssl.SSLSocket, path: str) -> Iterator[bytes]:
    """Leaves the response's head undecoded: callers know the body that a success has."""
    connection.sendall(_http2_request(path))
    with connection.makefile("rb", BLOCK) as reader:
        while len(header := reader.read(FRAME_HEADER.size)) == FRAME_HEADER.size:
            length_and_kind, flags, _ = FRAME_HEADER.unpack(header)
            length, kind = divmod(length_and_kind, 256)
            payload = reader.read(length)
            if kind in (RST_STREAM, GOAWAY):
                break
            if kind == SETTINGS and not flags & ACK:
                connection.sendall(_frame(SETTINGS, ACK, 0))
            if kind == DATA:
                yield payload
            if kind in (DATA, HEADERS) and flags & END_STREAM:
                return
    raise BenchError(f"GET {path} was cut short")
