"""Three gateways act as one: whatever is done through one holds on all when the command returns."""

import base64
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import oauth_server
import pytest
import test_jwt_identity as jwts

from harness.api import Api
from harness.handlers import Held
from harness.lab import API_CREDENTIAL, API_RULE, SECRET, address_text
from harness.postgres import PASSWORD
from harness.sandbox import Sandbox
from harness.waiting import wait_until

WITH_KEY = {"credentials": API_CREDENTIAL, "secrets": {"api": SECRET}}
MARKING = (
    {"allow": "crm.test", "marks": ["private"]},
    {"allow": "web.test", "marks": ["untrusted"]},
    "api.test",
)
OK = (200, None)


def at_once(work, items):
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(work, items))


def outcomes(sandboxes, url):
    return [each.get(url).outcome for each in sandboxes]


def test_a_sandbox_a_secret_and_a_revocation_are_live_everywhere(lab, fleet):
    origin = lab.origin()
    origin.route("/stream")(Held())
    a, b, c = fleet.serve(API_RULE, **WITH_KEY)
    sandbox = a.gateway.register()
    everywhere = fleet.everywhere(sandbox)
    assert outcomes(everywhere, "api.test/") == [OK] * 3
    b.exeat.set_secret("api", SECRET[::-1])
    assert outcomes(everywhere, "api.test/") == [OK] * 3
    sent = [request.headers.get("x-api-key") for request in origin.requests]
    assert sent == [SECRET] * 3 + [SECRET[::-1]] * 3

    streams = [each.connect().begin_get("/stream") for each in everywhere]
    for stream in streams:
        stream.read_until(b"first\n")
    c.exeat.run("sandbox", "revoke", sandbox.name)
    assert outcomes(everywhere, "api.test/") == [(403, "revoked")] * 3
    assert [stream.response_or_none() for stream in streams] == [None] * 3
    assert len(fleet.records("sandbox", action="revoked")) == 1


def test_a_removed_secret_cuts_its_streams_everywhere(lab, fleet):
    lab.origin().route("/stream")(Held())
    a, b = fleet.serve(API_RULE, size=2, **WITH_KEY)
    sandbox = b.gateway.register()
    stream = sandbox.connect().begin_get("/stream")
    stream.read_until(b"first\n")
    a.exeat.run("secret", "rm", "api")
    assert stream.response_or_none() is None
    assert sandbox.get("api.test/").outcome == (502, "credential_unavailable")


def test_the_database_holds_no_secret(lab, fleet):
    lab.origin()
    a, _ = fleet.serve(API_RULE, {"ask": "POST api.test"}, size=2, **WITH_KEY)
    sandbox = a.gateway.register()
    token = a.exeat.run("token", "create", "ci", "--role", "admin").stdout.strip()
    call = sandbox.connect().start("POST", "/", {"content-length": "15"})
    call.send_regardless(b"a held document")
    wait_until(lambda: a.exeat.json("approvals", "list"), "the request to be held")
    dump = fleet.postgres.client("pg_dump", fleet.database)
    assert sandbox.id in dump
    key = (lab.folder / "master.key").read_text().strip()
    for text in (SECRET, sandbox.token, token, key, "a held document", "PRIVATE KEY"):
        for form in (text, text.encode().hex(), base64.b64encode(text.encode()).decode()):
            assert form not in dump
    assert PASSWORD not in a.exeat.run("store", "status").stdout + a.gateway.stderr


def test_a_warm_request_makes_no_call(lab, fleet):
    lab.origin()
    [a] = fleet.serve(API_RULE, size=1, **WITH_KEY)
    client = a.gateway.register().connect()
    assert client.get().outcome == OK
    # A call would now wait for five seconds, and then be known to have failed.
    a.link.cut()
    assert [client.get().outcome for _ in range(50)] == [OK] * 50
    assert a.has_database()


