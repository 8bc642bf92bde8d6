"""Figures and targets, as Markdown."""

import os
import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.workloads import WORKLOADS

# By workload, then by proxy: one figure for each round.
Samples = Mapping[str, Mapping[str, Sequence[float]]]


@dataclass(frozen=True)
class Target:
    workloads: tuple[str, ...]
    words: str
    limit: float
    # The proxy that exeat's figure is divided by, if any.
    peer: str | None = None
    # Whether the ratio is turned over, so that more is better.
    is_floor: bool = False

    def judge(self, figures: Mapping[str, Sequence[float]]) -> tuple[float, bool] | None:
        """The value and whether it meets the target; nothing unless both proxies ran."""
        if "exeat" not in figures or (self.peer and self.peer not in figures):
            return None
        value = median(figures["exeat"]) / (median(figures[self.peer]) if self.peer else 1)
        if self.is_floor:
            return 1 / value, 1 / value >= self.limit
        return value, value <= self.limit


OF_HAPROXY = "at most {} times HAProxy's"
TARGETS = (
    Target(("h1", "h2", "shared-h1", "connect"), OF_HAPROXY, 1.0, peer="haproxy"),
    Target(
        ("h1", "h2"),
        "mitmproxy takes at least {} times as much",
        35,
        peer="mitmproxy",
        is_floor=True,
    ),
    Target(
        ("model", "down-h1", "down-h2", "up-h1", "up-h2", "shared-down"),
        OF_HAPROXY,
        1.3,
        peer="haproxy",
    ),
    Target(("name",), "under {:,} µs", 1000),
    Target(("tail",), OF_HAPROXY, 1.2, peer="haproxy"),
    Target(("idle-h1", "idle-h2"), "at most {} KiB", 20),
    Target(("slow-h1", "slow-h2"), "under {} MiB", 64),
    Target(("event-h1", "event-h2"), "under {:,} µs", 1000),
    Target(("tunnel-down", "tunnel-up"), OF_HAPROXY, 1.2, peer="haproxy"),
    Target(("streams-h1", "streams-h2"), "under {} KiB", 150),
)


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else platform.machine()
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{os.cpu_count()} CPUs ({processor}), {system}"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def markdown(samples: Samples, versions: Mapping[str, str], rounds: int, scale: float) -> str:
    programs = ", ".join(f"{name} {version}" for name, version in versions.items())
    lines = [f"{machine()}; {programs}."]
    if rounds > 1:
        lines.append(f"Times are medians of {rounds} rounds, with the range in brackets.")
    if scale != 1:
        lines.append(f"Each workload ran at {scale:g} times its size.")
    lines += table(["Workload", "Unit", *versions], list(_figure_rows(samples, list(versions))))
    lines += table(["Workload", "Target", "exeat", "Verdict"], list(_target_rows(samples)))
    return "\n".join(lines)


def _figure_rows(samples: Samples, proxies: Sequence[str]) -> Iterator[list[str]]:
    for name, figures in samples.items():
        workload = WORKLOADS[name]
        yield [workload.title, workload.unit, *(_cell(figures.get(proxy, [])) for proxy in proxies)]


def _cell(values: Sequence[float]) -> str:
    if not values:
        return "not run"
    spread = f" ({number(min(values))} to {number(max(values))})" if len(values) > 1 else ""
    return number(median(values)) + spread


def _target_rows(samples: Samples) -> Iterator[list[str]]:
    for target in TARGETS:
        for name in target.workloads:
            if verdict := target.judge(samples.get(name, {})):
                value, met = verdict
                words = target.words.format(target.limit)
                yield [WORKLOADS[name].title, words, f"{value:.2f}", "met" if met else "MISSED"]


def table(head: list[str], rows: list[list[str]]) -> list[str]:
    if not rows:
        return []
    widths = [max(map(len, column)) for column in zip(head, *rows, strict=True)]
    rule = ["-" * width for width in widths]
    return ["", *(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in (head, rule, *rows))]
