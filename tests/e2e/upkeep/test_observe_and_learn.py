"""`mode: observe`, and the commands that turn what it saw into rules: learn, replay and check."""

import json

import pytest
import yaml

from harness.lab import API_CREDENTIAL, API_RULE, SECRET
from harness.made_up import TOKEN
from harness.tcp import read_exactly

OBSERVE = {"mode": "observe"}


def learned(exeat, *options):
    return yaml.safe_load(exeat.run("learn", *options).stdout)["profiles"]["agent"]


def test_an_unmatched_request_goes_out_and_is_recorded_as_one_that_would_be_denied(lab):
    lab.origin("new.test"), lab.origin("known.test")
    sandbox = lab.serve("known.test", profile=OBSERVE).register()
    assert sandbox.get("new.test/a").status == sandbox.get("known.test/b").status == 200

    observed = lab.exeat.record("request", path="/a")
    assert (observed["decision"], observed["would_deny"], observed["rule"]) == (
        "allow",
        "no_rule",
        None,
    )
    assert "would_deny" not in lab.exeat.record("request", path="/b")
    [line] = lab.exeat.run("log", "--decision", "observed").stdout.splitlines()
    assert "observed" in line and "new.test/a" in line
    assert "only observes" in lab.exeat.run("check").stdout


def test_observing_lifts_nothing_but_the_need_for_an_allow(lab):
    api, other = lab.origin("api.test"), lab.origin("other.test")
    inner = lab.origin("inner.test", pinned=False)
    sandbox = lab.serve(
        {"deny": "other.test/admin/**"},
        {"ask": "DELETE other.test"},
        {"allow": "api.test/v1/**", "credential": "api"},
        profile=OBSERVE,
        credentials=API_CREDENTIAL,
        secrets={"api": SECRET},
        approvals={"timeout": "100ms"},
    ).register()
    key = {"x-api-key": sandbox.env["API_KEY"]}

    assert sandbox.get("other.test/ADMIN/users").outcome == (403, "denied_by_rule")
    assert sandbox.get("other.test/x/../admin/users").outcome == (400, "bad_request")
    assert sandbox.request("DELETE", "other.test/x").outcome == (403, "not_approved")
    assert sandbox.get(f"inner.test:{inner.port}/").outcome == (403, "private_address")
    assert sandbox.post("other.test/", TOKEN).outcome == (403, "sensitive_data")
    assert other.requests == inner.requests == []
    (
        sandbox.get("other.test/", key),
        sandbox.get("api.test/v2", key),
        sandbox.get("api.test/v1/x", key),
    )
    sent = [request.headers.get("x-api-key") for request in other.requests + api.requests]
    assert sent == [key["x-api-key"], key["x-api-key"], SECRET]


def test_raw_tcp_is_observed_too_unless_a_rule_has_to_see_inside(lab):
    lab.tcp_server("db.test"), lab.tcp_server("ruled.test")
    sandbox = lab.serve({"deny": "ruled.test/admin"}, profile=OBSERVE).register()
    with sandbox.tunnel("db.test:5432") as sock:
        sock.sendall(b"\0hello")
        assert read_exactly(sock, 6) == b"\0hello"
    with sandbox.tunnel("ruled.test:5432") as sock:
        sock.sendall(b"\0hello")
        assert lab.exeat.record("request", host="ruled.test")["reason"] == "denied_by_rule"
    assert learned(lab.exeat)["rules"][0] == {"allow": "tcp://db.test:5432"}


def test_going_back_to_enforcing_ends_what_only_observing_allowed(lab):
    lab.origin("new.test").handler = lambda exchange: (exchange.start(), exchange.read_all())
    sandbox = lab.serve(profile=OBSERVE).register()
    call = sandbox.connect("new.test", "h2").start("POST", "/stream")
    call.head()
    lab.reload()
    assert lab.exeat.result_of("/stream")["reason"] == "revoked"


