"""The benchmark of inspection, at a size that makes it a test of each detector."""

import pytest

from bench.scan import quiet, recall, speed
from bench.scan.encodings import ENCODINGS, Encoding
from bench.scan.inputs import repeated
from bench.system import BenchError
from harness.made_up import TOKEN


def misses(outcomes):
    return [(case.detector, case.encoding) for case, tried, found in outcomes if found < tried]


def test_every_detector_finds_its_samples_at_every_cut():
    outcomes = recall.measure(3, ENCODINGS[:1])
    assert len(outcomes) > 300 and misses(outcomes) == []


def test_every_encoding_is_seen_through_at_every_cut():
    detectors = ["aws-access-key", "connection-url", "secret:key", "hidden-tags"]
    outcomes = recall.measure(1, detectors=detectors)
    assert {case.encoding for case, *_ in outcomes} == {way.name for way in ENCODINGS}
    assert misses(outcomes) == []


def test_a_miss_is_counted():
    backwards = Encoding("backwards", lambda data: data[::-1])
    ((_, tried, found),) = recall.measure(1, [backwards], ["github-token"])
    assert tried > 40 and found == 0


def test_a_false_alarm_is_listed(tmp_path):
    (tmp_path / "file").write_bytes(TOKEN)
    report = quiet.measure([tmp_path], "request")
    assert (report["bytes"], report["results"][0]["action"]) == (len(TOKEN), "block")


def test_a_body_that_is_stopped_has_no_speed():
    with pytest.raises(BenchError, match="github-token"):
        speed.measure(repeated(TOKEN + b" "), 1)
