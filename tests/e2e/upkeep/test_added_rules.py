"""`exeat allow`, rules that expire, and what a sandbox can learn of its rules."""

import datetime
import re

import pytest

from harness.handlers import Held
from harness.lab import API_CREDENTIAL, SECRET
from harness.made_up import TOKEN
from harness.waiting import wait_until


def denied(sandbox, url, method="GET"):
    """The id, as the denial's own advice has it."""
    message = sandbox.request(method, url).json()["error"]["message"]
    return re.search(r"exeat allow --from (\w{26})$", message)[1]


def own_page(sandbox):
    return sandbox.connect("exeat.internal", way="plain_proxy").get("/").json()


def test_a_denial_becomes_a_narrow_rule_that_is_live_at_once_and_lasts(lab):
    lab.origin("docs.test")
    gateway = lab.serve()
    first, second = gateway.register(), gateway.register()
    config = lab.exeat.config.read_bytes()

    request = denied(first, "docs.test/page?x=1")
    rule = lab.exeat.json("allow", "--from", request.lower())
    assert (rule["rule"], rule["profile"], rule["expires"]) == ("GET docs.test/page", "agent", None)
    assert first.get("docs.test/page").status == second.get("docs.test/page").status == 200
    assert first.get("docs.test/other").status == first.post("docs.test/page", b"x").status == 403
    assert lab.exeat.config.read_bytes() == config
    assert lab.exeat.record("rule", action="added")["request"] == request

    lab.reload()
    gateway.stop()
    assert (
        rule["id"] in lab.exeat.run("explain", "--profile", "agent", "GET", "docs.test/page").stdout
    )
    gateway.start()
    assert first.get("docs.test/page").status == 200
    lab.exeat.run("rules", "rm", rule["id"])
    assert first.get("docs.test/page").status == 403
    assert lab.exeat.json("rules", "list") == []


def test_a_rule_for_one_sandbox_helps_no_other(lab):
    lab.origin("docs.test")
    gateway = lab.serve()
    first, second = gateway.register(), gateway.register()
    lab.exeat.run("allow", "--from", denied(first, "docs.test/"), "--sandbox", first.name)
    assert (first.get("docs.test/").status, second.get("docs.test/").status) == (200, 403)
    assert gateway.register().get("docs.test/").status == 403


@pytest.mark.parametrize("kind", ["added", "in the config"])
def test_a_rule_that_expires_ends_its_open_streams(lab, kind):
    lab.origin("docs.test").handler = Held()
    sandbox = lab.serve().register()
    client = sandbox.connect("docs.test")
    if kind == "added":
        lab.exeat.run("allow", "docs.test", "--profile", "agent", "--ttl", "3s")
    else:
        soon = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=4)
        lab.reload({"allow": "docs.test", "expires": soon.isoformat(timespec="seconds")})
    client.begin_get("/stream").read_until(b"first\n")
    assert lab.exeat.result_of("/stream")["reason"] == "revoked"
    assert sandbox.get("docs.test/").outcome == (403, "no_rule")
    if kind == "added":
        lab.exeat.record("rule", action="expired")
    else:
        assert "expired at" in lab.exeat.run("check").stdout


def test_a_star_that_an_agent_puts_in_a_path_is_no_wildcard(lab):
    lab.origin("docs.test")
    sandbox = lab.serve().register()
    assert (
        lab.exeat.json("allow", "--from", denied(sandbox, "docs.test/**"))["rule"]
        == "GET docs.test/%2A%2A"
    )
    assert (sandbox.get("docs.test/**").status, sandbox.get("docs.test/a").status) == (200, 403)


def test_a_credential_goes_only_when_it_is_asked_for_and_only_to_its_hosts(lab):
    origin = lab.origin("api.test")
    rule = {"allow": "api.test/v1", "credential": "api"}
    sandbox = lab.serve(rule, credentials=API_CREDENTIAL, secrets={"api": SECRET}).register()
    request = denied(sandbox, "api.test/v2")
    assert "add --credential api" in lab.exeat.run("allow", "--from", request).stderr
    sandbox.get("api.test/v2")
    lab.exeat.run("allow", "--from", request, "--credential", "api", "--mark", "private")
    sandbox.get("api.test/v2")
    assert [each.headers.get("x-api-key") for each in origin.requests] == [None, SECRET]
    assert own_page(sandbox)["marks"] == ["private"]
    assert len(lab.exeat.json("rules", "list")) == 1
    assert "outside the hosts" in lab.exeat.refusal("allow", "evil.test", "--credential", "api")


def test_what_no_rule_would_help_is_refused_with_the_cause(lab):
    lab.origin("a.test")
    sandbox = lab.serve("a.test", {"deny": "b.test"}).register()
    sandbox.get("a.test/fine")
    ids = {
        "was allowed": lab.exeat.record("request", path="/fine")["id"],
        "denied by the rule `b.test`": sandbox.get("b.test/").headers.get("exeat-request-id"),
        "masked or cut": denied(sandbox, f"c.test/{TOKEN.decode()}"),
        "the log has no request": "01ARZ3NDEKTSV4RRFFQ69G5FAV",
        "is not a request's id": "latest",
    }
    for cause, request in ids.items():
        assert cause in lab.exeat.run("allow", "--from", request, status=1).stderr
    assert "beats it" in lab.exeat.run("allow", "b.test", "--profile", "agent").stderr
    assert sandbox.get("b.test/").outcome == (403, "denied_by_rule")


def test_a_rule_that_cannot_be_recorded_is_not_added(lab):
    gateway = lab.serve()
    with gateway.log_full():
        lab.exeat.run("allow", "a.test", status=1)
    assert lab.exeat.json("rules", "list") == []


def test_rules_are_added_with_no_gateway_running(lab):
    lab.origin("docs.test")
    gateway = lab.serve()
    sandbox = gateway.register()
    request = denied(sandbox, "docs.test/")
    gateway.stop()
    assert "Would allow" in lab.exeat.run("allow", "--from", request, "--dry-run").stdout
    assert lab.exeat.json("rules", "list") == []
    lab.exeat.run("allow", "--from", request)
    gateway.start()
    assert sandbox.get("docs.test/").status == 200


def test_the_own_page_tells_a_sandbox_its_rules_limits_and_denials_and_grants_nothing(lab):
    lab.origin("a.test")
    rules = (
        {"allow": "a.test", "safe_outlet": True},
        "b.test",
        {"deny": "a.test/admin"},
        {"ask": "DELETE a.test"},
    )
    gateway = lab.serve(*rules, profile={"limits": {"rate": "5/h"}})
    sandbox, other = gateway.register(), gateway.register("--mark", "private,untrusted")
    lab.exeat.run("allow", "mine.test", "--sandbox", sandbox.id)
    sandbox.get("a.test/")
    request = denied(sandbox, "c.test/")

    page = own_page(sandbox)
    assert (page["allow"], page["ask"], page["deny"]) == (
        ["a.test", "b.test", "mine.test"],
        ["DELETE a.test"],
        ["a.test/admin"],
    )
    assert page["limits"] == [{"limit": "rate: 5/h", "of": "the profile", "used": 1}]
    assert [denial["id"] for denial in page["denials"]] == [request]
    assert (own_page(other)["allow"], own_page(other)["denials"]) == (["a.test"], [])

    client = sandbox.connect("exeat.internal", way="plain_proxy")
    assert client.post("/v1/rules", b'{"rule": "*"}').json()["sandbox"] == sandbox.name
    wait_until(lambda: len(lab.exeat.json("rules", "list")) == 1, "no more rules")
