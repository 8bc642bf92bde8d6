"""The command line, and the tables."""

import argparse
import sys
from collections import Counter, defaultdict
from pathlib import Path

from bench.report import machine, table
from bench.runner import say
from bench.scan import inputs, quiet, recall, speed
from bench.system import BenchError

PARTS = ("recall", "quiet", "speed")


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def recall_report(arguments: argparse.Namespace) -> list[str]:
    outcomes = recall.measure(arguments.samples)
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[outcome.case.encoding].append(outcome)
    rows = []
    for name, group in {**groups, "All": outcomes}.items():
        tried, found = sum(each.tried for each in group), sum(each.found for each in group)
        detectors = len({each.case.detector for each in group})
        rows.append(
            [
                name,
                str(detectors),
                f"{tried:,}",
                f"{tried - found:,}",
                f"{10_000 * found // tried / 100:g}%",
            ]
        )
    misses = [
        [case.detector, case.encoding, f"{tried - found} of {tried}"]
        for case, tried, found in outcomes
        if found < tried
    ]
    lines = table(["Encoding", "Detectors", "Scans", "Missed", "Recall"], rows)
    return lines + table(["Detector", "Encoding", "Missed"], misses)


def quiet_report(arguments: argparse.Namespace) -> list[str]:
    folders = arguments.folders or [folder for folder in quiet.FOLDERS if folder.exists()]
    lines = []
    for direction in ("request", "response"):
        report = quiet.measure(folders, direction)
        files = {(each["action"], each["detector"], each["path"]) for each in report["results"]}
        counts = sorted(Counter((action, detector) for action, detector, _ in files).items())
        lines += [
            "",
            f"As a {direction}: {report['files']:,} files, {report['bytes'] / 1e9:.2f} GB.",
        ]
        lines += table(
            ["Action", "Finding", "Files"], [[*key, str(count)] for key, count in counts]
        )
        stopped = [[detector, path] for action, detector, path in sorted(files) if action != "log"]
        lines += table(["Stopped by", "File"], stopped)
    return lines


def speed_report(arguments: argparse.Namespace) -> list[str]:
    def cells(speeds: speed.Speeds) -> list[str]:
        return [f"{each:,.0f}" for each in speeds]

    ordinary = []
    measured = {}
    for group, target in ((inputs.TEXTS, 3), (inputs.BASE64, 1)):
        for name, make in group.items():
            speeds = measured[make] = speed.measure(make, arguments.rounds)
            ratio = min(speeds.request, speeds.response) / speeds.re2_set
            ordinary.append(
                [name, *cells(speeds), f"{ratio:.2f}", str(target), verdict(ratio >= target)]
            )

    usual = measured[inputs.conversation].request
    hostile = []
    for name, make in inputs.HOSTILE.items():
        speeds = speed.measure(make, arguments.rounds)
        slowdown = usual / min(speeds.request, speeds.response)
        hostile.append([name, *cells(speeds), f"{slowdown:.1f}", verdict(slowdown <= 10)])

    head = ["Input", "Request, MB/s", "Response, MB/s", "RE2::Set, MB/s"]
    lines = table([*head, "Times the set", "Target", "Verdict"], ordinary)
    return lines + table([*head, "Times slower", "Verdict"], hostile)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="./dev bench scan", description="Measures inspection, and prints Markdown."
    )
    add = parser.add_argument
    add("part", nargs="?", choices=PARTS, help="default: all")
    add("--samples", type=int, default=4, help="values for each detector (default: 4)")
    add("--folders", type=Path, nargs="+", help="where to look for false alarms")
    add("--rounds", type=int, default=21, help="for each speed (default: 21)")
    arguments = parser.parse_args()
    if min(arguments.samples, arguments.rounds) < 1:
        parser.error("--samples and --rounds must be at least 1")

    print(f"{machine()}.")
    try:
        for part, report in zip(PARTS, (recall_report, quiet_report, speed_report), strict=True):
            if arguments.part in (None, part):
                print("\n".join(report(arguments)), flush=True)
    except (BenchError, OSError) as error:
        say(str(error))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
