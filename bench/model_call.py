"""A call to a model: a large request, and an answer whose events come one at a time."""

import http.client
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from bench import client, events
from bench.origin import KEY, Origin, accept, listening
from bench.proxies import Running
from bench.system import expect

CALLS = 10
REQUEST_SIZE = 100 * 1024
HEAD = events.HEAD.replace(b"Connection: close\r\n", b"")


def request_body(origin: Origin) -> bytes:
    messages: list[dict[str, str]] = []
    lines = iter(origin.bulk.splitlines())
    while len(body := json.dumps({"stream": True, "messages": messages}).encode()) < REQUEST_SIZE:
        messages += [{"role": "user", "content": text} for text in json.loads(next(lines)).values()]
    return body


def take_request(source: socket.socket, body: bytes) -> None:
    with source.makefile("rb") as request:
        request.readline()
        key = http.client.parse_headers(request).get("x-api-key")
        expect("the key and the body at the origin", (key, request.read(len(body))), (KEY, body))
    source.sendall(HEAD + events.chunk(events.event(0)))


def cpu_for_each_call(running: Running, scale: float) -> float:
    proxy = running.proxy
    body = request_body(proxy.origin)
    calls = max(1, round(CALLS * scale * proxy.share))
    context = client.tls_context(str(proxy.roots), client.H1)
    identity = events.server_context(proxy.origin)
    with ExitStack() as stack, ThreadPoolExecutor(1) as thread, listening() as listener:
        connection = stack.enter_context(client.connect(proxy.address, context))
        source = thread.submit(lambda: identity.wrap_socket(accept(listener), server_side=True))

        def call() -> None:
            taken = thread.submit(lambda: take_request(source.result(), body))
            answer = client.post(connection, "/v1/messages", body)
            events.receive(answer, events.event(0))
            taken.result()
            stream = events.Stream(source.result(), answer)
            for number in range(1, events.EVENTS):
                stream.pass_event(number)
            stream.finish()

        call()  # It pays for the handshakes.
        stack.enter_context(source.result())
        running.process.settle()
        before = running.process.cpu_ns()
        for _ in range(calls):
            call()
        spent = running.process.cpu_us_since(before)
    running.process.settle()  # Until it has dropped its connection to the origin.
    proxy.requests_made += 1 + calls
    return spent / calls
