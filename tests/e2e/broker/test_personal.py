"""Personal credentials, and signing in for them."""

import re
import subprocess
import urllib.error
import urllib.request

import pytest
from oauth_server import CREDENTIAL, LOGIN, RULE, OAuthServer

from harness.lab import API_CREDENTIAL, API_RULE, SECRET, free_address
from harness.waiting import PATIENCE

KEYS = {"alice": "alices-key-4f9a27c1d0e8", "bob": "bobs-key-83b1e6f70a5c"}
PERSONAL = API_CREDENTIAL["api"] | {"scope": "personal"}


def serve_keys(lab, *rules, **credentials):
    origin = lab.origin()
    lab.serve(
        *rules, API_RULE, credentials={"api": PERSONAL} | credentials, secrets={"api": SECRET}
    )
    for user, key in KEYS.items():
        lab.exeat.set_secret("api", key, "--user", user)
    return origin


def test_each_user_gets_their_own_key_and_nobody_the_shared_one(lab):
    origin = serve_keys(lab)
    for user in ("alice", "bob", "alice", "bob"):
        assert lab.gateway.register("--user", user).get("api.test/").status == 200
        assert origin.requests[-1].headers.get("x-api-key") == KEYS[user]

    for options, words in (([], b"has no user"), (["--user", "Alice"], b"set api --user Alice")):
        refused = lab.gateway.register(*options).get("api.test/")
        assert refused.outcome == (502, "credential_unavailable") and words in refused.body
    assert len(origin.requests) == 4


def test_a_guess_at_another_users_key_is_not_confirmed(lab):
    serve_keys(lab)
    alice = lab.gateway.register("--user", "alice")
    assert alice.post("api.test/", KEYS["alice"].encode()).outcome == (403, "sensitive_data")
    assert alice.post("api.test/", KEYS["bob"].encode()).status == 200


def test_one_profile_runs_shared_or_closed(lab):
    lab.origin("web.test")
    bot = {"hosts": ["api.test"], "header": "x-api-key", "secret": "api"}
    untrusted = {"allow": "web.test", "marks": ["untrusted"]}
    origin = serve_keys(lab, untrusted, api=PERSONAL | {"without_user": "bot"}, bot=bot)
    shared, closed = lab.gateway.register(), lab.gateway.register("--user", "bob")
    assert shared.env["API_KEY"] == closed.env["API_KEY"]

    for sandbox in (shared, closed):
        assert sandbox.get("api.test/", {"x-api-key": sandbox.env["API_KEY"]}).status == 200
        assert sandbox.get("web.test/").status == 200
    assert [r.headers.get("x-api-key") for r in origin.requests] == [SECRET, KEYS["bob"]]
    assert shared.get("web.test/").status == 200
    assert closed.get("web.test/").outcome == (403, "trifecta")


class SignIn:
    """A running `exeat login`."""

    def __init__(self, lab, *options):
        command = [*lab.exeat.program, "login", "crm", *options]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(command, env=lab.exeat.env, text=True, **pipes)
        self.words = self.process.stderr.readline()
        self.url = self.process.stderr.readline().removeprefix("exeat: ").strip()
        assert self.url, self.words

    def finish(self, pasted=""):
        printed = self.process.communicate(pasted, PATIENCE)
        return self.process.returncode, "".join(printed)


def visit(url):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
            return answer.status
    except urllib.error.HTTPError as error:
        return error.code


def serve_login(lab, **keys):
    server = OAuthServer(lab)
    credential = CREDENTIAL | LOGIN | {"scope": "personal"} | keys
    lab.serve(
        RULE,
        credentials={"crm": credential},
        secrets={} if "client_id" in keys else {"crm": SECRET},
    )
    return server


def owner_seen_by(lab, user):
    return lab.gateway.register("--user", user).get("api.test/").json()["owner"]


@pytest.mark.parametrize("client", ["confidential", "public", "fixed_port"])
def test_two_people_sign_in_by_code_with_pkce(lab, client):
    fixed = {"redirect_url": f"http://127.0.0.1:{free_address()[1]}/back"}
    server = serve_login(
        lab, **{"public": {"client_id": "public"}, "fixed_port": fixed}.get(client, {})
    )
    refused = lab.gateway.register("--user", "alice").get("api.test/")
    assert b"exeat login crm --user alice" in refused.body

    alice = SignIn(lab, "--user", "alice")
    back = server.authorize(alice.url, "alice")
    assert visit(re.sub(r"state=[^&]+", "state=forged", back)) == 404
    assert visit(back) == 200
    assert alice.finish()[0] == 0
    bob = SignIn(lab, "--user", "bob")
    assert bob.finish(server.authorize(bob.url, "bob") + "\r\n")[0] == 0

    assert [owner_seen_by(lab, user) for user in ("alice", "bob", "alice")] == [
        "alice",
        "bob",
        "alice",
    ]
    assert lab.exeat.record("secret", action="signed_in", user="bob")["actor"]


def test_signing_in_by_device(lab):
    server = serve_login(lab)
    sign_in = SignIn(lab, "--user", "alice", "--device")
    server.login.wait_for("/token")
    server.approvals[re.search(r"enter (\S+):", sign_in.words)[1]] = ("alice", True)
    assert sign_in.finish()[0] == 0
    assert owner_seen_by(lab, "alice") == "alice"


def test_a_sign_in_with_no_refresh_token_replaces_one_that_had_one(lab):
    server = serve_login(lab)
    for account in ("first", "second"):
        sign_in = SignIn(lab, "--user", "alice")
        assert sign_in.finish(server.authorize(sign_in.url, account))[0] == 0
        assert owner_seen_by(lab, "alice") == account
        server.gives_refresh_tokens = False


def test_a_sign_in_that_fails_says_why_and_stores_nothing(lab):
    server = serve_login(lab)
    sign_in = SignIn(lab, "--user", "alice")
    status, printed = sign_in.finish(server.authorize(sign_in.url, None))
    assert status == 1 and "access_denied" in printed
    assert "--user" in lab.exeat.refusal("login", "crm")
    assert "no credential" in lab.exeat.refusal("login", "other")
    assert [secret["name"] for secret in lab.exeat.json("secret", "list")] == ["crm"]
