"""Sinks: at least once, in order, and never in the way."""

import contextlib
import functools
import json
import select
import socket
import ssl
import subprocess
import threading
from datetime import datetime

import jsonschema
import pytest
from ocsf_json_schema import OcsfJsonSchemaEmbedded, get_ocsf_schema

from harness import pki
from harness.api import Api
from harness.forgery import joined
from harness.lab import ORIGIN_CA
from harness.program import BINARY
from harness.receivers import OtlpReceiver, Rsyslog, attributes_of, without_repeats
from harness.waiting import PATIENCE, wait_until

OTLP = {"type": "otlp", "url": "https://otel.test"}
SMALL = {"segment_size": "4KiB", "compress_after": "0s"}


def sink(exeat):
    return exeat.json("audit", "status")["sinks"][0]


def wait_for_trouble(exeat, words):
    wait_until(lambda: words in (sink(exeat)["trouble"] or ""), f"the sink to say {words!r}")


def test_otlp(lab):
    receiver, token = OtlpReceiver(lab), "made-up-collector-token"
    settings = OTLP | {"auth": {"secret": "otel"}, "headers": {"X-Scope-OrgID": "audit"}}
    gateway = lab.serve(audit={"sinks": {"siem": settings}}, secrets={"otel": token})
    sandbox = gateway.register("--user", "änn")
    sandbox.get("evil.test/")
    gateway.restart()
    gateway.stop()

    assert receiver.bodies() == lab.exeat.audit_lines()
    denial = lab.exeat.record("request")
    record = receiver.records[denial["seq"] - 1]
    assert (record.event_name, record.severity_text, record.severity_number) == (
        "exeat.request",
        "WARN",
        13,
    )
    assert record.time_unix_nano // 10**6 == round(
        datetime.fromisoformat(denial["time"]).timestamp() * 1000
    )
    wanted = {
        "exeat.seq": denial["seq"],
        "exeat.sandbox": sandbox.id,
        "user.name": "änn",
        "server.address": "evil.test",
    }
    assert attributes_of(record).items() >= wanted.items()
    assert receiver.resource["service.instance.id"] == denial["gateway"]
    headers = receiver.origin.requests[0].headers
    assert (headers.get("authorization"), headers.get("x-scope-orgid")) == (
        f"Bearer {token}",
        "audit",
    )


def test_a_sink_that_is_down_loses_nothing_even_to_crashes_and_expiry(lab, fill_segments):
    receiver, exeat = OtlpReceiver(lab), lab.exeat
    receiver.status = 503
    gateway = lab.serve(audit=SMALL | {"retention": "100ms", "sinks": {"siem": OTLP}})
    fill_segments(gateway.register(), 2)
    gateway.kill()
    gateway.start()
    wait_for_trouble(exeat, "otel.test answered 503")
    metrics = Api(exeat)("GET", "/metrics").decode()
    assert 'exeat_audit_sink_failures_total{sink="siem"} 0' not in metrics
    assert int(metrics.partition('exeat_audit_sink_behind_records{sink="siem"}')[2].split()[0]) > 16
    assert exeat.json("audit", "verify")["first_seq"] == 1
    waiting = exeat.audit_lines()

    # It also takes only a few records at a time.
    receiver.limit, receiver.status = 4000, 200
    wait_until(lambda: exeat.json("audit", "verify")["first_seq"] > 1, "expiry, once shipped")
    gateway.stop()
    shipped = without_repeats(receiver.bodies())
    assert shipped[: len(waiting)] == waiting and shipped[-1] == exeat.audit_lines()[-1]


def test_a_sink_that_hangs_holds_up_no_traffic_no_other_sink_and_no_reload(lab):
    lab.origin()
    stuck, released = lab.origin("stuck.test"), threading.Event()
    stuck.handler = lambda exchange: released.wait(PATIENCE)
    receiver = OtlpReceiver(lab)
    sinks = {"stuck": OTLP | {"url": "https://stuck.test", "timeout": "1h"}, "siem": OTLP}
    sandbox = lab.serve("api.test", audit={"sync": "always", "sinks": sinks}).register()
    stuck.wait_for("/v1/logs")
    assert sandbox.get("api.test/meanwhile").status == 200
    wait_until(lambda: b"/meanwhile" in b"".join(receiver.bodies()), "the other sink")
    lab.reload("api.test", audit={"sinks": {"siem": OTLP}})
    assert len(stuck.requests) == 1
    released.set()


def test_what_a_receiver_refuses_for_good_is_counted(lab):
    OtlpReceiver(lab).rejects = 1
    lab.serve(audit={"sinks": {"siem": OTLP}}).wait_for_line("siem has refused 1 of records 1 to")
    wait_until(lambda: sink(lab.exeat)["rejected"], "the count")


