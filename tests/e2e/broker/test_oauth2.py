"""Tokens from a real OAuth server: minted once, cached, masked, and failing closed."""

import contextlib
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from urllib.parse import parse_qsl

import pytest
from oauth_server import CLIENT_KEY, CREDENTIAL, RULE, SUBJECT_TOKEN, TOKEN_URL, OAuthServer
from servers import bearer, respond_json

from harness import pki
from harness.codings import ECHO_FORMS, leaks
from harness.handlers import Held
from harness.lab import SECRET
from harness.waiting import PATIENCE, wait_until

UNAVAILABLE = (502, "credential_unavailable")


def serve(lab, *rules, secrets=None, timeouts=None, **keys):
    return lab.serve(
        *rules,
        RULE,
        credentials={"crm": CREDENTIAL | keys},
        secrets={"crm": SECRET} | (secrets or {}),
        timeouts=timeouts or {},
    ).register()


def serve_refreshing(lab, server):
    return serve(lab, flow="refresh_token", secrets={"crm.refresh": server.refresh_token_for("al")})


def until_answered(sandbox):
    return wait_until(lambda: sandbox.get("api.test/").status == 200, "the failure to pass")


@pytest.mark.parametrize(
    ("keys", "secrets", "owner", "form"),
    [
        ({"scopes": ["read", "write"]}, {}, "agents", {"scope": "read write"}),
        ({"client_auth": "post"}, {}, "agents", {"client_secret": SECRET}),
        ({"flow": "jwt_bearer", "claims": {"sub": "robot"}}, {"crm.key": CLIENT_KEY}, "robot", {}),
        (
            {"flow": "token_exchange", "audience": "crm"},
            {"crm.subject": SUBJECT_TOKEN},
            "agents",
            {
                "audience": "crm",
                "subject_token_type": "urn:ietf:params:oauth:token-type:access_token",
            },
        ),
    ],
    ids=["basic", "post", "jwt_bearer", "token_exchange"],
)
def test_a_token_is_minted_on_first_use_and_then_cached(
    lab, origin_protocol, keys, secrets, owner, form
):
    server = OAuthServer(lab, origin_protocol)
    sandbox = serve(lab, secrets=secrets, **keys)
    assert sandbox.get("other.test/").outcome == (403, "no_rule")
    assert sandbox.post("api.test/", SECRET.encode()).outcome == (403, "sensitive_data")
    assert not server.forms

    for headers in ({}, {"Authorization": f"Bearer {sandbox.env['CRM_TOKEN']}"}, {}):
        assert sandbox.get("api.test/", headers).json()["owner"] == owner
    (asked,) = server.forms
    assert form.items() <= asked.items()
    assert lab.exeat.record("token", action="minted", name="crm")["sandbox"] == sandbox.id


def test_fifty_requests_at_a_tokens_expiry_cause_one_refresh(lab):
    server = OAuthServer(lab)
    server.lifetime = 2
    sandbox = serve_refreshing(lab, server)
    assert sandbox.get("api.test/").status == 200
    clients = [sandbox.connect() for _ in range(50)]
    time.sleep(2)
    server.lifetime = 3600
    server.before_token = lambda: time.sleep(0.3)

    with ThreadPoolExecutor(50) as pool:
        assert {response.status for response in pool.map(lambda c: c.get("/"), clients)} == {200}
    assert len(server.forms) == 2
    assert len({bearer(request) for request in server.api.requests[1:]}) == 1


@pytest.mark.sqlite
def test_a_rotated_refresh_token_is_on_disk_before_its_access_token_is_used(lab):
    server = OAuthServer(lab)
    sandbox = serve_refreshing(lab, server)
    server.api.route("/hold")(Held())

    # Each start refreshes, and the server takes only the latest refresh token.
    for done in range(1, 5):
        call = sandbox.connect().begin_get("/hold")
        wait_until(lambda done=done: len(server.api.requests) == done, "the token to be used")
        lab.gateway.kill()
        assert call.response_or_none() is None
        lab.gateway.start()
    assert sandbox.get("api.test/").json()["owner"] == "al"
    assert len(lab.exeat.records("token", action="rotated", name="crm.refresh")) == 5


def test_a_refresh_in_flight_is_finished_at_a_stop(lab):
    server = OAuthServer(lab)
    sandbox = serve_refreshing(lab, server)
    server.before_token = lambda: time.sleep(1)
    client = sandbox.connect()
    client.begin_get("/")
    server.login.wait_for("/token")
    client.close()
    lab.gateway.restart()
    assert sandbox.get("api.test/").json()["owner"] == "al"


def test_a_minted_token_is_masked_and_blocked_even_after_a_restart(lab):
    server = OAuthServer(lab)
    sandbox = serve(lab, "notes.test")
    assert set(sandbox.get("api.test/").json()["echo"]) == {"*"}
    (token,) = server.owners
    forms = "\n".join(form(token) for form in ECHO_FORMS.values())
    server.api.route("/stored")(lambda exchange: exchange.respond(forms.encode()))

    for _ in range(2):
        assert not leaks(token, sandbox.get("api.test/stored").body)
        assert sandbox.post("notes.test/", token.encode()).outcome == (403, "sensitive_data")
        lab.gateway.restart()
    for path, content in lab.exeat.files().items():
        assert not leaks(token, content), path


