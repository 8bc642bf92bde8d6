"""`./dev bench upkeep`: many rules, reloads under load, learn and replay, and an open console."""

import argparse
import contextlib
import hashlib
import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import ClassVar

from playwright.sync_api import sync_playwright

from bench import client, h2load, report
from bench.credentials import Static, job_of
from bench.origin import HOST, Origin
from bench.proxies import Exeat, Running
from bench.runner import Runner, run_isolated
from bench.system import BenchError, expect, program, reserve_cpu, run
from bench.workloads import CPU, Workload, small_requests

RECORDS = 1_000_000
CONSOLE_REQUESTS = 80_000
RELOAD_REQUESTS = 150_000
Row = list[str]


class TenRules(Static):
    name = "10 rules"
    count = 10
    # For the rules that do not match. The one that does comes last.
    shape = "GET,POST host-{0}.test/v1/**"

    def render(self, config: str) -> Path:
        file = super().render(config)
        settings = json.loads(file.read_text())
        others = [
            {("allow", "deny", "ask")[n % 3]: self.shape.format(n)} for n in range(1, self.count)
        ]
        settings["profiles"]["bench"]["rules"][:0] = others
        file.write_text(json.dumps(settings))
        return file

    def reload(self) -> None:
        self._call("reload")


class ManyHosts(TenRules):
    name = "10,000 rules, each for a host of its own"
    address = ("127.0.0.3", 443)
    count = 10_000


class ManyPaths(ManyHosts):
    name = "10,000 rules, all for the request's host"
    address = ("127.0.0.4", 443)
    shape = f"GET,POST {HOST}/repos/team-{{0}}/**"


class Unwatched(Static):
    name = "no console"
    page: ClassVar[str | None] = None


class Overview(Unwatched):
    name = "An open console, on its overview"
    address = ("127.0.0.3", 443)
    page = "overview"


class Denials(Unwatched):
    name = "An open console, on its denials"
    address = ("127.0.0.4", 443)
    page = "denials"


