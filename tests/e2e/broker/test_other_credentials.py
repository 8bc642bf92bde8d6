"""Client certificates, keys in a query, and secrets that are kept elsewhere."""

import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from servers import respond_json

from harness import pki
from harness.codings import leaks
from harness.lab import API_CREDENTIAL, API_RULE, SECRET
from harness.waiting import wait_until

UNAVAILABLE = (502, "credential_unavailable")
CLIENTS = pki.authority("Clients")
OTHER = "heron/Basalt+20ce-77d1_Copper=Meadow"


def bundle(**options):
    identity = pki.leaf("agents.test", CLIENTS, **options)
    return identity.key_pem + identity.certificate_pem


def test_a_client_certificate_is_shown_only_under_its_rule(lab, origin_protocol):
    origin = lab.origin(protocol=origin_protocol)
    origin.require_client_certificate(CLIENTS)
    sandbox = lab.serve(
        {"allow": "api.test/alone", "credential": "tls"},
        {"allow": "api.test/both", "credential": "api"},
        "api.test/open",
        credentials={
            "tls": {"type": "mtls", "hosts": ["api.test"]},
            "api": API_CREDENTIAL["api"] | {"client_certificate": "tls"},
        },
        secrets={"tls": bundle(), "api": SECRET},
    ).register()
    client = sandbox.connect()
    assert [client.get(path).status for path in ("/alone", "/both", "/open")] == [200, 200, 502]
    assert [request.headers.get("x-api-key") for request in origin.requests] == [None, SECRET]

    for value, words in ((bundle(expired=True), b"expired"), (SECRET, b"the secret tls")):
        lab.exeat.set_secret("tls", value)
        refused = client.get("/alone")
        assert refused.outcome == UNAVAILABLE and words in refused.body


def test_a_key_goes_in_its_query_parameter_and_no_further(lab, origin_protocol):
    origin = lab.origin(protocol=origin_protocol)
    origin.handler = lambda exchange: exchange.respond(b"", 302, {"Location": exchange.target})
    credential = {"hosts": ["api.test"], "query": "api_key", "env": "API_KEY"}
    sandbox = lab.serve(
        API_RULE, credentials={"api": credential}, secrets={"api": SECRET}
    ).register()
    placeholder, key = sandbox.env["API_KEY"], quote(SECRET, safe="")

    answers = [
        sandbox.get(f"api.test/a?x=%2f&api_key={placeholder}&q={placeholder}"),
        sandbox.get("api.test/b"),
    ]
    assert origin.targets == [f"/a?x=%2f&api_key={key}&q={placeholder}", f"/b?api_key={key}"]
    assert not leaks(SECRET, repr(answers) + repr(lab.exeat.audit_lines()))
    for query in ("api_key=someone-elses", f"api_key={placeholder}&api%5Fkey=someone-elses"):
        assert sandbox.get(f"api.test/?{query}").outcome == (403, "foreign_credential")


def serve_from(lab, source, *options, scope="shared", **secrets):
    origin = lab.origin()
    origin.handler = lambda exchange: exchange.respond(exchange.headers.get("x-api-key").encode())
    config = {
        "credentials": {"api": API_CREDENTIAL["api"] | {"scope": scope}},
        "sources": {"api": source},
    }
    return origin, lab.serve(API_RULE, secrets=secrets, **config).register(*options)


def key_sent(origin, sandbox):
    answer = sandbox.get("api.test/")
    assert answer.status == 200 and set(answer.body) == {ord("*")}, answer
    return origin.requests[-1].headers.get("x-api-key")


def test_a_file_is_read_again_after_its_cache_time(lab):
    file = lab.folder / "key"
    origin, sandbox = serve_from(lab, {"file": str(file), "cache": "1s"})
    assert sandbox.get("api.test/").outcome == UNAVAILABLE
    file.write_bytes(f"\ufeff{SECRET}\r\n".encode())
    wait_until(lambda: sandbox.get("api.test/").status == 200, "the file to be read")
    assert key_sent(origin, sandbox) == SECRET

    file.write_text(OTHER)
    time.sleep(1)
    assert key_sent(origin, sandbox) == OTHER
    assert sandbox.post("api.test/", SECRET.encode()).outcome == (403, "sensitive_data")
    assert "has a source" in lab.exeat.run("secret", "set", "api", stdin=SECRET, status=1).stderr


def test_a_command_runs_once_for_all_and_gets_only_what_it_is_given(lab):
    lab.exeat.env["UNRELATED_KEY"] = "private"
    runs = lab.folder / "runs"
    script = f'echo "ran$UNRELATED_KEY" >> {runs}; sleep 0.3; echo "$SESSION"'
    source = {"command": ["sh", "-c", script], "env": {"SESSION": "session"}}
    origin, sandbox = serve_from(lab, source, session=SECRET)
    with ThreadPoolExecutor(10) as pool:
        assert set(pool.map(lambda _: key_sent(origin, sandbox), range(10))) == {SECRET}
    assert runs.read_text() == "ran\n"


@pytest.mark.parametrize("script", ['echo "$S"; exit 3', "true", "sleep 60", "yes"])
def test_a_command_that_fails_closes_the_gate(lab, script):
    origin = lab.origin()
    sources = {"api": {"command": ["sh", "-c", script], "env": {"S": "session"}}}
    settings = {"credentials": API_CREDENTIAL, "sources": sources, "timeouts": {"provider": "1s"}}
    refused = (
        lab.serve(API_RULE, secrets={"session": SECRET}, **settings).register().get("api.test/")
    )
    assert refused.outcome == UNAVAILABLE and not leaks(SECRET, refused.body)
    assert not origin.requests


def test_a_users_name_cannot_lead_to_anothers_file(lab):
    (lab.folder / "alice").write_text(SECRET)
    origin, alice = serve_from(
        lab, {"file": f"{lab.folder}/{{user}}"}, "--user", "alice", scope="personal"
    )
    assert key_sent(origin, alice) == SECRET
    for user in ("bob", "./alice", f"../{lab.folder.name}/alice"):
        assert lab.gateway.register("--user", user).get("api.test/").outcome == UNAVAILABLE


def test_a_vault_server_gets_its_token_and_namespace(lab):
    server = lab.origin("vault.test")
    server.handler = lambda e: respond_json(e, {"data": {"data": {"key": SECRET}, "metadata": {}}})
    place = {"address": "https://vault.test", "path": "secret/data/api", "field": "key"}
    origin, sandbox = serve_from(
        lab, {"vault": place | {"namespace": "team", "token_secret": "login"}}, login=OTHER
    )
    assert key_sent(origin, sandbox) == key_sent(origin, sandbox) == SECRET
    (asked,) = server.requests
    assert asked.target == "/v1/secret/data/api"
    assert [asked.headers.get(f"x-vault-{name}") for name in ("token", "namespace")] == [
        OTHER,
        "team",
    ]
