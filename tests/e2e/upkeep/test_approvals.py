"""Requests that wait for a person."""

import base64
import gzip
import hashlib
import json

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from harness.lab import SECRET
from harness.made_up import TOKEN
from harness.tcp import read_exactly
from harness.waiting import wait_until

ASK = {"ask": "POST,DELETE api.test"}


def begin(
    sandbox, target="/x", body=b"", method="POST", headers=(), host="api.test", protocol="h2"
):
    fields = {"content-length": str(len(body)), **dict(headers)}
    call = sandbox.connect(host, protocol).start(method, target, fields, end=not body)
    if body:
        call.send_regardless(body)
    return call


def actions(lab, request):
    return [record["action"] for record in lab.exeat.records("approval", id=request)]


def test_a_request_waits_whole_and_what_is_approved_is_what_is_sent(lab, api, client_protocol):
    origin = lab.origin()
    origin.handler = lambda exchange: exchange.respond(exchange.read_all())
    sandbox = lab.serve_with_key(ASK).register()
    pieces = [b"first piece, ", b"x " * 900_000, b"last piece"]
    call = sandbox.connect(protocol=client_protocol).start("POST", "/orders?force=true")
    call.write(pieces[0] + pieces[1])
    assert sandbox.get("api.test/meanwhile").status == 200
    assert api("GET", "/v1/approvals") == []
    call.send_regardless(pieces[2])

    [held] = api.waiting()
    body = b"".join(pieces)
    assert (held["url"], held["rules"]) == (
        "https://api.test/orders?force=true",
        ["ask: POST,DELETE api.test"],
    )
    assert (held["body_sha256"], held["credential"]) == (hashlib.sha256(body).hexdigest(), "api")
    assert held["preview"]["is_cut"] and held["preview"]["body"].startswith("first piece")
    assert [each["id"] for each in lab.exeat.json("approvals", "list")] == [held["id"]]
    assert origin.targets == ["/meanwhile"]

    lab.exeat.run("approvals", "approve", held["id"])
    assert call.response().body == body
    assert origin.requests[-1].headers.get("x-api-key") == SECRET
    approved = lab.exeat.record("approval", action="approved")
    request = lab.exeat.record("request", id=held["id"])
    assert request["approved_by"] == approved["actor"] and approved["seq"] < request["seq"]
    assert "force=true" not in json.dumps(lab.exeat.records())

    # Once is once.
    again = begin(sandbox, "/orders?force=true", body)
    api.waiting()
    assert "is waiting" in lab.exeat.run("approvals", "approve", held["id"], status=1).stderr
    lab.exeat.run("approvals", "deny", api.waiting()[0]["id"], "--message", "Use staging.")
    refusal = again.response()
    assert refusal.outcome == (403, "not_approved") and b"Use staging." in refusal.body
    assert len(origin.requests) == 2


def test_silence_is_a_no(lab, api):
    origin = lab.origin()
    sandbox = lab.serve("api.test", ASK, approvals={"timeout": "300ms"}).register()
    refusal = begin(sandbox).response()
    assert (
        refusal.outcome == (403, "not_approved") and b"nobody answered within 300ms" in refusal.body
    )
    lab.exeat.record("approval", action="expired")
    unfinished = sandbox.connect(protocol="h2").start("POST", "/stream")
    assert b"its body stalled" in unfinished.response().body
    assert origin.requests == api("GET", "/v1/approvals") == []


def test_the_preview_is_masked_unpacked_and_only_text(lab, api):
    lab.origin()
    profile = {"detectors": {"tokens": "log"}}
    sandbox = lab.serve("api.test", ASK, profile=profile).register()
    text = b"key=" + TOKEN + b"\n\x1b[2Jid          FORGED\n\xe2\x80\xae"
    headers = {"content-encoding": "gzip", "x-vault-token": "in-no-known-shape"}
    begin(sandbox, f"/x?t={TOKEN.decode()}", gzip.compress(text), headers=headers)
    [held] = api.waiting()
    shown = lab.exeat.run("approvals", "show", held["id"]).stdout
    listed = lab.exeat.run("approvals").stdout
    for output in (shown, listed, json.dumps(held)):
        assert TOKEN.decode() not in output and "in-no-known-shape" not in output
    assert "| key=****" in shown and "| \\x1b[2Jid          FORGED" in shown
    assert "\x1b" not in shown and "\u202e" not in shown