def test_a_position_past_a_restored_log_is_not_believed(lab):
    receiver, exeat = OtlpReceiver(lab), lab.exeat
    lab.serve(audit={"sinks": {"siem": OTLP}}).stop()
    position = exeat.home / "audit/sinks/siem.json"
    for saved in (json.dumps(json.loads(position.read_text()) | {"seq": 999}), "damaged"):
        position.write_text(saved)
        receiver.records.clear()
        lab.gateway.start()
        lab.gateway.stop()
        assert receiver.bodies() == exeat.audit_lines()


def syslog_sink(scheme):
    certificate = {"certificate": "client"} if scheme == "tls" else {}
    return {
        "sinks": {
            "logs": {
                "type": "syslog",
                "address": f"{scheme}://logs.test",
                "every": "100ms",
                **certificate,
            }
        }
    }


def client_secret(issuer=ORIGIN_CA):
    client = pki.leaf("gateway.test", issuer)
    return {"client": client.key_pem + client.certificate_pem}


@pytest.mark.parametrize("scheme", ["tcp", "tls"])
def test_rsyslog_gets_every_record_across_its_own_restart(lab, scheme):
    identity = pki.leaf("logs.test", ORIGIN_CA) if scheme == "tls" else None
    with contextlib.closing(Rsyslog(lab, identity)) as rsyslog:
        rsyslog.start()
        gateway = lab.serve(audit=syslog_sink(scheme), secrets=client_secret())
        client = gateway.register().connect()
        for number in range(900):
            client.get(f"/{number}/{'x' * 1500}")
        wait_until(lambda: len(rsyslog.messages()) > 900, "the first records")
        assert sink(lab.exeat)["failures"] == 0
        rsyslog.close()
        client.get("/while-down")
        wait_for_trouble(lab.exeat, "cannot connect")
        rsyslog.start()
        gateway.stop()

    messages = rsyslog.messages()
    assert without_repeats([text.encode() for *_, text in messages]) == lab.exeat.audit_lines()
    denial = lab.exeat.record("request", path="/while-down")
    assert ["1", "13", "warning", denial["time"], "exeat", "request"] in [m[:6] for m in messages]


@pytest.mark.parametrize("stranger_is", ["receiver", "gateway"])
def test_syslog_over_tls_delivers_nothing_to_or_from_a_stranger(lab, stranger_is):
    other = pki.authority("Another")
    identity = pki.leaf("logs.test", other if stranger_is == "receiver" else ORIGIN_CA)
    with contextlib.closing(Rsyslog(lab, identity)) as rsyslog:
        rsyslog.start()
        lab.serve(audit=syslog_sink("tls"), secrets=client_secret(other))
        wait_until(lambda: sink(lab.exeat)["failures"] > 1, "failures")
        assert sink(lab.exeat)["position"] == 0 and rsyslog.messages() == []
        assert ("ca_files" in sink(lab.exeat)["trouble"]) == (stranger_is == "receiver")


def test_a_syslog_receiver_that_closes_with_bytes_unread_gets_them_again(lab):
    def read_a_little(sock: socket.socket):
        sock.recv(10)
        sock.close()

    lab.tcp_server("logs.test", read_a_little)
    lab.serve(audit=syslog_sink("tcp"))
    wait_until(lambda: sink(lab.exeat)["failures"] > 1, "failures")
    assert sink(lab.exeat)["position"] == 0


def test_a_goodbye_in_tls_is_no_receipt(lab):
    identity = pki.leaf("logs.test", ORIGIN_CA)
    (pem := lab.folder / "logs.pem").write_text(identity.key_pem + identity.certificate_pem)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)

    def leave_it_unread(sock: socket.socket):
        incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        session = context.wrap_bio(incoming, outgoing, server_side=True)
        while not session.version():
            incoming.write(sock.recv(1))
            with contextlib.suppress(ssl.SSLWantReadError):
                session.do_handshake()
            sock.sendall(outgoing.read())
        sent_all = select.poll()
        sent_all.register(sock, select.POLLRDHUP)
        sent_all.poll(PATIENCE * 1000)
        with contextlib.suppress(ssl.SSLWantReadError):
            session.unwrap()
        sock.sendall(outgoing.read())
        sock.close()

    lab.tcp_server("logs.test", leave_it_unread)
    lab.serve(audit=syslog_sink("tls"), secrets=client_secret())
    wait_until(lambda: sink(lab.exeat)["failures"] > 1, "failures")
    assert sink(lab.exeat)["position"] == 0


