"""A gateway without its database, and the others without that gateway."""

import contextlib
import signal
from concurrent.futures import ThreadPoolExecutor

import oauth_server
import pytest
from test_sharing import MARKING, OK, WITH_KEY

from harness.api import Api
from harness.handlers import Held
from harness.lab import API_CREDENTIAL, API_RULE, SECRET, address_text
from harness.waiting import wait_until

NO_STORE = (503, "store_unavailable")


def wait_for_revocation(sandbox):
    def is_refused():
        with contextlib.suppress(OSError):  # It cuts a connection that is open as it arrives.
            return sandbox.get("api.test/").outcome == (403, "revoked")
        return False

    wait_until(is_refused, "the revocation")


def test_known_sandboxes_go_on_for_the_grace_and_nothing_is_written(lab, fleet):
    origin = lab.origin()
    origin.route("/stream")(Held())
    lab.origin("crm.test"), lab.origin("vault.test")
    credentials = API_CREDENTIAL | {"root": {"hosts": ["vault.test"], "header": "x-key"}}
    credentials["root"]["grant"] = "required"
    rules = [
        API_RULE,
        MARKING[0],
        {"ask": "DELETE api.test"},
        {"allow": "vault.test", "credential": "root"},
    ]
    secrets = {"api": SECRET, "root": SECRET[::-1]}
    a, b = fleet.serve(*rules, size=2, grace="5s", credentials=credentials, secrets=secrets)
    # The second gateway has never served it, nor unsealed its secret.
    sandbox = fleet.through(a.gateway.register(), b)
    a.exeat.run("grant", "root", "--sandbox", sandbox.id, "--uses", "1")
    fleet.postgres.stop()
    try:
        wait_until(lambda: not b.has_database(), "the loss to be noticed")
        stream = sandbox.connect().begin_get("/stream")
        stream.read_until(b"first\n")
        assert origin.requests[0].headers.get("x-api-key") == SECRET
        assert sandbox.get("crm.test/").outcome == NO_STORE
        assert sandbox.get("vault.test/").outcome == NO_STORE
        assert sandbox.request("DELETE", "api.test/").outcome == NO_STORE
        for command in (("sandbox", "register"), ("allow", "other.test"), ("secret", "set", "k")):
            assert "cannot use the database" in b.exeat.run(*command, stdin="v", status=1).stderr
        assert b.is_ready()

        wait_until(lambda: not b.is_ready(), "the grace to end")
        assert "store.grace" in b.probe("/readyz").text
        assert b.probe("/healthz").status_code == 200
        assert sandbox.get("api.test/").outcome == NO_STORE
        assert stream.response_or_none() is None
        assert "--local" in b.exeat.run("log", status=1).stderr
        assert "store_unavailable" in b.exeat.run("log", "--local").stdout
    finally:
        fleet.postgres.start()
    wait_until(b.is_ready, "the gate to open")
    assert sandbox.get("api.test/").outcome == sandbox.get("vault.test/").outcome == OK
    wait_until(a.is_ready, "the gate to open")
    assert a.exeat.json("audit", "verify")["ok"]


def test_the_second_mark_waits_until_a_gateway_that_is_cut_off_has_shut(lab, fleet):
    origins = {name: lab.origin(f"{name}.test") for name in ("crm", "web", "api")}
    a, b = fleet.serve(*MARKING, size=2, grace="4s")
    here, there = fleet.everywhere(a.gateway.register())
    upload = there.connect().start("POST", "/leak")
    upload.write(b"early " * 20)
    leak = origins["api"].wait_for("/leak")
    b.link.cut()
    assert here.get("crm.test/").outcome == OK
    assert there.get("api.test/").outcome == OK

    assert here.get("web.test/").outcome == OK
    upload.send_regardless(b"private data " * 20)
    assert there.get("api.test/").outcome == upload.response().outcome == NO_STORE
    assert b"private" not in leak.wait_until_finished().body
    b.link.mend()
    wait_until(b.is_ready, "the gate to open")
    assert there.get("api.test/").outcome == (403, "trifecta")