def test_a_stream_that_was_open_before_a_token_was_minted_masks_it(lab):
    server = OAuthServer(lab)
    notes = lab.origin("notes.test")
    notes.handler = lambda exchange: exchange.start()
    sandbox = serve(lab, "notes.test")
    calls = [sandbox.connect("notes.test").begin_get(f"/{worker}") for worker in range(2)]
    assert [call.head().status for call in calls] == [200, 200]

    sandbox.get("api.test/")
    (token,) = server.owners
    for exchange in notes.requests:
        exchange.write(f"{token}\n".encode())
        exchange.end()
    assert {call.response().body for call in calls} == {b"*" * len(token) + b"\n"}


def test_the_providers_reason_is_given_and_a_new_secret_works_at_once(lab):
    server = OAuthServer(lab)
    sandbox = serve(lab, secrets={"crm": "a-wrong-client-secret"})
    refused = sandbox.get("api.test/")
    assert refused.outcome == UNAVAILABLE
    assert b"login.test answered 401: invalid_client" in refused.body
    assert "invalid_client" in lab.exeat.record("token", action="failed")["detail"]
    assert not server.api.requests

    lab.exeat.set_secret("crm", SECRET)
    assert sandbox.get("api.test/").status == 200
    lab.exeat.run("secret", "rm", "crm")
    assert b"exeat secret set crm" in sandbox.get("api.test/").body


BAD_ANSWERS = {
    "no token": lambda e: respond_json(e, {"token_type": "Bearer"}),
    "not JSON": lambda e: e.respond(b"<html>"),
    "a line end": lambda e: respond_json(e, {"access_token": "a\r\nX-Injected: 1"}),
    "expired": lambda e: respond_json(e, {"access_token": "abc", "expires_in": -5}),
    "a redirect": lambda e: e.respond(b"", 307, {"Location": "https://api.test/stolen"}),
    "too large": lambda e: e.respond(b" " * (2 << 20)),
    "an echo": lambda e: respond_json(
        e, {"error": f"{SECRET} {e.headers.get('authorization')}"}, 400
    ),
    "a hang-up": lambda e: e.wire.close(),
    "silence": lambda e: time.sleep(2),
}


@pytest.mark.parametrize("answer", BAD_ANSWERS)
def test_a_bad_answer_from_the_provider_closes_the_gate(lab, answer):
    server = OAuthServer(lab)
    server.login.route("/token")(BAD_ANSWERS[answer])
    refused = serve(lab, timeouts={"provider": "1s"}).get("api.test/")
    assert refused.outcome == UNAVAILABLE
    assert not server.api.requests
    assert not leaks(SECRET, refused.body + b"".join(lab.exeat.audit_lines()))


def test_a_provider_that_is_not_verified_gets_no_secret(lab):
    impostor = lab.origin("login.test", identity=pki.leaf("login.test", None))
    refused = serve(lab).get("api.test/")
    assert refused.outcome == UNAVAILABLE and b"certificate" in refused.body
    assert not impostor.requests


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(lab, as_date):
    pause = formatdate(time.time() + 600, usegmt=True) if as_date else "600"
    server = OAuthServer(lab)
    server.login.route("/token")(lambda e: respond_json(e, {}, 429, {"Retry-After": pause}))
    sandbox = serve(lab)
    for _ in range(5):
        assert sandbox.get("api.test/").outcome == UNAVAILABLE
        time.sleep(0.15)
    assert len(server.login.requests) == 1


def test_a_slow_provider_holds_up_nothing_else_and_revoking_ends_the_wait(lab):
    server = OAuthServer(lab)
    lab.origin("other.test")
    released = threading.Event()
    server.before_token = lambda: released.wait(PATIENCE)
    sandbox = serve(lab, "other.test")
    calls = [sandbox.connect().begin_get("/") for _ in range(4)]
    server.login.wait_for("/token")

    assert {sandbox.get("other.test/").status for _ in range(4)} == {200}
    lab.exeat.run("sandbox", "revoke", sandbox.id)
    assert {call.response().outcome for call in calls} == {(403, "revoked")}
    released.set()
    lab.exeat.record("token", action="minted")
    assert not server.api.requests


def test_an_upload_waits_for_its_token_and_arrives_whole(lab, client_protocol):
    server = OAuthServer(lab)
    server.before_token = lambda: time.sleep(0.3)
    server.api.route("/up")(lambda exchange: exchange.respond())
    body = b"a line of text\n" * 600_000
    assert serve(lab).connect(protocol=client_protocol).post("/up", body).status == 200
    assert server.api.requests[0].body == body


def test_a_token_that_the_origin_turns_down_is_replaced_but_not_again_and_again(lab):
    server = OAuthServer(lab)
    sandbox = serve(lab)
    sandbox.get("api.test/")
    server.owners.clear()
    assert sandbox.get("api.test/").outcome == (401, None)
    until_answered(sandbox)

    server.owners.clear()
    assert {sandbox.get("api.test/").status for _ in range(10)} == {401}
    assert len(server.forms) == 2