def test_learned_rules_are_few_allow_all_that_was_seen_and_little_else(lab):
    for host in ("docs.test", "api.test", "registry.npmjs.org"):
        lab.origin(host)
    sandbox = lab.serve_with_key({"deny": "docs.test/secret"}, profile=OBSERVE).register()
    with sandbox.connect("docs.test") as client:
        for number in range(30):
            client.get(f"/guide/page-{number}.html?q={number}")
        client.request("HEAD", "/robots.txt")
        client.post("/feedback/17", b"fine")
    for url in (
        "api.test/v1/me",
        "registry.npmjs.org/left-pad",
        "registry.npmjs.org/@types%2fnode",
    ):
        sandbox.get(url)

    profile = learned(lab.exeat)
    assert profile == {
        "presets": ["npm"],
        "rules": [
            {"allow": "GET api.test/v1/me", "credential": "api"},
            {"allow": "POST docs.test/feedback/*"},
            {"allow": "GET,HEAD docs.test/guide/*"},
            {"allow": "GET,HEAD docs.test/robots.txt"},
            {"deny": "docs.test/secret"},
        ],
    }
    lab.reload(
        *profile["rules"], profile={"presets": profile["presets"]}, credentials=API_CREDENTIAL
    )
    assert {(c["before"], c["after"]) for c in lab.exeat.json("replay")["changes"]} == {
        ("observed", "allow")
    }
    assert sandbox.get("docs.test/guide/another").status == 200
    assert sandbox.post("docs.test/guide/another", b"x").outcome == (403, "no_rule")


def test_learning_never_widens_a_rule_nor_drops_its_options(lab):
    lab.origin("api.github.com"), lab.origin("mcp.test")
    narrow = {"allow": "GET api.github.com/repos/acme/app-*", "marks": ["private"]}
    tools = {"allow": "mcp.test/rpc", "mcp": {"tools": ["search"]}, "limits": {"rate": "9/m"}}
    sandbox = lab.serve(narrow, tools).register()
    for number in range(12):
        sandbox.get(f"api.github.com/repos/acme/app-{number}")
    call = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}).encode()
    assert sandbox.post("mcp.test/rpc", call, {"content-type": "application/json"}).status == 200
    assert learned(lab.exeat) == {"rules": [narrow, tools]}


def test_what_was_denied_is_learned_only_on_request_and_stays_text(lab):
    sandbox = lab.serve().register()
    for target in ("/a'b\"c", "/x:y#", "/{a}", "/*"):
        sandbox.connect("evil.test").get(target)
    assert "--denied takes them in" in lab.exeat.run("learn").stdout
    assert yaml.safe_load(lab.exeat.run("learn").stdout) is None

    file = lab.folder / "learned.yaml"
    file.write_text(lab.exeat.run("learn", "--denied").stdout)
    lab.exeat.run("check", "--config", file)
    assert list(yaml.safe_load(file.read_text())["profiles"]["agent"]) == ["rules"]


def test_replay_names_each_change_with_its_rule_and_changes_nothing(lab):
    lab.origin("a.test"), lab.origin("api.test")
    sandbox = lab.serve_with_key("a.test").register()
    for url in ("a.test/1", "a.test/2", "a.test/kept", "b.test/", "api.test/"):
        sandbox.get(url)
    sandbox.post("a.test/leak", TOKEN)
    assert lab.exeat.json("replay", "--exit-code")["changes"] == []

    lab.configure("a.test/kept", "b.test", "api.test")
    report = lab.exeat.json("replay")
    assert (report["requests"], report["changed"], report["left_out"]) == (5, 4, 1)
    assert [(c["requests"], c["before"], c["after"], c["example"]) for c in report["changes"]] == [
        (2, "allow", "deny", "GET a.test/1"),
        (1, "allow with api", "allow", "GET api.test/"),
        (1, "deny", "allow", "GET b.test/"),
    ]
    assert "allow: b.test (exeat.yaml:" in lab.exeat.run("replay", "--exit-code", status=1).stdout
    assert sandbox.get("a.test/1").status == 200
    assert "did you mean 'agent'" in lab.exeat.run("replay", "--profile", "agnet", status=1).stderr


