"""The command line."""

import argparse
import json
import sys
from collections.abc import Callable, Collection
from pathlib import Path

from bench import chart, report
from bench.origin import Origin
from bench.proxies import PROXIES, Exeat
from bench.runner import Runner, run_isolated
from bench.system import reserve_cpu
from bench.workloads import WORKLOADS

# The slow reader's stream must fit in one HTTP/2 window, of 2 GiB.
MAX_SCALE = 1.5


def some_of(known: Collection[str]) -> Callable[[str], list[str]]:
    """Reads a list with commas, in which `up` stands for `up-h1` and `up-h2`."""

    def parse(text: str) -> list[str]:
        chosen: list[str] = []
        for word in text.lower().replace(",", " ").split() or [""]:
            matches = [name for name in known if word in (name, name.partition("-")[0])]
            if not matches:
                raise argparse.ArgumentTypeError(f"'{word}' is none of {', '.join(known)}")
            chosen += matches
        return list(dict.fromkeys(chosen))

    return parse


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description="Compares exeat with other proxies, and prints Markdown."
    )
    add = parser.add_argument
    add("--proxies", type=some_of(PROXIES), default=list(PROXIES), help=", ".join(PROXIES))
    add("--workloads", type=some_of(WORKLOADS), default=list(WORKLOADS), help=", ".join(WORKLOADS))
    add("--rounds", type=int, default=5, help="for each timed workload (default: 5)")
    add("--scale", type=float, default=1, help="multiplies the size of each workload")
    add("--exeat", type=Path, default=Exeat.binary, metavar="FILE", help="another build to measure")
    add("--perf", nargs="?", const="", metavar="OPTIONS", help="run perf record on each proxy")
    add("--chart", type=Path, metavar="FILE", help="also draw the ratios to HAProxy, as SVG")
    add("--json", action="store_true", help="print each round's figures in place of the tables")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or not 0 < arguments.scale <= MAX_SCALE:
        parser.error(f"--rounds must be at least 1, and --scale above 0 and at most {MAX_SCALE}")
    return arguments


def benchmark(arguments: argparse.Namespace, folder: Path) -> str:
    versions = {name: PROXIES[name].version() for name in arguments.proxies}
    rounds, scale = arguments.rounds, arguments.scale
    origin = Origin(folder / "origin")
    runner = Runner(origin, folder, reserve_cpu(), arguments.proxies, rounds, scale, arguments.perf)
    with origin.serving():
        samples = {name: runner.measure(WORKLOADS[name]) for name in arguments.workloads}
    if arguments.chart:
        arguments.chart.write_text(chart.svg(samples))
    if not arguments.json:
        return report.markdown(samples, versions, rounds, scale)
    about = {"v": 1, "machine": report.machine(), "versions": versions, "scale": scale}
    return json.dumps({**about, "samples": samples}, indent=2)


def main() -> int:
    arguments = parse_arguments()
    Exeat.binary = arguments.exeat.resolve()
    return run_isolated(lambda folder: benchmark(arguments, folder))


if __name__ == "__main__":
    sys.exit(main())
