"""Segments: sealed, compressed, expired and held."""

import json
import subprocess

import pytest

from harness.program import BINARY, segment_text
from harness.waiting import wait_until

SMALL = {"segment_size": "4KiB", "compress_after": "0s"}


def packed(exeat):
    return [path for path in exeat.audit_files() if path.suffix == ".zst"]


def test_sealed_segments_are_compressed_and_read_as_before(lab, fill_segments, stranger):
    exeat = lab.exeat
    sandbox = lab.serve(audit=SMALL).register()
    with (followed := lab.folder / "followed").open("wb") as file:
        follower = subprocess.Popen([BINARY, "log", "-f", "--json"], env=exeat.env, stdout=file)
    try:
        fill_segments(sandbox, 3)
        wait_until(lambda: len(packed(exeat)) >= 3, "three to be compressed")
        lab.gateway.restart()
        lab.gateway.stop()
        wait_until(lambda: followed.read_bytes().splitlines() == exeat.audit_lines(), "all lines")
    finally:
        follower.terminate()
        follower.wait()

    assert exeat.run("log", "--json").stdout.encode().splitlines() == exeat.audit_lines()
    assert exeat.json("audit", "verify")["segments"] == len(exeat.audit_files())
    assert stranger()[0] == 0
    for path in packed(exeat):
        plain = subprocess.run(["zstdcat", path], capture_output=True, check=True).stdout
        assert plain == segment_text(path) and path.stat().st_size < len(plain) / 2
        assert json.loads(plain.splitlines()[-1])["occasion"] == "sealed"
        exeat.run("audit", "verify", path, "--key", exeat.home / "audit.pub")


def test_tampering_inside_a_compressed_segment_is_found(lab, fill_segments):
    exeat = lab.exeat
    fill_segments(lab.serve(audit=SMALL).register())
    (path, *_) = wait_until(lambda: packed(exeat), "one to be compressed")
    lab.gateway.stop()
    whole, seq = path.read_bytes(), exeat.record("request", path="/fill/0")["seq"]

    def repacked(text):
        return subprocess.run(["zstd", "-c"], input=text, capture_output=True, check=True).stdout

    text = segment_text(path)
    path.write_bytes(repacked(text))
    exeat.run("audit", "verify")
    path.write_bytes(repacked(text.replace(b"/fill/0", b"/fill/x")))
    assert f"record {seq} was changed" in exeat.refusal("audit", "verify")
    for damaged in (
        whole[:-200],
        whole[:99] + bytes([whole[99] ^ 1]) + whole[100:],
        whole + repacked(b"more\n"),
        repacked(b"more\n") + whole,
    ):
        path.write_bytes(damaged)
        assert path.name in exeat.refusal("audit", "verify")


def test_a_segment_is_sealed_by_its_age_too(lab):
    lab.serve(audit={"segment_age": "1s"})
    wait_until(lambda: len(lab.exeat.audit_files()) == 2, "a second segment")
    assert not packed(lab.exeat)


def test_what_is_left_after_expiry_verifies_and_a_removal_does_not(lab, fill_segments, stranger):
    exeat = lab.exeat
    sandbox = lab.serve(audit=SMALL).register()
    fill_segments(sandbox, 2, "/old")
    newest = exeat.audit_files()[-1]
    lab.reload(audit=SMALL | {"retention": "100ms"})
    wait_until(lambda: exeat.audit_files()[0].name >= newest.name, "the old segments to go")
    lab.reload(audit=SMALL)
    fill_segments(sandbox, 2, "/new")
    lab.gateway.stop()

    verdict = exeat.json("audit", "verify")
    assert verdict["first_seq"] == exeat.record("log", action="expired")["last_seq"] + 1
    assert verdict["records"] == len(exeat.audit_lines()) and stranger()[0] == 0
    assert "/old/0" not in (found := exeat.run("log").stdout) and "/new/0" in found
    assert "whole period" in exeat.run("audit", "export", "--since", "last week").stderr
    assert min(exeat.home.glob("audit/index/*")).name[:20] == exeat.audit_files()[0].name[:20]

    exeat.audit_files()[0].unlink()
    assert "missing" in exeat.refusal("audit", "verify")
    assert stranger()[0] == 1


