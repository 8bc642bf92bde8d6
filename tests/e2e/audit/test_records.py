"""What the log holds, proving that it is whole, and searching it."""

import hashlib
import itertools
import json
import subprocess
from datetime import datetime

import pytest

from harness.handlers import Held
from harness.program import BINARY
from harness.waiting import wait_until


def assert_chained(exeat):
    """Checks the chain without exeat's help, then with it."""
    for before, after in itertools.pairwise(exeat.audit_lines()):
        record, previous = json.loads(after), json.loads(before)
        assert record["prev"] == hashlib.sha256(before).hexdigest()
        assert (record["seq"], record["gateway"]) == (previous["seq"] + 1, previous["gateway"])
    exeat.run("audit", "verify")


def test_an_allowed_request_has_two_records(lab):
    lab.origin()
    sandbox = lab.serve_with_key().register()
    sandbox.post("api.test/v1/messages?user=hunter2", b"hello")

    result = lab.exeat.result_of("/v1/messages")
    request = lab.exeat.record("request")
    assert (
        request.items()
        >= {
            "v": 1,
            "sandbox": sandbox.id,
            "profile": "agent",
            "user": None,
            "method": "POST",
            "scheme": "https",
            "host": "api.test",
            "port": 443,
            "decision": "allow",
            "reason": None,
            "credential": "api",
            "secret_version": 1,
            "config": hashlib.sha256(lab.exeat.config.read_bytes()).hexdigest()[:12],
        }.items()
    )
    assert "api.test" in request["rule"] and datetime.fromisoformat(request["time"]).tzinfo
    assert (
        result.items()
        >= {
            "status": 200,
            "bytes_sent": 5,
            "bytes_received": 2,
            "findings": [],
            "inspected": True,
            "end": "complete",
        }.items()
    )
    assert result["duration_ms"] >= 0
    assert b"hunter2" not in b"".join(lab.exeat.audit_lines())


def test_the_chain_continues_across_restarts_and_crashes(lab):
    lab.origin()
    gateway = lab.serve("api.test")
    sandbox = gateway.register()
    for end in (gateway.stop, gateway.kill, gateway.stop):
        sandbox.get("api.test/")
        end()
        lab.exeat.set_secret("offline", "set with no gateway running")
        assert_chained(lab.exeat)
        gateway.start()
    actions = [record["action"] for record in lab.exeat.records("gateway")]
    assert actions[-6:] == ["started", "stopped", "started", "started", "stopped", "started"]


def test_a_record_torn_by_a_crash_does_not_stop_the_next_start(lab):
    gateway = lab.serve()
    gateway.kill()
    with lab.exeat.audit_files()[-1].open("ab") as file:
        file.write(b'{"v":1,"gateway":"')
    gateway.start()
    gateway.register().get("api.test/after")
    lab.exeat.run("audit", "verify")
    assert "/after" in lab.exeat.run("log").stdout


@pytest.mark.parametrize(
    "tamper",
    [
        lambda lines: [line.replace(b"/first", b"/other") for line in lines],
        lambda lines: [line for line in lines if b"/first" not in line],
        lambda lines: [*lines[:2], lines[3], lines[2], *lines[4:]],
        lambda lines: [*lines[:3], *lines[2:]],
        lambda lines: [*lines[:2], b"not a record\n", *lines[2:]],
        lambda lines: lines[1:],
        lambda lines: lines[:-2],
    ],
    ids=["edited", "removed", "swapped", "repeated", "inserted", "beheaded", "truncated"],
)
def test_verify_finds_tampering(lab, tamper):
    sandbox = lab.serve().register()
    sandbox.get("api.test/first")
    sandbox.get("api.test/second")
    lab.gateway.stop()

    (file,) = lab.exeat.audit_files()
    file.write_bytes(b"".join(tamper(file.read_bytes().splitlines(keepends=True))))
    done = lab.exeat.run("audit", "verify", status=1)
    assert "audit" in done.stdout + done.stderr


