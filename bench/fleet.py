"""`./dev bench fleet`: a request on PostgreSQL beside one on SQLite, and 100,000 sandboxes."""

import argparse
import http.client
import json
import re
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from bench import client, report
from bench.credentials import Static
from bench.origin import ADDRESS, Origin
from bench.proxies import Exeat, Job, Running
from bench.runner import Runner, run_isolated, say
from bench.system import Process, expect, program, reserve_cpu, run, started
from bench.workloads import CPU, Workload, small_requests
from harness.postgres import Postgres

CALLERS = 16
WORKERS = 2
# A gateway copies its records within this long.
COPY_S = 1.5
Row = list[str]


class Member:
    """One gateway, with an API listener. An empty `store` means SQLite."""

    def __init__(self, folder: Path, name: str, address: str, store: dict[str, Any]) -> None:
        self.home = folder / name
        self.home.mkdir(mode=0o700)
        self.api = (address, 8443)
        listen = [{"address": f"{address}:8080"}, {"mode": "api", "address": f"{address}:8443"}]
        (self.home / "exeat.yaml").write_text(
            json.dumps({"workers": WORKERS, "listen": listen, **store})
        )
        self.env = {"EXEAT_HOME": str(self.home)}
        self.command("init")

    def command(self, *arguments: str) -> str:
        return run([Exeat.binary, *arguments], env=self.env)

    def serve(self, stack: ExitStack) -> Process:
        process = stack.enter_context(started([Exeat.binary, "serve"], self.home, env=self.env))
        process.wait_for_listener(self.api)
        return process

    def call(self, method: str, path: str) -> bytes:
        with socket.socket(socket.AF_UNIX) as control:
            control.connect(str(self.home / "admin.sock"))
            api = http.client.HTTPConnection("exeat")
            api.sock = control
            api.request(method, path)
            with api.getresponse() as answer:
                expect(f"the status of {path}", answer.status, 200)
                return answer.read()

    def register(self, count: int) -> float:
        """Through the API over TLS, each with a user and a lifetime. Gives how many a second."""
        token = self.command("token", "create", f"bench-{count}", "--role", "launcher").strip()
        body = self.home / "body.json"
        body.write_text(json.dumps({"user": "someone@example.org", "ttl": "24h"}))
        url = f"https://{self.api[0]}:{self.api[1]}/v1/sandboxes"
        options = [f"--requests={count}", f"--clients={CALLERS}", f"--data={body}"]
        began = time.monotonic()
        said = run(
            [program("h2load"), "--h1", *options, f"--header=Authorization: Bearer {token}", url],
            timeout=count,
        )
        rate = count / (time.monotonic() - began)
        expect("registrations that succeeded", re.findall(r"(\d+) 2xx", said), [str(count)])
        return rate


def seconds_for(work: partial[Any]) -> float:
    began = time.monotonic()
    work()
    return time.monotonic() - began


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def crowd(folder: Path, store: dict[str, Any], count: int) -> Iterator[Row]:
    """Registers `count` sandboxes through one gateway of three."""
    members = [Member(folder, f"member{n}", f"127.0.1.{n}", store) for n in (1, 2, 3)]
    with ExitStack() as stack:
        processes = [member.serve(stack) for member in members]
        members[0].register(10 * CALLERS)
        before = [process.idle_memory_kib() for process in processes]
        say(f"registering {count:,} sandboxes")
        rate = members[0].register(count)
        time.sleep(COPY_S)
        grown = [p.idle_memory_kib() - was for p, was in zip(processes, before, strict=True)]
        for member in members:
            active = re.findall(rb"\nexeat_sandboxes (\d+)", member.call("GET", "/metrics"))
            expect("sandboxes on each gateway", int(active[0]), count + 10 * CALLERS)
        yield ["Registrations a second", f"{rate:,.0f}", "1,000", verdict(rate >= 1000)]
        each = max(grown) / count
        yield ["KiB for each sandbox in a gateway", f"{each:.2f}", "under 2", verdict(each < 2)]

        # The call returns when the other gateways have acted.
        ids = [json.loads(members[0].call("POST", "/v1/sandboxes"))["id"] for _ in range(200)]
        calls = [partial(members[1].call, "POST", f"/v1/sandboxes/{one}/revoke") for one in ids]
        took = [1000 * seconds_for(call) for call in calls]
        title = "ms until a revocation is live on all: median; slowest of 200"
        yield [
            title,
            f"{median(took):.1f}; {max(took):.1f}",
            "under 1,000",
            verdict(max(took) < 1000),
        ]
        reload = seconds_for(partial(members[0].call, "POST", "/v1/gateway/reload"))
        yield ["s for a reload", f"{reload:.2f}", "", ""]
        began, spent = time.monotonic(), processes[2].cpu_ns()
        time.sleep(5)
        share = (processes[2].cpu_ns() - spent) / 1e7 / (time.monotonic() - began)
        yield ["% of a CPU for a gateway at rest", f"{share:.2f}", "", ""]
    with ExitStack() as stack:
        began = time.monotonic()
        process = members[0].serve(stack)
        yield ["s to start with them", f"{time.monotonic() - began:.2f}", "", ""]
        yield ["MiB after that start", f"{process.idle_memory_kib() / 1024:.0f}", "", ""]
        yield ["MiB at the peak of it", f"{process.memory_kib('VmHWM') / 1024:.0f}", "", ""]