def test_approving_for_a_sandbox_frees_its_like_and_lifts_no_other_rule(lab, api):
    lab.origin()
    gateway = lab.serve("api.test", ASK, {"ask": "api.test/prod/**"})
    sandbox, other = gateway.register(), gateway.register()
    first = begin(sandbox, "/1")
    [held] = api.waiting()
    second, prod, others = begin(sandbox, "/2"), begin(sandbox, "/prod/db"), begin(other, "/3")
    assert [len(each["rules"]) for each in api.waiting(4) if each["path"] == "/prod/db"] == [2]

    lab.exeat.run("approvals", "approve", held["id"], "--for-sandbox")
    assert first.response().status == second.response().status == 200
    assert lab.exeat.record("request", path="/1")["approved_by"]
    assert sorted(each["path"] for each in api.waiting(2)) == ["/3", "/prod/db"]
    for each in api.waiting(2):
        api("POST", f"/v1/approvals/{each['id']}/approve")
    assert prod.response().status == others.response().status == 200

    gateway.restart()
    assert begin(sandbox, "/4").response().status == 200
    [standing] = lab.exeat.json("rules", "list")
    lab.exeat.run("rules", "rm", standing["id"])
    begin(sandbox, "/5")
    api.waiting()


@pytest.mark.parametrize(
    "ending", ["client leaves", "revoked", "denied by a reload", "gateway stops"]
)
def test_a_held_request_that_loses_its_footing_is_never_sent(lab, api, ending, client_protocol):
    origin = lab.origin()
    gateway = lab.serve("api.test", ASK, timeouts={"drain": "100ms"})
    sandbox = gateway.register()
    begin(sandbox, body=b"x " * 300_000, protocol=client_protocol)
    [held] = api.waiting()
    {
        "client leaves": sandbox.close,
        "revoked": lambda: lab.exeat.run("sandbox", "revoke", sandbox.id),
        "denied by a reload": lambda: lab.reload("api.test", {"deny": "POST api.test"}),
        "gateway stops": gateway.restart,
    }[ending]()
    api.waiting(0)
    assert api.refusal("POST", f"/v1/approvals/{held['id']}/approve")[0] == 404
    assert actions(lab, held["id"]) == [
        "asked",
        "abandoned" if ending == "client leaves" else "stopped",
    ]
    assert lab.exeat.record("request", id=held["id"])["decision"] == "deny"
    assert origin.connections == 0


def test_a_yes_that_cannot_be_recorded_sends_nothing(lab, api):
    origin = lab.origin()
    gateway = lab.serve("api.test", ASK)
    begin(gateway.register())
    [held] = api.waiting()
    with gateway.log_full():
        lab.exeat.run("approvals", "approve", held["id"], status=1)
    assert origin.connections == 0


def test_held_requests_are_bounded_in_number_size_and_rate(lab, api):
    origin = lab.origin()
    gateway = lab.serve("api.test", ASK, profile={"limits": {"held": 2, "held_body": "2MiB"}})
    sandbox = gateway.register()
    large = b"x " * (1 << 20) + b"!"
    declared = sandbox.connect(protocol="h2").start(
        "POST", "/", {"content-length": str(len(large))}
    )
    streamed = sandbox.connect(protocol="h2").start("POST", "/")
    streamed.send_regardless(large)
    for call in (declared, streamed):
        assert b"limits.held_body" in call.response().body

    begin(sandbox), begin(sandbox)
    api.waiting(2)
    third = begin(sandbox).response()
    assert third.outcome == (429, "rate_limited") and third.headers.get("retry-after")
    begin(gateway.register())
    api.waiting(3)

    lab.reload("api.test", ASK, approvals={"timeout": "1ms"})
    with gateway.register().connect() as client:
        statuses = [client.post("/", b"").status for _ in range(130)]
    assert statuses.count(429) > 0 and set(statuses) == {403, 429}
    assert origin.connections == 0


