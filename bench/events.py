"""Streams of server-sent events. This process holds both ends, so one clock times each event."""

import http.client
import json
import socket
import ssl
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from statistics import quantiles

from bench import client
from bench.client import H1
from bench.origin import KEY, OWN_ADDRESS, Origin, accept, listening
from bench.proxies import Running
from bench.system import Address, expect, require_sockets

EVENTS = 500
PAUSE_S = 0.002
OPEN_STREAMS = 5000

HEAD = (
    b"HTTP/1.1 200 OK\r\n"
    b"Content-Type: text/event-stream\r\n"
    b"Transfer-Encoding: chunked\r\n"
    b"Connection: close\r\n\r\n"
)


def event(number: int) -> bytes:
    """About what a model sends for a few tokens."""
    delta = {"type": "text_delta", "text": f" and then comes step {number}, which"}
    data = json.dumps({"type": "content_block_delta", "index": 0, "delta": delta})
    return f"event: content_block_delta\ndata: {data}\n\n".encode()


def chunk(data: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(data), data)


def receive(body: Iterator[bytes], wanted: bytes) -> None:
    received = b""
    for block in body:
        received += block
        if len(received) >= len(wanted):
            break
    expect("the event", received, wanted)


@dataclass(frozen=True)
class Stream:
    """An answer that has begun."""

    source: socket.socket  # The origin's end.
    body: Iterator[bytes]  # What the client reads.

    def pass_event(self, number: int) -> float:
        """The µs from just before the origin writes it until the client has all of it."""
        sent = event(number)
        framed = chunk(sent)
        start = time.perf_counter_ns()
        self.source.sendall(framed)
        receive(self.body, sent)
        return (time.perf_counter_ns() - start) / 1000

    def finish(self) -> None:
        self.source.sendall(chunk(b""))
        expect("what follows the last event", b"".join(self.body), b"")


def server_context(origin: Origin) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(origin.identity)
    context.set_alpn_protocols([H1])
    return context


class Streams(ExitStack):
    """Opens streams, each with a connection of its own at both ends, and closes those on exit."""

    def __init__(self, origin: Origin) -> None:
        super().__init__()
        self._identity = server_context(origin)
        # The origin answers from a thread, because each end of a handshake waits for the other.
        self._thread = self.enter_context(ThreadPoolExecutor(1))
        self._listener = self.enter_context(listening())

    def open(self, address: Address, context: ssl.SSLContext, protocol: str) -> Stream:
        """Returns once the client has the head and a first event."""
        answered = self._thread.submit(self._answer)
        connection = self.enter_context(client.connect(address, context))
        body = client.fetch(connection, "/events", protocol)
        receive(body, event(0))
        source, key = answered.result()
        expect("the key at the origin", key, None if address == OWN_ADDRESS else KEY)
        return Stream(source, body)

    def _answer(self) -> tuple[socket.socket, str | None]:
        source = self._identity.wrap_socket(accept(self._listener), server_side=True)
        self.enter_context(source)
        with source.makefile("rb") as request:
            request.readline()
            key = http.client.parse_headers(request).get("x-api-key")
        source.sendall(HEAD + chunk(event(0)))
        return source, key


def percentile(values: Sequence[float], percent: int) -> float:
    return quantiles(values, n=100, method="inclusive")[percent - 1]


def added_delay(protocol: str, percent: int, running: Running, scale: float) -> float:
    """Events through the proxy take turns with direct ones, so that both meet the same noise."""
    proxy, origin = running.proxy, running.proxy.origin
    with Streams(origin) as streams:
        direct = streams.open(OWN_ADDRESS, client.tls_context(str(origin.ca), H1), H1)
        proxied = streams.open(
            proxy.address, client.tls_context(str(proxy.roots), protocol), protocol
        )
        delays: dict[Stream, list[float]] = {direct: [], proxied: []}
        for number in range(max(2, round(EVENTS * scale))):
            for stream, seen in delays.items():
                time.sleep(PAUSE_S)
                seen.append(stream.pass_event(number + 1))
        for stream in delays:
            stream.finish()
    proxy.requests_made += 1
    return percentile(delays[proxied], percent) - percentile(delays[direct], percent)


def open_streams(protocol: str, running: Running, scale: float) -> float:
    proxy = running.proxy
    context = client.tls_context(str(proxy.roots), protocol)
    count = max(1, round(OPEN_STREAMS * scale * proxy.share))
    require_sockets(2 * count)
    with Streams(proxy.origin) as streams:
        # The first one pays for what a proxy does only once.
        streams.open(proxy.address, context, protocol).finish()
        before = running.process.idle_memory_kib()
        held = [streams.open(proxy.address, context, protocol) for _ in range(count)]
        after = running.process.idle_memory_kib()
        # All must prove to be live before any ends.
        for number, stream in enumerate(held, 1):
            stream.pass_event(number)
        for stream in held:
            stream.finish()
    proxy.requests_made += 1 + count
    return (after - before) / count