def alone_on_sqlite(folder: Path, count: int) -> Row:
    member = Member(folder, "alone", "127.0.1.4", {})
    with ExitStack() as stack:
        member.serve(stack)
        return ["Registrations a second on SQLite", f"{member.register(count):,.0f}", "", ""]


def kind_of(title: str, last_byte: int, store: dict[str, Any]) -> type[Static]:
    class Kind(Static):
        name = title
        address = (f"127.0.0.{last_byte}", 443)

        def render(self, config: str) -> Path:
            path = super().render(config)
            path.write_text(json.dumps(json.loads(path.read_text()) | store))
            return path

    return Kind


def requests_with_their_copy(running: Running, scale: float) -> float:
    """Both stores get the pause, in which a fleet's gateway copies the last of its records."""
    made, before = running.proxy.requests_made, running.process.cpu_ns()
    small_requests(client.H1, running, 4 * scale)
    time.sleep(COPY_S)
    return running.process.cpu_us_since(before) / (running.proxy.requests_made - made)


def request_costs(folder: Path, stores: dict[str, dict[str, Any]], rounds: int) -> Iterator[Row]:
    kinds = {name: kind_of(name, n, store) for n, (name, store) in enumerate(stores.items(), 2)}
    origin = Origin(folder / "origin")
    runner = Runner(origin, folder, reserve_cpu(), list(kinds), rounds, 1, None)
    with origin.serving():
        workload = Workload("stores", "", CPU, requests_with_their_copy, Job(kinds, ADDRESS))
        figures = runner.measure(workload)
    yield [f"{CPU} for a 1 KiB request on SQLite", report.number(median(figures["sqlite"])), "", ""]
    for title, own, base in (
        ("The same on PostgreSQL, as a ratio", "postgres", "sqlite"),
        ("With the sandboxes, as a ratio to that", "crowded", "postgres"),
    ):
        ratio = median(a / b for a, b in zip(figures[own], figures[base], strict=True))
        yield [title, f"{ratio:.3f}", "under 1.05", verdict(ratio < 1.05)]


def benchmark(rounds: int, count: int, folder: Path) -> str:
    with closing(Postgres(folder, 5432)) as postgres:
        empty, crowded = postgres.new_database(), postgres.new_database()
        stores: dict[str, dict[str, Any]] = {"sqlite": {}}
        for name, database in (("postgres", empty), ("crowded", crowded)):
            stores[name] = {
                "store": postgres.url(database),
                "vault": {"key_file": str(folder / "master.key")},
                "timeouts": {"notice": "0"},
            }
        rows = [*crowd(folder, stores["crowded"], count), alone_on_sqlite(folder, count // 20)]
        size = postgres.sql(crowded, "SELECT pg_total_relation_size('exeat.sandboxes')")
        rows.append(["Bytes for each sandbox in the database", f"{int(size) / count:,.0f}", "", ""])
        rows += request_costs(folder, stores, rounds)
        each = postgres.sql(
            empty,
            "SELECT 2 * pg_total_relation_size('exeat.log_stretches') / max(last_seq) "
            "FROM exeat.log_stretches",
        )
        rows.append(["Bytes for each request in the database", each, "", ""])
    heading = f"{report.machine()}; {count:,} sandboxes; medians of {rounds} rounds."
    return "\n".join([heading, *report.table(["", "Found", "Target", "Verdict"], rows)])


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench fleet", description=__doc__)
    parser.add_argument("--rounds", type=int, choices=range(1, 1000), default=15, metavar="N")
    parser.add_argument(
        "--sandboxes", type=int, choices=range(1000, 10**6), default=100_000, metavar="N"
    )
    options = parser.parse_args()
    return run_isolated(partial(benchmark, options.rounds, options.sandboxes))


if __name__ == "__main__":
    sys.exit(main())