def test_both_marks_make_each_place_ask_until_it_is_approved_for_the_sandbox(lab, api):
    for host in ("a.test", "b.test", "model.test"):
        lab.origin(host)
    rules = ("a.test", "b.test", {"allow": "model.test", "safe_outlet": True})
    sandbox = lab.serve(*rules, profile={"trifecta": "ask"}).register("--mark", "private,untrusted")
    assert sandbox.get("model.test/").status == 200
    call = begin(sandbox, method="GET", host="a.test")
    [held] = api.waiting()
    assert held["rules"] == [] and "private by --mark" in held["marks"]
    api("POST", f"/v1/approvals/{held['id']}/approve", {"scope": "sandbox"})
    assert call.response().status == sandbox.post("a.test/more", b"x").status == 200

    call = begin(sandbox, host="b.test")
    api("POST", f"/v1/approvals/{api.waiting()[0]['id']}/approve")
    assert call.response().status == 200
    assert sandbox.get("c.test/").outcome == (403, "no_rule")


def test_a_yes_given_before_the_second_mark_is_asked_for_again(lab, api):
    origin = lab.origin()
    lab.origin("web.test")
    rules = ("api.test", ASK, {"allow": "web.test", "marks": ["untrusted"]})
    sandbox = lab.serve(*rules, profile={"trifecta": "ask"}).register("--mark", "private")
    call = begin(sandbox)
    [held] = api.waiting()
    sandbox.get("web.test/")
    api("POST", f"/v1/approvals/{held['id']}/approve")
    assert "untrusted by GET web.test/" in api.waiting()[0]["marks"]
    assert origin.requests == []
    api("POST", f"/v1/approvals/{held['id']}/approve")
    assert call.response().status == 200


def test_an_ask_on_a_body_holds_only_the_calls_that_it_names(lab, api):
    origin = lab.origin()
    sandbox = lab.serve(
        "api.test", {"ask": "api.test/mcp", "mcp": {"tools": ["delete_*"]}}
    ).register()

    def use(tool):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool}}
        return begin(
            sandbox, "/mcp", json.dumps(call).encode(), headers={"content-type": "application/json"}
        )

    assert use("search").response().status == 200
    call = use("delete_repo")
    [held] = api.waiting()
    assert held["acts"] == ["tool delete_repo"] and len(origin.requests) == 1
    lab.exeat.run("allow", "unrelated.test", "--profile", "agent")
    api("POST", f"/v1/approvals/{held['id']}/approve")
    assert call.response().status == 200


def test_a_tunnel_is_opened_only_after_a_yes(lab, api):
    lab.tcp_server("db.test")
    sandbox = lab.serve("tcp://db.test:5432", {"ask": "db.test"}).register()
    with sandbox.dial(sandbox.proxy) as sock:
        sock.sendall(sandbox.socks_opening("db.test:5432") + b"early")
        [held] = api.waiting()
        assert held["preview"]["opens_a_stream"] and held["url"] == "tcp://db.test:5432"
        assert lab.exeat.records("request") == []
        api("POST", f"/v1/approvals/{held['id']}/approve")
        assert read_exactly(sock, 19).endswith(b"early")
        lab.exeat.run("reload")
        sock.sendall(b"later")
        assert read_exactly(sock, 5) == b"later"


def test_a_signed_webhook_announces_it_and_is_tried_again(lab, api):
    lab.origin()
    receiver = lab.origin("hooks.test")
    bodies = []
    receiver.handler = lambda e: (
        bodies.append(e.read_all()),
        e.respond(status=500 if len(bodies) == 1 else 200),
    )
    key = "whsec_" + base64.b64encode(b"a made-up signing key, 32 bytes.").decode()
    webhook = {"url": "https://hooks.test/in", "secret": "hook"}
    sandbox = lab.serve(
        "api.test", ASK, approvals={"webhook": webhook}, secrets={"hook": key}
    ).register()
    begin(sandbox, "/x?private=query", b"private body")
    wait_until(lambda: len(bodies) == 2, "a second try")

    first, second = (dict(request.headers) for request in receiver.requests)
    event = Webhook(key).verify(bodies[1], second)
    assert (event["type"], event["data"]["id"]) == ("approval.requested", api.waiting()[0]["id"])
    assert first["webhook-id"] == second["webhook-id"] and b"private" not in bodies[1]
    with pytest.raises(WebhookVerificationError):
        Webhook(key).verify(bodies[1].replace(b"POST", b"HEAD"), second)