def test_a_reload_keeps_the_token_unless_its_recipe_changes(lab):
    server = OAuthServer(lab)
    sandbox = serve(lab)
    for scopes in (None, None, "narrow"):
        lab.reload(RULE, credentials={"crm": CREDENTIAL | ({"scopes": scopes} if scopes else {})})
        assert sandbox.get("api.test/").status == 200
    assert [form.get("scope") for form in server.forms] == [None, "narrow"]


def test_an_oauth_client_fetches_its_own_token_with_placeholders_alone(lab):
    server = OAuthServer(lab)
    sandbox = serve(lab)
    script = f"""
import os
from authlib.integrations.requests_client import OAuth2Session
session = OAuth2Session("agents", os.environ["CRM_TOKEN"])
print(session.fetch_token("{TOKEN_URL}", grant_type="client_credentials")["access_token"])
print(session.get("https://api.test/").json()["owner"])"""
    assert sandbox.run(sys.executable, "-c", script).stdout.split() == [
        sandbox.env["CRM_TOKEN"],
        "agents",
    ]
    assert len(server.forms) == 1

    lab.reload({"deny": "login.test"}, RULE, credentials={"crm": CREDENTIAL})
    assert sandbox.post("login.test/token", b"x").outcome == (403, "denied_by_rule")


def test_a_token_that_still_works_outlasts_a_renewal_that_fails(lab):
    server = OAuthServer(lab)
    server.api.route("/never")(lambda exchange: exchange.respond(b"", 401))
    first, second = serve(lab), lab.gateway.register()
    first.get("api.test/")
    server.login.route("/token")(lambda e: respond_json(e, {}, 429, {"Retry-After": "3600"}))
    first.get("api.test/never")

    def has_asked_again():
        assert second.get("api.test/").status == 200
        return len(server.login.requests) == 2

    wait_until(has_asked_again, "a renewal")
    lab.exeat.set_secret("crm", "another-client-secret")
    assert second.get("api.test/").outcome == UNAVAILABLE


def test_a_late_answer_to_a_refresh_is_not_given_up_on(lab):
    server = OAuthServer(lab)
    server.before_token = lambda: time.sleep(1)
    secrets = {"crm.refresh": server.refresh_token_for("al")}
    sandbox = serve(lab, flow="refresh_token", secrets=secrets, timeouts={"provider": "500ms"})
    assert sandbox.get("api.test/").status == 200


def test_kill_9_among_refreshes_never_goes_back_behind_a_token_that_was_used(lab):
    api, login = lab.origin(), lab.origin("login.test")
    pauses, asked = random.Random(5), []

    @login.route("/token")
    def refresh(exchange):
        asked.append(dict(parse_qsl(exchange.read_all().decode()))["refresh_token"])
        number = f"{int(asked[-1][-12:]) + 1:012}"
        respond_json(exchange, {"access_token": f"a{number}", "refresh_token": f"r{number}"})

    def keep_asking():
        with contextlib.suppress(OSError, AssertionError):
            while True:
                sandbox.get("api.test/")

    sandbox = serve(lab, flow="refresh_token", lifetime="1ms", secrets={"crm.refresh": f"r{0:012}"})
    for _ in range(15):
        (asker := threading.Thread(target=keep_asking)).start()
        time.sleep(pauses.uniform(0.02, 0.1))
        lab.gateway.kill()
        asker.join()
        lab.gateway.start()
        used = max(map(bearer, api.requests), default="a")
        assert sandbox.get("api.test/").status == 200
        assert asked[-1][1:] >= used[1:]


def test_a_token_goes_with_the_source_of_its_secret(lab):
    OAuthServer(lab)
    source = {"command": ["sh", "-c", 'echo "$VALUE"'], "env": {"VALUE": "inner"}}
    settings = {"credentials": {"crm": CREDENTIAL}}
    sandbox = lab.serve(
        RULE, sources={"crm": source}, secrets={"inner": SECRET}, **settings
    ).register()
    for value, status in ((SECRET, 200), ("a-wrong-client-secret", 502), (SECRET, 200)):
        lab.exeat.set_secret("inner", value)
        assert sandbox.get("api.test/").status == status
    lab.reload(RULE, **settings)
    assert sandbox.get("api.test/").outcome == UNAVAILABLE


def test_open_streams_do_not_pile_up_what_they_have_scanned_for(lab, measured_memory):
    api, login = lab.origin(), lab.origin("login.test")
    api.route("/hold")(Held())
    login.handler = lambda e: respond_json(e, {"access_token": random.randbytes(750).hex()})
    sandbox = serve(lab, lifetime="1ms")
    for _ in range(2):
        sandbox.connect().begin_get("/hold").read_until(b"first\n")

    def peak_after(mints):
        assert {sandbox.get("api.test/").status for _ in range(mints)} == {200}
        return lab.gateway.peak_memory()

    before = peak_after(70)
    assert peak_after(20) - before < 64 << 20
