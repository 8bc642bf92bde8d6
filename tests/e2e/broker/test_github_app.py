"""Installation tokens, with real git, against a stand-in that verifies the app's JWT."""

import json
from datetime import UTC, datetime, timedelta

import jwt
import pytest
from servers import bearer, new_token, pem, respond_json, rsa_key

from harness.handlers import GitServer
from harness.sandbox import basic
from harness.waiting import wait_until

KEY = rsa_key()
CREDENTIAL = {
    "type": "github_app",
    "app_id": "4242",
    "repositories": ["acme/web"],
    "permissions": {"contents": "write", "pull-requests": "read"},
    "hosts": ["github.com", "api.github.com"],
    "env": "GITHUB_TOKEN",
}


class GitHub:
    def __init__(self, lab):
        self.live = []
        self.wishes = []
        self.is_down = False
        self.api = lab.origin("api.github.com")
        self.api.route("/repos/acme/web/installation")(
            lambda exchange: self.as_app(exchange, {"id": 7})
        )
        self.api.route("/app/installations/7/access_tokens")(self.mint)
        self.api.route("/installation/token")(self.revoke)
        self.api.handler = lambda exchange: exchange.respond(
            b"", 200 if bearer(exchange) in self.live else 401
        )
        self.folder = lab.folder
        lab.origin("github.com").handler = self.serve_git

    def serve_git(self, exchange):
        GitServer(self.folder, basic("x-access-token", self.live[-1]))(exchange)

    def as_app(self, exchange, answer, status=200):
        claims = jwt.decode(bearer(exchange), KEY.public_key(), ["RS256"], issuer="4242")
        assert claims["exp"] - claims["iat"] <= 600 and exchange.headers.get("user-agent")
        respond_json(exchange, answer, status)

    def mint(self, exchange):
        self.wishes.append(json.loads(exchange.read_all()))
        self.live.append(new_token())
        ends = (datetime.now(UTC) + timedelta(hours=1)).strftime("%Y-%m-%dT%H:%M:%SZ")
        self.as_app(exchange, {"token": self.live[-1], "expires_at": ends}, 201)

    def revoke(self, exchange):
        assert exchange.method == "DELETE"
        if not self.is_down:
            self.live.remove(bearer(exchange))
        exchange.start(503 if self.is_down else 204, {"Content-Length": "0"}, end=True)


@pytest.fixture
def github(lab):
    github = GitHub(lab)
    rules = [{"allow": host, "credential": "app"} for host in CREDENTIAL["hosts"]]
    lab.serve(*rules, credentials={"app": CREDENTIAL}, secrets={"app": pem(KEY)})
    return github


def test_git_pushes_with_a_narrow_token_that_ends_with_its_sandbox(lab, github):
    other, sandbox = lab.gateway.register(), lab.gateway.register()
    assert other.get("api.github.com/").status == 200
    work = lab.folder / "work"
    sandbox.run("git", "init", "--bare", lab.folder / "acme/web.git")
    sandbox.run("git", "clone", "https://github.com/acme/web.git", work)
    sandbox.run("git", "-C", work, "commit", "--allow-empty", "--message", "First")
    sandbox.run("git", "-C", work, "push", "origin", "HEAD:refs/heads/main")
    narrow = {
        "repositories": ["web"],
        "permissions": {"contents": "write", "pull_requests": "read"},
    }
    assert github.wishes == [narrow, narrow]

    kept = github.live[0]
    lab.exeat.run("sandbox", "revoke", sandbox.id)
    lab.exeat.record("token", action="revoked", sandbox=sandbox.id)
    assert github.live == [kept]


def test_a_token_is_revoked_when_its_sandbox_expires(lab, github):
    assert lab.gateway.register("--ttl", "3s").get("api.github.com/").status == 200
    wait_until(lambda: not github.live, "the token to be revoked")


@pytest.mark.parametrize("mishap", ["crash", "outage"])
def test_a_revocation_is_not_lost(lab, github, mishap):
    sandbox = lab.gateway.register()
    sandbox.get("api.github.com/")
    if mishap == "crash":
        lab.gateway.kill()
        lab.exeat.run("sandbox", "revoke", sandbox.id)
        lab.gateway.start()
    else:
        github.is_down = True
        lab.exeat.run("sandbox", "revoke", sandbox.id)
        lab.exeat.record("token", action="failed")
        github.is_down = False
    wait_until(lambda: not github.live, "the token to be revoked")


def test_githubs_reason_reaches_the_sandbox(lab, github):
    reason = {"message": "The permissions requested are not granted to this installation."}
    github.api.route("/app/installations/7/access_tokens")(
        lambda exchange: respond_json(exchange, reason, 422)
    )
    refused = lab.gateway.register().get("api.github.com/")
    assert (
        refused.outcome == (502, "credential_unavailable")
        and reason["message"].encode() in refused.body
    )