@pytest.mark.parametrize(
    ("example", "complaint"),
    [
        ({"allow": "GET api.test/x", "credential": "api"}, None),
        ({"deny": "POST https://elsewhere.test/upload?x=1"}, None),
        ({"ask": "delete api.test/x"}, None),
        ({"deny": "api.test/x", "marks": ["private", "untrusted"]}, None),
        ({"allow": "GET elsewhere.test"}, "expects allow, and gets deny: no allow rule matches"),
        ({"deny": "DELETE api.test/x"}, "gets ask: 'ask: DELETE api.test' (exeat.yaml:"),
        ({"allow": "api.test", "credential": "none"}, "expects the credential none, and gets api"),
        ({"allow": "GET *.test"}, "a URL names one host"),
        ("GET api.test", "an example has one of allow, ask and deny"),
    ],
)
def test_check_tries_the_examples_as_if_the_profile_enforced(lab, example, complaint):
    profile = {"examples": [example], **OBSERVE}
    lab.configure(API_RULE, {"ask": "DELETE api.test"}, profile=profile, credentials=API_CREDENTIAL)
    done = lab.exeat.run("check", status=1 if complaint else 0)
    assert complaint in done.stderr if complaint else "1 example, as expected" in done.stdout


def test_what_a_person_did_not_approve_is_never_learned(lab):
    lab.origin("a.test")
    gateway = lab.serve(profile={"trifecta": "ask", **OBSERVE}, approvals={"timeout": "10ms"})
    gateway.register().get("a.test/fine")
    assert gateway.register("--mark", "private,untrusted").post("a.test/out", b"x").status == 403
    assert learned(lab.exeat, "--denied") == {"rules": [{"allow": "GET a.test/fine"}]}


def test_learned_rules_keep_the_marks_and_limits_of_every_rule_that_had_a_say(lab):
    lab.origin("a.test"), lab.origin("b.test"), lab.origin("pypi.org")
    payroll = {"allow": "a.test/hr/**", "marks": ["private"], "limits": {"rate": "9/h"}}
    pypi = {"preset": "pypi", "limits": {"rate": "5/m"}}
    sandbox = lab.serve("a.test", payroll, profile={"presets": [pypi]}).register()
    rule = lab.exeat.json("allow", "b.test", "--sandbox", sandbox.id, "--mark", "untrusted")
    for url in ("b.test/x", "pypi.org/simple/a/", "a.test/hr/pay"):
        assert sandbox.get(url).status == 200
    lab.exeat.run("rules", "rm", rule["id"])
    assert learned(lab.exeat) == {
        "presets": [pypi],
        "rules": [
            {"allow": "GET a.test/hr/pay"},
            payroll,
            {"allow": "GET b.test/x", "marks": ["untrusted"]},
        ],
    }
    assert lab.exeat.json("replay")["changes"] == []
    assert "knows no sandbox" in lab.exeat.run("replay", "--sandbox", "typo", status=1).stderr


def test_replay_shows_an_ask_that_is_gone_and_not_an_approval_for_a_sandbox(lab, api):
    lab.origin()
    sandbox = lab.serve(
        "api.test", {"ask": "DELETE api.test"}, profile={"trifecta": "ask"}
    ).register()
    call = sandbox.connect().start("DELETE", "/1", end=True)
    lab.exeat.run("approvals", "approve", api.waiting()[0]["id"], "--for-sandbox")
    assert call.response().status == sandbox.request("DELETE", "api.test/2").status == 200
    assert lab.exeat.json("replay")["changes"] == []
    lab.configure("api.test", profile={"trifecta": "ask"})
    [change] = lab.exeat.json("replay")["changes"]
    assert (change["requests"], change["before"], change["after"]) == (1, "ask", "allow")
