"""The benchmark's verdicts, from made-up figures."""

import xml.etree.ElementTree as ET

from bench import chart, report


def verdicts(samples):
    proxies = next(iter(samples.values()))
    text = report.markdown(samples, dict.fromkeys(proxies, "1.0"), rounds=3, scale=1)
    rows = [[cell.strip() for cell in line.split("|")] for line in text.splitlines()]
    return [row[-3:-1] for row in rows if row[-2:-1] in (["met"], ["MISSED"])]


def test_ratios_are_of_medians_and_run_the_right_way():
    figures = {"exeat": [45, 900, 40], "haproxy": [50, 40, 55], "mitmproxy": [450, 450, 450]}
    assert verdicts({"h1": figures}) == [["0.90", "met"], ["10.00", "MISSED"]]
    figures = {"exeat": [80], "haproxy": [50], "mitmproxy": [3200]}
    assert verdicts({"h2": figures}) == [["1.60", "MISSED"], ["40.00", "met"]]


def test_memory_targets_need_no_peer():
    samples = {"idle-h2": {"exeat": [33]}, "slow-h1": {"exeat": [20]}}
    assert verdicts(samples) == [["33.00", "MISSED"], ["20.00", "met"]]


def test_no_verdict_without_both_proxies():
    assert verdicts({"h1": {"exeat": [60], "nginx": [50]}}) == []
    assert verdicts({"h1": {"haproxy": [50]}}) == []


def test_the_median_delay_is_judged_and_the_tail_is_not():
    samples = {
        "event-h1": {"exeat": [90, 5000, 80]},
        "event-h2": {"exeat": [1100]},
        "event-h1-p99": {"exeat": [9000]},
    }
    assert verdicts(samples) == [["90.00", "met"], ["1100.00", "MISSED"]]


def test_tunnels_have_a_tighter_target_than_requests():
    samples = {
        "down-h1": {"exeat": [130], "haproxy": [100], "nginx": [90]},
        "tunnel-down": {"exeat": [130], "haproxy": [100]},
        "tunnel-up": {"exeat": [110], "haproxy": [100]},
    }
    assert verdicts(samples) == [["1.30", "met"], ["1.30", "MISSED"], ["1.10", "met"]]


def test_the_chart_has_a_bar_for_each_ratio_to_haproxy():
    samples = {
        "h1": {"exeat": [75], "haproxy": [50]},
        "model": {"exeat": [50], "haproxy": [50]},
        "name": {"exeat": [300]},
    }
    _, *bars = ET.fromstring(chart.svg(samples)).iterfind("{*}rect")
    drawn = [(int(bar.get("width")) / chart.PER_UNIT, bar.get("fill")) for bar in bars]
    assert drawn == [(1.5, chart.MISSED), (1, chart.MET)]


def test_open_streams_are_judged():
    samples = {"streams-h1": {"exeat": [149]}, "streams-h2": {"exeat": [151]}}
    assert verdicts(samples) == [["149.00", "met"], ["151.00", "MISSED"]]
