"""The figures as multiples of HAProxy's, in SVG."""

from collections.abc import Iterator
from html import escape
from statistics import median

from bench.report import TARGETS, Samples
from bench.workloads import WORKLOADS

WIDTH, LEFT, TOP, ROW, PER_UNIT, LONGEST = 760, 270, 52, 26, 200, 2.2
MET, MISSED, INK = "#2f7d5b", "#c2603a", "#24292f"


def _text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def _bars(samples: Samples) -> Iterator[tuple[str, float, float]]:
    limits = {n: each.limit for each in TARGETS if each.peer == "haproxy" for n in each.workloads}
    for name, figures in samples.items():
        if name in limits and {"exeat", "haproxy"} <= set(figures):
            ratio = median(figures["exeat"]) / median(figures["haproxy"])
            yield WORKLOADS[name].title, ratio, limits[name]


def svg(samples: Samples) -> str:
    bars = list(_bars(samples))
    bottom = TOP + ROW * len(bars)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 30}" '
        f'font-family="sans-serif" font-size="13" fill="{INK}">',
        '<rect width="100%" height="100%" fill="white"/>',
        _text(
            12,
            24,
            "What exeat costs, as a multiple of HAProxy. Less is better; a tick marks the target.",
        ),
        f'<path d="M{LEFT + PER_UNIT} {TOP - 8}V{bottom}" stroke="#8c959f" stroke-dasharray="3"/>',
        _text(LEFT + PER_UNIT, bottom + 18, "HAProxy", "middle"),
    ]
    for row, (title, ratio, limit) in enumerate(bars):
        y, length = TOP + ROW * row, PER_UNIT * min(ratio, LONGEST)
        colour = MET if ratio <= limit else MISSED
        parts += [
            _text(LEFT - 10, y + 13, title, "end"),
            f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="17" fill="{colour}"/>',
            f'<path d="M{LEFT + PER_UNIT * limit:.0f} {y - 2}v21" stroke="{INK}"/>',
            _text(LEFT + max(length, PER_UNIT * limit) + 8, y + 13, f"{ratio:.2f}"),
        ]
    return "\n".join([*parts, "</svg>\n"])