@pytest.mark.sqlite
def test_a_legal_hold_stops_expiry_until_the_last_is_lifted(lab, fill_segments):
    exeat = lab.exeat
    lab.configure(audit=SMALL | {"retention": "100ms"})
    exeat.run("init")
    exeat.run("audit", "hold", "case 14", "--reason", "subpoena")
    lab.gateway.start()
    exeat.run("audit", "hold", "second")
    assert "already" in exeat.refusal("audit", "hold", "second")
    assert "audit status" in exeat.refusal("audit", "release", "third")
    assert "subpoena" in exeat.run("audit", "status").stdout
    exeat.run("audit", "release", "case 14")
    fill_segments(lab.gateway.register(), 3)
    # Expiry comes first in each round of upkeep.
    wait_until(lambda: len(packed(exeat)) >= 3, "upkeep")
    assert exeat.json("audit", "verify")["first_seq"] == 1
    assert [r["action"] for r in exeat.records("hold")] == ["placed", "placed", "released"]

    holds = exeat.home / "audit/holds.json"
    saved = holds.read_bytes()
    holds.write_bytes(saved[:-5])
    lab.gateway.wait_for_line("holds.json is damaged")
    assert exeat.json("audit", "verify")["first_seq"] == 1
    holds.write_bytes(saved)
    exeat.run("audit", "release", "second")
    wait_until(lambda: exeat.json("audit", "verify")["first_seq"] > 1, "expiry")


def test_with_sync_always_traffic_flows_and_nothing_is_left_unsynced(lab, client_protocol):
    seen = {}

    @lab.origin().route("/durable")
    def durable(exchange):
        seen["synced"] = lab.exeat.json("audit", "status")["synced_seq"]
        seen["seq"] = lab.exeat.records("request")[-1]["seq"]
        exchange.respond(exchange.read_all())

    client = (
        lab.serve("api.test", audit={"sync": "always"}).register().connect(protocol=client_protocol)
    )
    for size in (1, 10, 100, 3 << 20, 5):
        assert client.post("/durable", b"x" * size).body == b"x" * size
        assert seen["synced"] >= seen["seq"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"retention": 90}, "90d"),
        ({"retention": 1.5}, "90d"),
        ({"retention": "1.5m"}, "months in days"),
        ({"retention": "30d", "bodies": {"retention": "forever"}}, "cannot outlive"),
        ({"retention": "6m"}, "months in days"),
        ({"retention": "0d"}, "forever"),
        ({"retension": "1y"}, "retention"),
        ({"segment_size": "1KiB"}, "4KiB to 1GiB"),
        ({"sync": True}, "always"),
        ({"bodies": {"limit": "1GiB"}}, "16MiB"),
        ({"sinks": {"a": {"url": "https://a.test"}}}, "type"),
        ({"sinks": {"../a": {"type": "stdout"}}}, "name"),
        ({"sinks": {"a": {"type": "syslog", "address": "udp://a.test"}}}, "tls://"),
        (
            {"sinks": {"a": {"type": "otlp", "url": "http://a.test", "auth": {"secret": "s"}}}},
            "TLS",
        ),
        (
            {"sinks": {"a": {"type": "otlp", "url": "http://a.test", "headers": {"Host": "b"}}}},
            "Host",
        ),
        ({"sinks": {"a": {"type": "witness"}}}, "command"),
        ({"sinks": {"a": {"type": "stdout"}, "b": {"type": "stdout"}}}, "keep one"),
    ],
)
def test_a_doubtful_setting_is_refused(lab, settings, words):
    lab.configure(audit=settings)
    assert words in lab.exeat.refusal("check")


def test_years_are_never_short(lab):
    lab.configure(audit={"retention": "7 years"})
    lab.exeat.run("init")
    assert lab.exeat.json("audit", "status")["retention"] == "2557d"
    lab.configure(audit={"retention": "1.5y"})
    shown = lab.exeat.run("audit", "status").stdout
    assert "retention: 548d" in shown and f"up to record {len(lab.exeat.audit_lines())}" in shown