def test_a_gateway_that_was_frozen_lets_nothing_out_when_it_thaws(lab, fleet):
    origins = {name: lab.origin(f"{name}.test") for name in ("crm", "web", "api")}
    a, b = fleet.serve(*MARKING, size=2, grace="2s")
    here, there = fleet.everywhere(a.gateway.register())
    client = there.connect()
    assert client.get().outcome == OK
    b.gateway.process.send_signal(signal.SIGSTOP)
    try:
        assert here.get("crm.test/").outcome == here.get("web.test/").outcome == OK
        call = client.begin_get("/leak")
    finally:
        b.gateway.process.send_signal(signal.SIGCONT)
    assert call.response().outcome in (NO_STORE, (403, "trifecta"))
    assert origins["api"].targets == ["/"]


def test_a_gateway_catches_up_with_all_that_it_missed(lab, fleet):
    origin = lab.origin()
    lab.origin("new.test")
    a, b = fleet.serve(API_RULE, size=2, **WITH_KEY)
    for has_gap in (False, True):
        revoked = fleet.through(a.gateway.register(), b)
        assert revoked.get("api.test/").outcome == OK
        b.link.cut()
        a.exeat.run("sandbox", "revoke", revoked.id)
        added = fleet.through(a.gateway.register(), b)
        a.exeat.set_secret("api", f"{SECRET}{has_gap}")
        a.exeat.run("allow", f"new.test/{has_gap}", "--profile", "agent")
        if has_gap:
            fleet.sql("DELETE FROM changes WHERE number < (SELECT max(number) FROM changes)")
        fleet.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'exeat'")
        b.link.mend()
        wait_for_revocation(revoked)
        wait_until(lambda: a.has_database() and b.has_database(), "both to be back")
        assert added.get(f"new.test/{has_gap}").outcome == added.get("api.test/").outcome == OK
        assert origin.requests[-1].headers.get("x-api-key") == f"{SECRET}{has_gap}"


def test_a_revocation_during_an_outage_holds_here_and_reaches_the_others_later(lab, fleet):
    lab.origin()
    a, _ = fleet.serve("api.test", size=2)
    here, there = fleet.everywhere(a.gateway.register())
    fleet.postgres.stop(signal.SIGQUIT)
    try:
        refusal = a.exeat.run("sandbox", "revoke", here.id, status=1).stderr
        assert "only on this gateway until the database is back" in refusal
        assert here.get("api.test/").outcome == (403, "revoked")
    finally:
        fleet.postgres.start()
    wait_for_revocation(there)
    assert len(fleet.records("sandbox", action="revoked")) == 1


def test_a_revocation_does_not_wait_for_a_database_that_hangs(lab, fleet):
    lab.origin()
    [a] = fleet.serve("api.test", size=1)
    sandbox = a.gateway.register()
    a.link.cut()
    with ThreadPoolExecutor() as pool:
        revoking = pool.submit(a.exeat.run, "sandbox", "revoke", sandbox.id)
        wait_for_revocation(sandbox)
        assert not revoking.done()
        a.link.mend()
        revoking.result()