def test_log_filters(lab):
    lab.origin()
    gateway = lab.serve("api.test")
    first, second = gateway.register("--name", "first"), gateway.register()
    first.get("api.test/1")
    first.get("other.test/2")
    second.get("api.test/3")
    second.get("other.test/4")
    lab.exeat.record("request", path="/4")

    def paths(*filters):
        records = map(json.loads, lab.exeat.run("log", "--json", *filters).stdout.splitlines())
        return "".join(record["path"] for record in records if record["type"] == "request")

    assert paths() == paths("--since", "1h") == "/1/2/3/4"
    assert paths("--sandbox", "first") == paths("--sandbox", first.id) == "/1/2"
    assert paths("--host", "API.test") == "/1/3"
    assert paths("--decision", "deny") == "/2/4"
    assert paths("--sandbox", second.id, "--decision", "allow") == "/3"
    assert paths("--since", "2999-01-01") == ""
    text = lab.exeat.run("log", "--decision", "deny").stdout
    assert "other.test/2" in text and "no_rule" in text and "api.test/1" not in text


def test_log_follow(lab):
    sandbox = lab.serve().register()
    output = lab.folder / "followed"
    with output.open("w") as file:
        command = [BINARY, "log", "--follow"]
        follower = subprocess.Popen(command, env=lab.exeat.env, stdout=file, stderr=file)
    try:
        for path in ("/one", "/two"):
            sandbox.get(f"api.test{path}")
            wait_until(lambda path=path: path in output.read_text(), f"{path} to be printed")
            lab.gateway.restart()
    finally:
        follower.terminate()
        follower.wait()
        lab.exeat.output.append(output.read_text())


def test_a_sandbox_cannot_write_on_the_operators_terminal(lab):
    sandbox = lab.serve().register()
    for protocol, path in itertools.product(
        ["h1", "h2"], ["/\x9b2J", "/\u202e", "/%1b[2J", '/"\\']
    ):
        with sandbox.connect(protocol=protocol) as client:
            client.begin_get(path.encode().decode("latin-1")).response_or_none()
    lab.gateway.stop()
    assert len(lab.exeat.records("request")) >= 2
    assert all(line.isprintable() for line in lab.exeat.run("log").stdout.split("\n"))
    assert_chained(lab.exeat)


@pytest.mark.parametrize("room", [0, 50], ids=["no_room", "room_for_part_of_a_record"])
def test_a_full_log_stops_traffic_until_there_is_room(lab, client_protocol, room):
    origin = lab.origin()
    gateway = lab.serve("api.test")
    client = gateway.register().connect(protocol=client_protocol)
    client.get("/before")
    lab.exeat.result_of("/before")

    with gateway.log_full(room):
        for _ in range(3):
            assert client.get("/during").outcome == (503, "audit_unavailable")
        gateway.wait_for_line("audit log")
    wait_until(lambda: client.get("/after").status == 200, "traffic to resume")

    assert origin.targets == ["/before", "/after"]
    assert_chained(lab.exeat)


def test_a_full_log_ends_open_streams_too(lab):
    held = lab.origin().route("/held")(Held())
    gateway = lab.serve("api.test")
    sandbox = gateway.register()
    # One on each worker, though only one worker will meet the fault.
    calls = [sandbox.connect().begin_get("/held") for _ in range(2)]
    for call in calls:
        call.read_until(b"first\n")

    with gateway.log_full():
        assert sandbox.get("api.test/").outcome == (503, "audit_unavailable")
        assert [call.response_or_none() for call in calls] == [None, None]
    held.release()


def test_a_flood_of_denials_is_summed_up(lab):
    gateway = lab.serve()
    sandbox = gateway.register()
    report = sandbox.run(
        *("h2load", "--requests=20000", "--max-concurrent-streams=50", "https://api.test/"),
        "--connect-to={}:{}".format(*gateway.transparent),
    ).stdout
    assert "20000 4xx" in report
    gateway.stop()

    written = len(lab.exeat.records("request"))
    counted = sum(record["count"] for record in lab.exeat.records("denials"))
    assert counted > 0 and written + counted == 20000
