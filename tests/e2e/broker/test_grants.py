"""Credentials that work only while a grant is open."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from oauth_server import CREDENTIAL, RULE, OAuthServer

from harness.handlers import Held
from harness.lab import API_CREDENTIAL, API_RULE, SECRET
from harness.waiting import PATIENCE

NOT_GRANTED = (403, "not_granted")
CREDENTIALS = {"api": API_CREDENTIAL["api"] | {"grant": "required"}}


@pytest.fixture
def origin(lab):
    origin = lab.origin()
    origin.route("/stream")(Held())
    return origin


@pytest.fixture
def sandbox(lab, origin):
    return lab.serve(API_RULE, credentials=CREDENTIALS, secrets={"api": SECRET}).register()


def grant(lab, sandbox, *options):
    return lab.exeat.json("grant", "api", "--sandbox", sandbox.name, *options)["id"]


def open_stream(sandbox, protocol="h1"):
    call = sandbox.connect(protocol=protocol).begin_get("/stream")
    call.read_until(b"first\n")
    return call


def hold_grant(lab, sandbox):
    """Around a command that ends with its input."""
    command = ["grant", "api", "--sandbox", sandbox.id, "--", "sh", "-c", "echo up; exec cat"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen([*lab.exeat.program, *command], env=lab.exeat.env, **pipes)
    assert process.stdout.readline() == b"up\n"
    return process


def test_a_grant_lasts_as_long_as_its_command_and_covers_one_sandbox(lab, origin, sandbox):
    refused = sandbox.get("api.test/")
    assert refused.outcome == NOT_GRANTED
    assert f"exeat grant api --sandbox {sandbox.name}".encode() in refused.body

    step = [
        "grant",
        "api",
        "--sandbox",
        sandbox.id,
        "--",
        "sh",
        "-c",
        "curl -sS https://api.test/; exit 7",
    ]
    assert lab.exeat.run(*step, env=sandbox.env, status=7).stdout == "ok"
    assert "not_granted" in lab.exeat.run(*step, env=lab.gateway.register().env, status=7).stdout
    assert sandbox.get("api.test/").outcome == NOT_GRANTED
    assert len(origin.requests) == 1

    used = lab.exeat.record("request", decision="allow")["grant"]
    opened, closed = lab.exeat.records("grant", grant=used)
    assert opened["actor"] and (opened["action"], closed["reason"]) == ("opened", "command_ended")
    lab.exeat.run("grant", "api", "--sandbox", sandbox.id, "--", "no-such-program", status=127)
    assert lab.exeat.json("grants", "list") == []


@pytest.mark.parametrize("end", ["exit", "SIGTERM", "SIGKILL", "time", "close"])
def test_when_a_grant_closes_its_streams_end(lab, sandbox, client_protocol, end):
    if end in ("time", "close"):
        opened = grant(lab, sandbox, "--for", "2s" if end == "time" else "1h")
        call = open_stream(sandbox, client_protocol)
        if end == "close":
            lab.exeat.run("grants", "close", opened)
    else:
        process = hold_grant(lab, sandbox)
        call = open_stream(sandbox, client_protocol)
        if end != "exit":
            process.send_signal(signal.Signals[end])
            process.wait(PATIENCE)
        process.communicate(timeout=PATIENCE)
        assert process.returncode == {"exit": 0, "SIGTERM": 143, "SIGKILL": -9}[end]
    assert call.response_or_none() is None
    assert lab.exeat.result_of("/stream")["reason"] == "not_granted"
    assert sandbox.get("api.test/").outcome == NOT_GRANTED


def test_uses_are_counted_over_workers_and_crashes(lab, origin, sandbox):
    grant(lab, sandbox, "--uses", "7")
    assert sandbox.post("api.test/", SECRET.encode()).outcome == (403, "sensitive_data")
    assert [sandbox.get("api.test/").status for _ in range(2)] == [200, 200]
    lab.gateway.kill()
    lab.gateway.start()
    with ThreadPoolExecutor(20) as pool:
        outcomes = list(pool.map(lambda _: sandbox.get("api.test/").outcome, range(20)))
    assert outcomes.count(NOT_GRANTED) == 15 and len(origin.requests) == 7


def test_the_last_use_is_finished_and_an_overlapping_grant_keeps_a_stream(lab, origin, sandbox):
    origin.route("/stream")(held := Held())
    grant(lab, sandbox, "--uses", "1")
    calls = [open_stream(sandbox)]
    assert sandbox.get("api.test/").outcome == NOT_GRANTED
    first = grant(lab, sandbox, "--for", "1h")
    calls.append(open_stream(sandbox))
    grant(lab, sandbox, "--for", "1h")
    lab.exeat.run("grants", "close", first)
    held.release()
    assert all(call.response().body.endswith(b"last\n") for call in calls)


def test_a_commands_grant_does_not_outlive_the_gateway(lab, sandbox):
    process = hold_grant(lab, sandbox)
    lab.gateway.kill()
    lab.gateway.start()
    assert sandbox.get("api.test/").outcome == NOT_GRANTED
    assert b"the grant is closed" in process.communicate(timeout=PATIENCE)[1]


def test_requiring_a_grant_ends_streams_and_ending_a_sandbox_ends_grants(lab, origin):
    sandbox = lab.serve_with_key().register()
    assert "grant: required" in lab.exeat.refusal(
        "grant", "api", "--sandbox", sandbox.id, "--uses", "1"
    )
    call = open_stream(sandbox)
    lab.reload(API_RULE, credentials=CREDENTIALS)
    assert call.response_or_none() is None

    grant(lab, sandbox, "--for", "1h")
    lab.exeat.run("sandbox", "revoke", sandbox.id)
    assert lab.exeat.json("grants", "list") == []


def test_nothing_is_minted_without_a_grant_or_spent_without_a_token(lab):
    server = OAuthServer(lab)
    credentials = {"crm": CREDENTIAL | {"grant": "required"}}
    sandbox = lab.serve(RULE, credentials=credentials, secrets={"crm": "a-wrong-secret"}).register()
    assert sandbox.get("api.test/").outcome == NOT_GRANTED and not server.forms
    lab.exeat.run("grant", "crm", "--sandbox", sandbox.id, "--uses", "1")
    assert sandbox.get("api.test/").status == 502
    lab.exeat.set_secret("crm", SECRET)
    assert [sandbox.get("api.test/").status for _ in range(2)] == [200, 403]


def test_a_grant_with_no_end_or_no_meaning_is_refused(lab, sandbox):
    for options in ([], ["--"], ["--for", "1h", "--"], ["--for", "soon"], ["true"]):
        lab.exeat.run("grant", "api", "--sandbox", sandbox.id, *options, status=2)
    for options in (["--uses", "0"], ["--uses", "-1"], ["--for", "0"]):
        assert "never be open" in lab.exeat.refusal(
            "grant", "api", "--sandbox", sandbox.id, *options
        )
    assert "name one of: api" in lab.exeat.refusal(
        "grant", "apy", "--sandbox", sandbox.id, "--uses", "1"
    )
    lab.exeat.run("grant", "api", "--sandbox", "nobody", "--", "true", status=125)
