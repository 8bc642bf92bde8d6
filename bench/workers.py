"""`./dev bench workers`: what a second worker does to the CPU time of each request."""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path
from statistics import median

from bench import report
from bench.origin import ADDRESS, Origin
from bench.proxies import Exeat, Job
from bench.runner import Runner, run_isolated
from bench.workloads import WORKLOADS

MOST_RATIO = 1.15


class TwoWorkers(Exeat):
    name = "two-workers"
    address = ("127.0.0.3", 443)

    def render(self, config: str) -> Path:
        file = super().render(config)
        file.write_text(file.read_text().replace("workers: 1", "workers: 2"))
        return file


def benchmark(arguments: argparse.Namespace, folder: Path) -> str:
    job = Job({kind.name: kind for kind in (Exeat, TwoWorkers)}, ADDRESS)
    # Neither is pinned, or the second worker would only take turns with the first.
    cpus = ",".join(map(str, os.sched_getaffinity(0)))
    origin = Origin(folder / "origin")
    runner = Runner(origin, folder, cpus, list(job.proxies), arguments.rounds, 1, arguments.perf)
    rows = []
    with origin.serving():
        for workload in (WORKLOADS["h1"], WORKLOADS["h2"]):
            one, two = map(median, runner.measure(replace(workload, job=job)).values())
            verdict = "met" if two / one <= MOST_RATIO else "MISSED"
            rows.append(
                [workload.title, *map(report.number, (one, two)), f"{two / one:.2f}", verdict]
            )
    head = ["CPU µs", "One worker", "Two", "Ratio", f"At most {MOST_RATIO}"]
    return "\n".join([report.machine(), *report.table(head, rows)])


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench workers", description=__doc__)
    parser.add_argument("--rounds", type=int, default=7, help="(default: 7)")
    parser.add_argument("--perf", nargs="?", const="", metavar="OPTIONS", help="run perf record")
    arguments = parser.parse_args()
    return run_isolated(lambda folder: benchmark(arguments, folder))


if __name__ == "__main__":
    sys.exit(main())