def test_marks_add_up_over_gateways_and_bind_them_all(lab, fleet):
    origins = {name: lab.origin(f"{name}.test") for name in ("crm", "web", "api")}
    a, _, _ = fleet.serve(*MARKING)
    for _ in range(10):
        first, second, third = fleet.everywhere(a.gateway.register())
        upload = third.connect().start("POST", "/leak")
        upload.write(b"early " * 20)
        origins["api"].wait_for("/leak")
        asked = [(first, "crm.test/"), (second, "web.test/")]
        answers = at_once(lambda each: each[0].get(each[1]).outcome, asked)
        assert answers == [OK, OK]
        assert third.get("api.test/after").outcome == (403, "trifecta")
        assert upload.response().outcome == (403, "trifecta")
        origins["api"].requests.clear()
    assert len(fleet.records("sandbox", action="marked")) == 20


def test_a_grant_of_one_use_is_used_once(lab, fleet):
    origin = lab.origin()
    credentials = {"api": API_CREDENTIAL["api"] | {"grant": "required"}}
    a, b, _ = fleet.serve(API_RULE, credentials=credentials, secrets={"api": SECRET})
    sandbox = a.gateway.register()
    for uses in (1, 1, 1, 4):
        origin.requests.clear()
        clients = [each.connect() for each in fleet.everywhere(sandbox) * 4]
        b.exeat.run("grant", "api", "--sandbox", sandbox.id, "--uses", str(uses))
        found = at_once(lambda client: client.get().outcome, clients)
        assert sorted(found) == [OK] * uses + [(403, "not_granted")] * (12 - uses)
        assert len(origin.requests) == uses


def test_a_grant_for_a_command_outlasts_other_gateways_but_not_its_own(lab, fleet):
    lab.origin()
    credentials = {"api": API_CREDENTIAL["api"] | {"grant": "required"}}
    a, b = fleet.serve(
        API_RULE, size=2, grace="2s", credentials=credentials, secrets={"api": SECRET}
    )
    sandbox = b.gateway.register()
    with Api(a.exeat).connection() as connection:
        wish = {"credential": "api", "sandbox": sandbox.id, "for_command": True}
        assert connection.post("/v1/grants", json=wish).status_code == 200
        b.gateway.restart()
        assert sandbox.get("api.test/").outcome == OK
        a.gateway.kill()
    assert b.exeat.record("grant", action="closed")["reason"] == "gateway_stopped"
    assert sandbox.get("api.test/").outcome == (403, "not_granted")


def test_one_gateway_refreshes_a_rotating_token_for_all(lab, fleet):
    server = oauth_server.OAuthServer(lab)
    server.before_token = lambda: time.sleep(0.2)
    secrets = {"crm": SECRET, "crm.refresh": server.refresh_token_for("al")}
    credentials = {"crm": oauth_server.CREDENTIAL | {"flow": "refresh_token"}}
    a, _, _ = fleet.serve(oauth_server.RULE, credentials=credentials, secrets=secrets)
    everywhere = fleet.everywhere(a.gateway.register()) * 5
    for refreshes in (1, 2):
        answers = at_once(lambda each: each.get("api.test/").json(), everywhere)
        assert {(answer["owner"], *set(answer["echo"])) for answer in answers} == {("al", "*")}
        assert len(server.forms) == refreshes
        # The API forgets the token, and each gateway learns so from a 401.
        server.owners.clear()
        assert [each.get("api.test/").status for each in everywhere[:3]] == [401] * 3
    assert len(fleet.records("token", action="rotated")) == 2


def test_a_token_that_one_gateway_minted_is_blocked_by_the_others(lab, fleet):
    server = oauth_server.OAuthServer(lab)
    lab.origin("notes.test")
    credentials = {"crm": oauth_server.CREDENTIAL}
    a, _ = fleet.serve(
        oauth_server.RULE, "notes.test", size=2, credentials=credentials, secrets={"crm": SECRET}
    )
    here, there = fleet.everywhere(a.gateway.register())
    assert there.get("notes.test/").outcome == here.get("api.test/").outcome == OK
    [token] = server.owners
    assert there.post("notes.test/", token.encode()).outcome == (403, "sensitive_data")