@pytest.mark.parametrize("restarts", [False, True])
def test_what_is_taken_away_during_an_outage_does_not_come_back(lab, fleet, restarts):
    lab.origin(), lab.origin("new.test")
    credentials = {"api": API_CREDENTIAL["api"] | {"grant": "required"}}
    a, b = fleet.serve(API_RULE, size=2, credentials=credentials, secrets={"api": SECRET})
    sandbox, revoked = a.gateway.register(), a.gateway.register()
    a.exeat.run("allow", "new.test", "--profile", "agent")
    [rule] = a.exeat.json("rules", "list")
    token = a.exeat.run("token", "create", "ci", "--role", "auditor").stdout.strip()
    try:
        with Api(a.exeat).connection() as connection:
            wish = {"credential": "api", "sandbox": sandbox.id, "for_command": True}
            assert connection.post("/v1/grants", json=wish).status_code == 200
            fleet.postgres.stop()
        a.exeat.record("grant", action="closed")
        for command in (("rules", "rm", rule["id"]), ("token", "rm", "ci")):
            assert "only on this gateway" in a.exeat.run(*command, status=1).stderr
        a.exeat.run("sandbox", "revoke", revoked.id, status=1)
        if restarts:
            a.gateway.kill()
    finally:
        fleet.postgres.start()
    if restarts:
        a.gateway.start()
    wait_until(lambda: not (a.exeat.home / "removals").exists(), "the database to have them")
    wait_for_revocation(fleet.through(revoked, b))
    for member, there in zip((a, b), fleet.everywhere(sandbox), strict=True):
        wait_until(member.has_database, "the database")
        assert there.get("api.test/").outcome == (403, "not_granted")
        assert there.get("new.test/").outcome == (403, "no_rule")
        api = Api(member.exeat, address_text(member.api), token)
        assert api.ask("GET", "/v1/sandboxes").status_code == 401


def test_a_gateway_that_is_cut_off_honours_no_api_token_after_its_grace(fleet):
    a, b = fleet.serve(size=2, grace="1s")
    token = a.exeat.run("token", "create", "ci", "--role", "auditor").stdout.strip()
    b.link.cut()
    wait_until(lambda: not b.is_ready(), "its grace to end")
    answer = Api(b.exeat, address_text(b.api), token).ask("GET", "/v1/sandboxes")
    assert (answer.status_code, "store.grace" in answer.text) == (503, True)


def test_a_database_that_answers_but_commits_nothing_counts_as_away(lab, fleet):
    def set_standby(name):
        fleet.sql(f"ALTER SYSTEM SET synchronous_standby_names = '{name}'; SELECT pg_reload_conf()")

    lab.origin()
    a, b = fleet.serve({"allow": "api.test", "limits": {"rate": "3/hour"}}, size=2, grace="2s")
    here, there = fleet.everywhere(a.gateway.register())
    set_standby("missing")
    try:
        wait_until(lambda: fleet.sql("SHOW synchronous_standby_names") == "missing", "the setting")
        assert here.get("api.test/").outcome == OK
        a.gateway.wait_for_line("the grace is over")
        assert not a.is_ready()
        assert here.get("api.test/").outcome == NO_STORE
    finally:
        set_standby("")
    for member in (a, b):
        wait_until(member.is_ready, "the gate to open")
    assert there.get("api.test/").outcome == OK


def test_a_refresh_token_that_could_not_be_stored_is_not_lost(lab, fleet):
    server = oauth_server.OAuthServer(lab)
    secrets = {"crm": SECRET, "crm.refresh": server.refresh_token_for("al")}
    credentials = {"crm": oauth_server.CREDENTIAL | {"flow": "refresh_token"}}
    a, b = fleet.serve(oauth_server.RULE, size=2, credentials=credentials, secrets=secrets)
    here, there = fleet.everywhere(a.gateway.register())
    server.before_token = fleet.postgres.stop
    try:
        assert here.get("api.test/").outcome == (502, "credential_unavailable")
    finally:
        server.before_token = lambda: None
        fleet.postgres.start()
    wait_until(b.has_database, "the database")
    assert there.get("api.test/").json()["owner"] == "al"
    used = [form["refresh_token"] for form in server.forms]
    assert len(set(used)) == len(used) == 2


def test_the_requests_of_a_gateway_that_died_leave_the_list(lab, fleet):
    lab.origin()
    a, b = fleet.serve("api.test", {"ask": "api.test"}, size=2, grace="1s")
    a.gateway.register().connect().begin_get("/")
    Api(b.exeat).waiting(1)
    a.gateway.kill()
    Api(b.exeat).waiting(0)