def test_records_that_take_the_place_of_cut_ones_are_shipped(lab):
    exeat = lab.exeat
    with contextlib.closing(Rsyslog(lab, None)) as rsyslog:
        rsyslog.start()
        lab.serve(audit=syslog_sink("tcp")).stop()
        kept = exeat.audit_lines()[:-2]
        exeat.audit_files()[0].write_bytes(joined(kept))
        (exeat.home / "audit/head.json").unlink()
        exeat.run("audit", "status")
        lab.gateway.start()
        lab.gateway.stop()
    assert {text.encode() for *_, text in rsyslog.messages()} > set(exeat.audit_lines())


@functools.cache
def ocsf_validator(class_uid, profiles):
    schemas = OcsfJsonSchemaEmbedded(get_ocsf_schema(version="1.8.0"))
    name = schemas.lookup_class_name_from_uid(class_uid=class_uid)
    return jsonschema.Draft202012Validator(schemas.get_class_schema(name, list(profiles)))


def test_standard_output_has_ocsf_events_that_fit_the_published_schema(lab):
    lab.origin(), lab.tcp_server()
    gateway = lab.serve_with_key(
        "tcp://db.test:5432",
        profile={"capture": True, "sandbox": {"isolation": "process"}},
        audit={"sinks": {"out": {"type": "stdout", "format": "ocsf"}}},
    )
    sandbox = gateway.register("--user", "änn", "--label", "team=red")
    for method, url in (("PATCH", "api.test/x"), ("PURGE", "api.test/x"), ("GET", "a_b.test/")):
        sandbox.request(method, url)
    sandbox.tunnel("db.test:5432").close()
    sandbox.dial(gateway.transparent).sendall(b"\x16\x03\x01\x00\x02zz")
    lab.exeat.record("connection")
    lab.exeat.run("run", "--profile", "agent", "--", "true")
    lab.exeat.run("audit", "hold", "case")
    gateway.stop()

    lines = [line for line in gateway.stderr.splitlines() if line.startswith("{")]
    assert lines == lab.exeat.run("audit", "export", "--format", "ocsf").stdout.splitlines()
    events = list(map(json.loads, lines))
    assert [event["raw_data"].encode() for event in events] == lab.exeat.audit_lines()
    for event in events:
        ocsf_validator(event["class_uid"], tuple(event["metadata"]["profiles"])).validate(event)
    assert {event["class_uid"] for event in events} == {1007, 4001, 4002, 6003}
    patch, purge, denied = (event for event in events if event["class_uid"] == 4002)
    assert (patch["type_uid"], purge["type_uid"], denied["action"]) == (400209, 400299, "Denied")
    assert (patch["actor"]["user"]["name"], patch["unmapped"]["credential"]) == ("änn", "api")
    assert not ocsf_validator(4002, ("host", "security_control")).is_valid(patch | {"time": "now"})


def test_an_output_that_nobody_reads_stops_neither_traffic_nor_the_end(lab):
    lab.serve(audit={"sinks": {"out": {"type": "stdout"}}})
    sandbox = lab.gateway.register()
    lab.gateway.stop()
    exeat = lab.exeat
    with subprocess.Popen(
        [BINARY, "serve"], env=exeat.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as serve:
        try:
            while b"ready" not in serve.stderr.readline():
                assert serve.poll() is None
            client = sandbox.connect()
            assert {client.get(f"/{'x' * 1000}").status for _ in range(200)} == {403}
        finally:
            serve.terminate()
            assert serve.wait(PATIENCE) == 0
    assert sink(exeat)["behind"] > 100


def test_a_command_takes_each_sealed_segment_and_the_archive_verifies(lab, fill_segments):
    (worm := lab.folder / "worm").mkdir()
    script = f'test -e {worm}/open && test "$TOKEN" = made-up-bucket-token'
    script += ' && cmp - "$EXEAT_SEGMENT"'
    script += f' && cp "$EXEAT_SEGMENT" {worm}/"$EXEAT_SEGMENT_NAME" && echo done'
    archive = {"type": "archive", "command": script, "env": {"TOKEN": "bucket"}}
    settings = {"segment_size": "4KiB", "retention": "100ms", "sinks": {"worm": archive}}
    gateway = lab.serve(audit=settings, secrets={"bucket": "made-up-bucket-token"})
    fill_segments(gateway.register(), 2)
    wait_for_trouble(lab.exeat, "exited with status 1")
    assert lab.exeat.json("audit", "verify")["first_seq"] == 1
    sealed = int(lab.exeat.audit_files()[-1].name[:20]) - 1

    (worm / "open").touch()
    wait_until(lambda: lab.exeat.json("audit", "verify")["first_seq"] > sealed, "expiry")
    gateway.stop()
    verdict = lab.exeat.json(
        "audit", "verify", str(worm), "--key", str(lab.exeat.home / "audit.pub")
    )
    assert verdict["first_seq"] == 1 and verdict["signed_seq"] == verdict["last_seq"] >= sealed
    assert not list(worm.glob("*.jsonl"))
