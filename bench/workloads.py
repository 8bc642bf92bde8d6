"""What is measured. Each workload gives one figure for one proxy, and less is better."""

import os
import socket
import time
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from statistics import median

from bench import client, events, h2load, model_call, tunnel
from bench.client import H1, H2
from bench.origin import BULK_SIZE, HOST, MIB
from bench.proxies import CROWD, FILES, OWN, STREAMS, TUNNEL, Job, Proxy, Running
from bench.system import expect, require_sockets

CPU = "CPU µs"
DELAY = "µs"

REQUESTS = 12_800
IN_FLIGHT = 32
STREAMS_EACH = 8
TRANSFERS = 32
TRANSFERS_AT_ONCE = 4
NEW_CONNECTIONS = 200
IDLE_CONNECTIONS = 9000
STREAM_SIZE = 1024 * MIB
SLOW_BYTES_PER_S = 256 * MIB
STALL_S = 1

# Takes the proxy, and the part of the usual amount of work to do.
Measure = Callable[[Running, float], float]


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    unit: str
    measure: Measure
    job: Job = FILES

    @property
    def is_timed(self) -> bool:
        """Times vary, so they need a warm-up and rounds. Memory needs a fresh process."""
        return self.unit in (CPU, DELAY)


def check_bytes(proxy: Proxy) -> None:
    """Shows that a large body passes each way unchanged."""
    origin = proxy.origin
    context = client.tls_context(str(proxy.roots), H1)
    stored = origin.files / "stored"
    stored.unlink(missing_ok=True)
    with origin.expecting(1, upload=BULK_SIZE), client.connect(proxy.address, context) as up:
        client.put(up, "/stored", origin.bulk)
    expect("the upload is intact", stored.read_bytes() == origin.bulk, True)
    with origin.expecting(1, download=BULK_SIZE), client.connect(proxy.address, context) as down:
        received = b"".join(client.fetch(down, "/bulk", H1))
    expect("the download is intact", received == origin.bulk, True)
    proxy.requests_made += 2


def _cpu_us(running: Running, protocol: str, path: str, requests: int, *options: str) -> float:
    """The proxy's CPU time for each request."""
    before = running.process.cpu_ns()
    h2load.load(running.proxy, protocol, path, requests, options)
    return running.process.cpu_us_since(before) / requests


def small_requests(protocol: str, running: Running, scale: float) -> float:
    count = max(IN_FLIGHT, round(REQUESTS * scale * running.proxy.request_share))
    streams = STREAMS_EACH if protocol == H2 else 1
    shape = f"--clients={IN_FLIGHT // streams}", f"--max-concurrent-streams={streams}"
    return _cpu_us(running, protocol, "/small", count, *shape)


def bulk(protocol: str, path: str, running: Running, scale: float) -> float:
    count = max(TRANSFERS_AT_ONCE, round(TRANSFERS * scale * running.proxy.share))
    each = _cpu_us(running, protocol, path, count, f"--clients={TRANSFERS_AT_ONCE}")
    return each / (BULK_SIZE / MIB)


def beside_another(measure: Measure, running: Running, scale: float) -> float:
    """With a second sandbox on its worker, exeat meters the first and has it take turns."""
    proxy = running.proxy
    context = client.tls_context(str(proxy.roots), H1)
    plain = socket.create_connection(proxy.address, source_address=("127.0.0.9", 0))
    with (
        proxy.origin.expecting(1, download=len(proxy.origin.small)),
        context.wrap_socket(plain, server_hostname=HOST) as other,
    ):
        expect("the body", b"".join(client.fetch(other, "/small", H1)), proxy.origin.small)
    proxy.requests_made += 1
    return measure(running, scale)


def new_connections(running: Running, scale: float) -> float:
    """At a steady rate, since a burst would also make the proxy connect to the origin anew."""
    count = max(2, round(NEW_CONNECTIONS * scale * running.proxy.share))
    pace = "--rate=2", f"--rate-period={round(8 / running.proxy.share)}ms"
    return _cpu_us(running, H1, "/small", count, f"--clients={count}", *pace)


def new_names(running: Running, scale: float) -> float:
    """How much longer a handshake takes when the certificate must first be made."""
    proxy = running.proxy
    context = client.tls_context(str(proxy.roots), H1)

    def handshake_us(host: str) -> float:
        time.sleep(0.002)
        start = time.perf_counter_ns()
        with client.connect(proxy.address, context, host):
            return (time.perf_counter_ns() - start) / 1000

    check_bytes(proxy)
    pairs = range(max(2, round(NEW_CONNECTIONS * scale)))
    return median(handshake_us(f"n{os.urandom(6).hex()}.test") - handshake_us(HOST) for _ in pairs)