@pytest.mark.parametrize("answer", ["approve", "deny"])
def test_a_request_held_by_one_is_answered_through_another(lab, fleet, answer):
    origin = lab.origin()
    a, b, c = fleet.serve("api.test", {"ask": "POST api.test"})
    call = a.gateway.register().connect().start("POST", "/pay", {"content-length": "5"})
    call.send_regardless(b"coins")
    [held] = Api(b.exeat).waiting()
    assert [held] == Api(c.exeat).waiting() == Api(a.exeat).waiting()
    assert held["preview"]["body"] == "coins"

    b.exeat.run("approvals", answer, held["id"])
    assert "is waiting" in c.exeat.run("approvals", "approve", held["id"], status=1).stderr
    assert call.response().outcome == (OK if answer == "approve" else (403, "not_approved"))
    assert len(origin.requests) == (answer == "approve")
    assert [record["action"] for record in fleet.records("approval")] == [
        "asked",
        "approved" if answer == "approve" else "denied",
    ]
    wait_until(lambda: fleet.sql("SELECT count(*) FROM approvals") == "0", "the row to go")


def test_rules_and_api_tokens_are_shared(lab, fleet):
    lab.origin()
    a, b, c = fleet.serve()
    everywhere = fleet.everywhere(a.gateway.register())
    denied = everywhere[0].get("api.test/x")
    assert denied.outcome == (403, "no_rule")
    rule = b.exeat.json("allow", "--from", denied.headers.get("exeat-request-id"))
    assert outcomes(everywhere, "api.test/x") == [OK] * 3
    c.exeat.run("rules", "rm", rule["id"])
    assert outcomes(everywhere, "api.test/x") == [(403, "no_rule")] * 3

    token = a.exeat.run("token", "create", "ci", "--role", "auditor").stdout.strip()
    api = Api(b.exeat, address_text(b.api), token)
    assert [each["state"] for each in api("GET", "/v1/store")["gateways"]] == ["live"] * 3
    c.exeat.run("token", "rm", "ci")
    assert api.ask("GET", "/v1/store").status_code == 401


def test_a_budget_is_one_for_the_fleet(lab, fleet):
    lab.origin()
    a, b, c = fleet.serve("api.test", profile={"limits": {"rate": "12/hour"}})
    sandbox = a.gateway.register()
    everywhere = fleet.everywhere(sandbox)

    def used(member):
        return Api(member.exeat)("GET", f"/v1/sandboxes/{sandbox.id}")["limits"][0]["used"]

    assert outcomes(everywhere * 4, "api.test/") == [OK] * 12
    wait_until(lambda: [used(each) for each in (a, b, c)] == [12] * 3, "all to have the sum")
    assert outcomes(everywhere, "api.test/") == [(429, "rate_limited")] * 3
    a.gateway.restart()
    assert used(a) == 12


def test_a_jwt_names_one_sandbox_however_many_gateways_see_it_first(lab, fleet):
    jwts.start_issuer(lab)
    lab.origin()
    a, _, _ = fleet.serve("api.test", issuers={"ci": jwts.SETTINGS})
    for number in range(10):
        about = {"id": "", "name": "", "token": jwts.token(sub=f"job-{number}"), "env": {}}
        sandbox = Sandbox(about, a.gateway.proxy, a.gateway.proxy, a.exeat.home / "ca.pem")
        found = at_once(lambda each: each.get("api.test/").outcome, fleet.everywhere(sandbox))
        assert found == [OK] * 3
    assert len(a.exeat.json("sandbox", "list")) == 10
    assert len({record["sandbox"] for record in fleet.records("request")}) == 10


