"""`./dev bench abuse`: a sandbox's latency while its neighbour on one worker misbehaves."""

import argparse
import json
import os
import ssl
import sys
import time
from pathlib import Path

from bench import client, report
from bench.events import percentile
from bench.origin import HOST, HOSTILE_HOST, Origin, listening
from bench.proxies import FILES, Exeat, Running, serving
from bench.runner import run_isolated, say
from bench.system import BenchError, expect, reserve_cpu, wait_until
from harness.abuse import ABUSES, Abuser, going_on

MOST_RATIO = 2
PAUSE_S = 0.002
# For the abuser to start, and to use up the time that any sandbox may waste.
ONSET_S = 2.5
TRAFFIC = ("request", "connection")
REQUEST = f"GET /small HTTP/1.1\r\nHost: {HOST}\r\n\r\n".encode()


class Shared(Exeat):
    config = "exeat-abuse.yaml"

    def check_log(self) -> None:
        self._call("audit", "verify")
        records = map(json.loads, self._call("log", "--json").splitlines())
        busy = {record["sandbox"] for record in records if record["type"] in TRAFFIC}
        expect("sandboxes that were allowed, refused or slowed", len(busy), 2)


def latencies(connection: ssl.SSLSocket, body: bytes, seconds: float) -> list[float]:
    """In µs. One request at a time."""
    seen = []
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(PAUSE_S)
        start = time.perf_counter_ns()
        connection.sendall(REQUEST)
        answer = b""
        while not answer.endswith(body):
            if not (piece := connection.recv(1 << 16)):
                raise BenchError(f"the neighbour was cut off after {answer[:200]!r}")
            answer += piece
        seen.append((time.perf_counter_ns() - start) / 1000)
        expect("the neighbour's answer", answer[:12], b"HTTP/1.1 200")
    return seen


def put_first(pids: list[int]) -> None:
    """On a machine of its own, the abuser would take no time from the neighbour's two ends."""
    try:
        for pid in pids:
            os.sched_setscheduler(pid, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(1))
    except PermissionError:
        say("the figures include waits for the abuser's own CPU time; run as root to omit those")


def make_meek(pid: int) -> None:
    wait_until("the abuser", lambda: os.getsid(pid) == pid)
    for thread in os.listdir(f"/proc/{pid}/task"):
        os.sched_setscheduler(int(thread), os.SCHED_IDLE, os.sched_param(0))
    if (group := Path(f"/proc/{pid}/autogroup")).exists():
        group.write_text("19")


def measure(name: str, running: Running, seconds: float) -> list[str]:
    proxy, origin = running.proxy, running.proxy.origin
    abuser = Abuser(proxy.address, "127.0.0.9", proxy.roots, HOST, HOSTILE_HOST)
    context = client.tls_context(str(proxy.roots), client.H1)
    with client.connect(proxy.address, context) as neighbour, listening() as listener:
        calm = latencies(neighbour, origin.small, seconds / 2)
        listener.settimeout(None)
        with going_on(name, abuser, listener, origin.identity) as pid:
            make_meek(pid)
            onset = latencies(neighbour, origin.small, ONSET_S)
            before = running.process.cpu_ns()
            abused = latencies(neighbour, origin.small, seconds)
            busy = (running.process.cpu_ns() - before) / 1e9 / seconds
        latencies(neighbour, origin.small, 0.5)
        calm += latencies(neighbour, origin.small, seconds / 2)
    ratios = [percentile(abused, rank) / percentile(calm, rank) for rank in (50, 99)]
    row = [ABUSES[name].title, *(report.number(percentile(calm, rank)) for rank in (50, 99))]
    row += [f"{ratio:.2f}" + " MISSED" * (ratio > MOST_RATIO) for ratio in ratios]
    row += [f"{max(onset + abused) / 1000:.1f}", f"{busy:.0%}"]
    say(" | ".join(row))
    return row


def benchmark(arguments: argparse.Namespace, folder: Path) -> str:
    origin, cpu = Origin(folder / "origin"), reserve_cpu()
    rows = []
    with origin.serving() as server:
        put_first([os.getpid(), *server.pids()])
        for name in arguments.abuses or ABUSES:
            with serving(Shared(origin, FILES, folder / name), cpu) as running:
                rows.append(measure(name, running, arguments.seconds))
    head = ["The other sandbox", "Calm median, µs", "Calm 99th, µs", "Median, times", "99th, times"]
    return "\n".join([report.machine(), *report.table([*head, "Worst, ms", "Gateway busy"], rows)])


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench abuse", description=__doc__)
    parser.add_argument("abuses", nargs="*", metavar="ABUSE", help=", ".join(ABUSES))
    parser.add_argument("--seconds", type=float, default=4, help="for each (default: 4)")
    arguments = parser.parse_args()
    if unknown := set(arguments.abuses) - set(ABUSES):
        parser.error(f"{', '.join(unknown)} is none of {', '.join(ABUSES)}")
    return run_isolated(lambda folder: benchmark(arguments, folder))


if __name__ == "__main__":
    sys.exit(main())