def tail_at_half_load(running: Running, scale: float) -> float:
    proxy = running.proxy
    count = max(4 * IN_FLIGHT, round(REQUESTS * scale * proxy.request_share))
    clients = f"--clients={IN_FLIGHT}"
    full = h2load.load(proxy, H1, "/small", count // 2, [clients])
    (log := proxy.folder / "latencies").unlink(missing_ok=True)
    pace = f"--rps={full / 2 / IN_FLIGHT}"
    h2load.load(proxy, H1, "/small", count, [clients, pace, f"--log-file={log}"])
    # Each line has a start, a status and a duration. The first ones share the CPUs with handshakes.
    lines = sorted(line.split() for line in log.read_text().splitlines())
    return events.percentile([int(line[2]) for line in lines[count // 10 :]], 99)


def idle_connections(protocol: str, running: Running, scale: float) -> float:
    proxy, origin = running.proxy, running.proxy.origin
    context = client.tls_context(str(proxy.roots), protocol)
    count = max(4, round(IDLE_CONNECTIONS * min(scale, 1) * proxy.share))
    first = count // 4
    require_sockets(count)
    held = []

    def memory_after(more: int) -> int:
        with origin.expecting(more, download=len(origin.small)):
            for _ in range(more):
                held.append(stack.enter_context(client.connect(proxy.address, context)))
                body = b"".join(client.fetch(held[-1], "/small", protocol))
                expect("the body", body, origin.small)
        proxy.requests_made += more
        return running.process.idle_memory_kib()

    with ExitStack() as stack:
        # The first ones fill the holes that starting up left in the heap.
        before = memory_after(first)
        after = memory_after(count - first)
        expect("connections still open", sum(map(client.is_open, held)), len(held))
    return (after - before) / (count - first)


def slow_reader(protocol: str, running: Running, scale: float) -> float:
    proxy, origin = running.proxy, running.proxy.origin
    times = max(1, round(STREAM_SIZE * scale / BULK_SIZE))
    path = origin.repeat_bulk(times)
    context = client.tls_context(str(proxy.roots), protocol)
    received = checksum = wanted = 0
    with (
        origin.expecting(1, download=times * BULK_SIZE),
        client.connect(proxy.address, context) as connection,
    ):
        start = time.monotonic() + STALL_S * scale
        for block in client.fetch(connection, path, protocol):
            received += len(block)
            checksum = zlib.crc32(block, checksum)
            if (ahead := start + received / SLOW_BYTES_PER_S - time.monotonic()) > 0.005:
                time.sleep(ahead)
        for _ in range(times):
            wanted = zlib.crc32(origin.bulk, wanted)
        expect("length and checksum", (received, checksum), (times * BULK_SIZE, wanted))
    proxy.requests_made += 1
    return running.process.memory_kib("VmHWM") / 1024


def _shared(name: str, title: str, measure: Measure) -> Workload:
    return Workload(name, title, CPU, partial(beside_another, measure))


def _idle(name: str, title: str, protocol: str) -> Workload:
    return Workload(name, title, "KiB", partial(idle_connections, protocol), CROWD)


def _event(name: str, title: str, protocol: str, percent: int) -> Workload:
    return Workload(name, title, DELAY, partial(events.added_delay, protocol, percent), STREAMS)


def _tunnel(name: str, title: str, direction: str) -> Workload:
    return Workload(name, title, CPU, partial(tunnel.cpu_for_each_mib, direction), TUNNEL)


def _streams(name: str, title: str, protocol: str) -> Workload:
    return Workload(name, title, "KiB", partial(events.open_streams, protocol), STREAMS)


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("h1", "1 KiB request, HTTP/1.1", CPU, partial(small_requests, H1)),
        Workload("h2", "1 KiB request, HTTP/2", CPU, partial(small_requests, H2)),
        Workload("model", "A model call", CPU, model_call.cpu_for_each_call, STREAMS),
        Workload("down-h1", "MiB downloaded, HTTP/1.1", CPU, partial(bulk, H1, "/bulk")),
        Workload("down-h2", "MiB downloaded, HTTP/2", CPU, partial(bulk, H2, "/bulk")),
        Workload("up-h1", "MiB uploaded, HTTP/1.1", CPU, partial(bulk, H1, "/upload")),
        Workload("up-h2", "MiB uploaded, HTTP/2", CPU, partial(bulk, H2, "/upload")),
        _shared("shared-h1", "1 KiB request, on a shared worker", partial(small_requests, H1)),
        _shared("shared-down", "MiB downloaded, on a shared worker", partial(bulk, H1, "/bulk")),
        Workload("connect", "New connection and one request", CPU, new_connections),
        Workload("name", "Added to a handshake by a new name", DELAY, new_names, OWN),
        Workload("tail", "Latency at half load, 99th percentile", DELAY, tail_at_half_load),
        _idle("idle-h1", "Idle connection, HTTP/1.1", H1),
        _idle("idle-h2", "Idle connection, HTTP/2", H2),
        Workload("slow-h1", "Peak with a slow reader, HTTP/1.1", "MiB", partial(slow_reader, H1)),
        Workload("slow-h2", "Peak with a slow reader, HTTP/2", "MiB", partial(slow_reader, H2)),
        _event("event-h1", "Event delay, median, HTTP/1.1", H1, 50),
        _event("event-h2", "Event delay, median, HTTP/2", H2, 50),
        _event("event-h1-p99", "Event delay, 99th percentile, HTTP/1.1", H1, 99),
        _event("event-h2-p99", "Event delay, 99th percentile, HTTP/2", H2, 99),
        _tunnel("tunnel-down", "MiB downloaded, TCP tunnel", tunnel.DOWN),
        _tunnel("tunnel-up", "MiB uploaded, TCP tunnel", tunnel.UP),
        _streams("streams-h1", "Open stream, HTTP/1.1", H1),
        _streams("streams-h2", "Open stream, HTTP/2", H2),
    )
}