def test_a_name_is_given_once_and_an_expiry_is_recorded_once(fleet):
    members = fleet.serve()

    def register(member):
        command = ("sandbox", "register", "--name", "twin", "--ttl", "2s")
        return member.exeat.run(*command, status=None).returncode

    assert sorted(at_once(register, members)) == [0, 1, 1]
    wait_until(lambda: fleet.records("sandbox", action="expired"), "the expiry")
    assert register(members[1]) == 0
    assert len(fleet.records("sandbox", action="expired")) == 1


def test_registrations_that_share_a_commit_each_get_their_own_outcome(fleet):
    a, b = fleet.serve(size=2)
    wishes = [{"name": "twin"}, {}, {"name": "no good"}, {"marks": ["private"]}] * 8
    answers = at_once(lambda wish: Api(a.exeat).ask("POST", "/v1/sandboxes", wish), wishes)
    made = [answer.json() for answer in answers if answer.status_code == 200]
    assert len(made) == len({each["name"] for each in made}) == 17
    assert {each["id"] for each in b.exeat.json("sandbox", "list")} == {each["id"] for each in made}
    assert len(fleet.records("sandbox", action="marked")) == 8


def test_the_ca_rotates_everywhere(lab, fleet):
    lab.origin()
    a, b = fleet.serve("api.test", size=2)
    sandbox = b.gateway.register()
    before = sandbox.ca_file.read_text()
    assert sandbox.get("api.test/").outcome == OK
    a.exeat.run("ca", "rotate", "--overlap", "0")
    assert before != sandbox.ca_file.read_text() == a.exeat.run("ca").stdout
    assert sandbox.get("api.test/").outcome == OK


def test_the_master_key_rotates_only_while_no_other_gateway_runs(lab, fleet):
    origin = lab.origin()
    a, b = fleet.serve(API_RULE, size=2, **WITH_KEY)
    assert "stop those" in a.exeat.run("vault", "rotate-key", status=1).stderr
    b.gateway.stop()
    a.exeat.run("vault", "rotate-key")
    b.gateway.start()
    assert b.gateway.register().get("api.test/").outcome == OK
    assert origin.requests[0].headers.get("x-api-key") == SECRET


def test_a_home_with_no_gateway_can_administer_the_fleet(lab, fleet):
    lab.origin()
    [a] = fleet.serve("api.test", size=1)
    desk = fleet.add().exeat
    desk.run("init")
    sandbox = a.gateway.register()
    assert sandbox.get("api.test/").outcome == OK
    desk.run("sandbox", "revoke", sandbox.id)
    assert sandbox.get("api.test/").outcome == (403, "revoked")
    lines = a.exeat.run("log", "--json", "--type", "sandbox").stdout.splitlines()
    assert [json.loads(line)["action"] for line in lines] == ["registered", "revoked"]


def test_gateways_that_set_up_at_once_get_one_vault(lab, fleet):
    lab.configure()
    key = lab.folder / "master.key"
    key.write_text(subprocess.check_output(["openssl", "rand", "-hex", "32"], text=True))
    key.chmod(0o600)
    members = [fleet.add() for _ in range(4)]
    at_once(lambda member: member.exeat.run("init"), members)
    assert len({(member.exeat.home / "ca.pem").read_text() for member in members}) == 1
    assert len(members[0].exeat.json("audit", "verify")["gateways"]) == 4


@pytest.mark.unsanitized
def test_only_the_latest_of_very_many_ended_sandboxes_are_kept(fleet):
    [a] = fleet.serve(size=1)
    a.gateway.stop()
    fleet.sql(
        "INSERT INTO sandboxes SELECT lpad(n::text, 26, '0'), 'name' || n, 'token', "
        "n::text::bytea, "
        "'agent', '', '', 0, NULL, extract(epoch FROM now()) * 1000 - n, 'revoked', '', '', '', '' "
        "FROM generate_series(1, 100020) AS n"
    )
    a.gateway.start()
    oldest = "SELECT max(id)::int FROM sandboxes"
    wait_until(lambda: fleet.sql(oldest) == "100000", "the oldest to go")
    assert fleet.sql("SELECT count(*) FROM sandboxes") == "100000"