@contextlib.contextmanager
def console_open(proxy: Unwatched) -> Iterator[None]:
    command = [str(proxy.binary), "console", "--no-browser"]
    with (
        subprocess.Popen(
            command,
            env=proxy.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as console,
        sync_playwright() as playwright,
    ):
        try:
            assert console.stdout
            link = console.stdout.readline().strip()
            browser = playwright.chromium.launch(executable_path=program("chromium-headless-shell"))
            page = browser.new_page()
            page.goto(link)
            page.click(f'nav a[href="#/{proxy.page}"]')
            page.wait_for_selector("table, .empty")
            time.sleep(1)
            polls: list[object] = []
            page.on(
                "response", lambda answer: polls.append(answer) if "/v1/log" in answer.url else None
            )
            yield
            expect("the console's complaints", page.inner_text(".trouble"), "")
            expect("whether the console read the log under load", bool(polls), True)
        finally:
            console.terminate()


def watched_requests(running: Running, _scale: float) -> float:
    """Microseconds of wall time for each request, at full load."""
    proxy = running.proxy
    assert isinstance(proxy, Unwatched)
    with console_open(proxy) if proxy.page else contextlib.nullcontext():
        began = time.perf_counter()
        h2load.load(proxy, client.H1, "/small", CONSOLE_REQUESTS, ["--clients=16"])
        return (time.perf_counter() - began) * 1e6 / CONSOLE_REQUESTS


def reloads_under_load(running: Running, _scale: float) -> float:
    """How many there were. The load fails unless every request is answered whole, and logged."""
    proxy = running.proxy
    assert isinstance(proxy, TenRules)
    done = threading.Event()
    reloads: list[BaseException | None] = []

    def keep_reloading() -> None:
        try:
            # A reload ends the connections to origins, so a shorter pause runs out of ports.
            while not done.wait(0.5):
                proxy.reload()
                reloads.append(None)
        except BenchError as error:
            reloads.append(error)

    (reloader := threading.Thread(target=keep_reloading)).start()
    try:
        for protocol, options in ((client.H1, []), (client.H2, ["--max-concurrent-streams=8"])):
            h2load.load(proxy, protocol, "/small", RELOAD_REQUESTS, ["--clients=16", *options])
    finally:
        done.set()
        reloader.join()
    expect("failed reloads", [error for error in reloads if error], [])
    return len(reloads)


def verdict(figure: float, limit: float, unit: str = "") -> Row:
    return [f"under {limit:g}{unit}", "met" if figure < limit else "MISSED"]


def ratio_rows(figures: dict[str, list[float]], limit: float) -> Iterator[Row]:
    """Each round is compared with the same round of the first, since the machine drifts."""
    (first, baseline), *others = figures.items()
    for name, rounds in others:
        ratio = median(own / base for own, base in zip(rounds, baseline, strict=True))
        found = f"{ratio:.2f} times {first}, at {report.number(median(rounds))} µs a request"
        yield [name, found, *verdict(ratio, limit)]


def write_log(home: Path) -> None:
    """`request` records, each with a path of its own, over 50 hosts and 1,000 sandboxes."""
    (home / "audit").mkdir(parents=True)
    (home / "exeat.yaml").write_text("profiles: {bench: {rules: [{allow: GET *.test}]}}")
    with (home / f"audit/{1:020}.jsonl").open("w") as log:
        for n in range(RECORDS):
            digest = hashlib.sha256(b"%d" % n).hexdigest()
            record = {"v": 1, "gateway": "0" * 26, "seq": n + 1, "time": "2026-01-31T09:30:00.000Z"}
            record |= {"type": "request", "prev": digest, "sandbox": f"{n % 1000:026}"}
            record |= {
                "sandbox_name": "brisk-otter",
                "id": f"{n:026}",
                "profile": "bench",
                "user": None,
            }
            record |= {"method": "POST" if n % 7 == 0 else "GET", "scheme": "https"}
            record |= {"host": f"host-{n % 50}.test", "port": 443}
            record |= {"path": f"/repos/acme/app-{n % 3}/files/x{digest[:12]}.txt", "rule": None}
            record |= {"config": "0" * 12, "decision": "allow", "reason": None, "credential": None}
            record |= {"secret_version": None, "would_deny": "no_rule"}
            log.write(json.dumps(record, separators=(",", ":")) + "\n")


def log_rows(home: Path) -> Iterator[Row]:
    write_log(home)
    for command in ("learn", "replay"):
        seconds = []
        for _ in range(3):
            began = time.perf_counter()
            printed = run([Exeat.binary, command, "--json"], env={"EXEAT_HOME": str(home)})
            seconds.append(time.perf_counter() - began)
            expect(f"the requests that {command} read", json.loads(printed)["requests"], RECORDS)
        yield [
            f"`{command}` of {RECORDS:,} requests",
            f"{median(seconds):.1f} s",
            *verdict(median(seconds), 10, " s"),
        ]


def benchmark(rounds: int, folder: Path) -> str:
    origin = Origin(folder / "origin")
    cpu = reserve_cpu()

    def measure(
        name: str, work: Callable[[Running, float], float], count: int, *kinds: type[Static]
    ) -> dict[str, list[float]]:
        runner = Runner(origin, folder, cpu, [kind.name for kind in kinds], count, 1, None)
        return runner.measure(Workload(name, "", CPU, work, job_of(*kinds)))

    with origin.serving():
        many = measure(
            "rules", partial(small_requests, client.H1), rounds, TenRules, ManyHosts, ManyPaths
        )
        reloads = measure("reloads", reloads_under_load, 3, TenRules)[TenRules.name]
        watched = measure(
            "console", watched_requests, rounds // 2 + 1, Unwatched, Overview, Denials
        )
    rows = [
        *ratio_rows(many, 1.1),
        [
            f"{sum(reloads):.0f} reloads during {6 * RELOAD_REQUESTS:,} requests",
            "none dropped",
            "none",
            "met",
        ],
        *log_rows(folder / "past"),
        *ratio_rows(watched, 1.05),
    ]
    return "\n".join(
        [
            f"{report.machine()}; medians of {rounds} rounds.",
            *report.table(["", "Found", "Target", "Verdict"], rows),
        ]
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench upkeep", description=__doc__)
    parser.add_argument("--rounds", type=int, choices=range(1, 1000), default=15, metavar="N")
    return run_isolated(partial(benchmark, parser.parse_args().rounds))


if __name__ == "__main__":
    sys.exit(main())
