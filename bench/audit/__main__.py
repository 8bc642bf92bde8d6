"""`./dev bench audit`: what the log costs a request, and how fast it is verified and searched."""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, ClassVar

from bench import client, report
from bench.credentials import Static, job_of
from bench.origin import Origin
from bench.proxies import Exeat, Running
from bench.runner import Runner, run_isolated, say
from bench.system import expect, program, reserve_cpu, run
from bench.workloads import CPU, Workload, small_requests

RECORDS = 10_000_000
SANDBOXES = 1000
Row = list[str]


class Unaudited(Static):
    name = "no records"
    binary = Exeat.binary.with_name("exeat_unaudited")

    def check_log(self) -> None:
        expect("records of requests", self._call("log", "--type", "request,result"), "")


class Audited(Static):
    name = "Writing, signing and syncing"
    address = ("127.0.0.3", 443)
    audit: ClassVar[dict[str, Any]] = {"segment_size": "1GiB"}

    def render(self, config: str) -> Path:
        file = super().render(config)
        file.write_text(json.dumps(json.loads(file.read_text()) | {"audit": self.audit}))
        return file

    def check_log(self) -> None:
        (row,) = json.loads(self._call("log", "--by", "credential", "--json"))
        expect("requests in the log", row["allowed"], self.requests_made)
        expect(
            "with no result",
            json.loads(self._call("audit", "verify", "--json"))["unfinished_request_count"],
            0,
        )


class Kept(Audited):
    name = "The same, with indexing and compressing"
    address = ("127.0.0.4", 443)
    # So that each round pays for all that it has written.
    audit: ClassVar[dict[str, Any]] = {"segment_size": "64KiB", "compress_after": "0s"}


def requests_and_upkeep(running: Running, scale: float) -> float:
    proxy, before = running.proxy, running.process.cpu_ns()
    made = proxy.requests_made
    small_requests(client.H1, running, scale)
    time.sleep(1.2)
    return running.process.cpu_us_since(before) / (proxy.requests_made - made)


def judged(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def cost_rows(rounds: int, folder: Path) -> Iterator[Row]:
    origin, kinds = Origin(folder / "origin"), (Unaudited, Audited, Kept)
    runner = Runner(origin, folder, reserve_cpu(), [kind.name for kind in kinds], rounds, 3, None)
    with origin.serving():
        figures = runner.measure(Workload("cost", "", CPU, requests_and_upkeep, job_of(*kinds)))
    baseline = figures.pop(Unaudited.name)
    for name, own in figures.items():
        ratio = median(each / base for each, base in zip(own, baseline, strict=True))
        found = f"{ratio:.3f} times the {report.number(median(baseline))} µs with no records"
        yield [name, found, "under 1.1", judged(ratio < 1.1)]


def timed(command: list[str | Path], home: Path) -> tuple[float, float, str]:
    """The median of three runs in seconds, the most memory in MiB, and what it printed."""
    seconds, memory = [], []
    for _ in range(3):
        began = time.perf_counter()
        done = subprocess.run(
            [program("time"), "--format=%M", *command],
            env={"EXEAT_HOME": str(home)},
            capture_output=True,
            text=True,
            check=True,
        )
        seconds.append(time.perf_counter() - began)
        memory.append(int(done.stderr.split()[-1]) / 1024)
    return median(seconds), max(memory), done.stdout


def reading_rows(home: Path) -> Iterator[Row]:
    say(f"writing {RECORDS:,} records")
    driver = Exeat.binary.with_name("audit_driver")
    (home / "audit.pub").write_text(
        subprocess.check_output(
            [driver, home / "audit", str(RECORDS // 2), str(SANDBOXES)], text=True
        )
    )
    segments = sorted(home.glob("audit/*.jsonl*"))

    seconds, _, printed = timed([Exeat.binary, "audit", "verify", "--json"], home)
    records = json.loads(printed)["records"]
    rate = records / seconds
    yield [
        f"`audit verify` of {records:,} records",
        f"{rate:,.0f} a second",
        "500,000",
        judged(rate >= 500_000),
    ]

    seconds, memory, printed = timed(
        [Exeat.binary, "log", "--sandbox", "sandbox-7", "--since", "24h"], home
    )
    began = time.perf_counter()
    script = 'zstd -dcf "$@" | grep -cF \\"sandbox-7\\"'
    count = int(run(["sh", "-c", script, "sh", *segments]))
    by_grep = time.perf_counter() - began
    expect("the sandbox's records", printed.count("\n"), count)
    found = f"{seconds:.2f} s in {memory:.0f} MiB"
    found += f"; `zstd` and `grep` take {by_grep / seconds:.0f} times as long"
    yield [
        f"One sandbox's day: {count:,} of them",
        found,
        "under 1 s and 256 MiB",
        judged(seconds < 1 and memory < 256),
    ]

    seconds, memory, printed = timed([Exeat.binary, "log", "--by", "host", "--json"], home)
    expect("requests by host", sum(row["requests"] for row in json.loads(printed)), RECORDS // 2)
    yield ["`log --by host` over all of them", f"{seconds:.1f} s in {memory:.0f} MiB", "", ""]
    stored, index = (
        sum(path.stat().st_size for path in paths) / records
        for paths in (segments, home.glob("audit/index/*"))
    )
    yield ["On disk", f"{stored:.0f} bytes a record, and {index:.0f} for the index", "", ""]


def benchmark(rounds: int, folder: Path) -> str:
    rows = [*reading_rows(folder / "day"), *cost_rows(rounds, folder)]
    table = report.table(["", "Found", "Target", "Verdict"], rows)
    return "\n".join([f"{report.machine()}; medians of {rounds} rounds.", *table])


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench audit", description=__doc__)
    parser.add_argument("--rounds", type=int, choices=range(1, 1000), default=15, metavar="N")
    return run_isolated(partial(benchmark, parser.parse_args().rounds))


if __name__ == "__main__":
    sys.exit(main())
