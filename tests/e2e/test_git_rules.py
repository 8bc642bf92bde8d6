"""Pushes by real git, under rules on refs and with their packs scanned."""

import base64
import gzip
import random

import pytest

from harness.handlers import MIB, GitServer
from harness.lab import SECRET
from harness.made_up import TOKEN
from harness.program import findings
from harness.sandbox import basic

FORGE = {"allow": "git.test", "credential": "forge"}
AGENT_BRANCHES = {**FORGE, "git": {"repositories": ["acme/app"], "refs": ["agent/*"]}}
CREDENTIALS = {"forge": {"hosts": "git.test", "basic_user": "git"}}
PROSE = "".join(f"Line {number} of a file that is worth a delta.\n" for number in range(400))


class Clone:
    """Of acme/app, which has `main`, `agent/old` and a file."""

    def __init__(self, lab, *rules, version="HTTP/1.1"):
        self.origin = lab.origin("git.test", "both")
        self.origin.handler = GitServer(lab.folder, basic("git", SECRET))
        gateway = lab.serve(*rules, credentials=CREDENTIALS, secrets={"forge": SECRET})
        self.sandbox = gateway.register()
        self.folder = lab.folder / "clone"
        self.server = lab.folder / "acme/app.git"
        for name in ("app", "other"):
            self.sandbox.run("git", "init", "--bare", lab.folder / f"acme/{name}.git")
        self.sandbox.run("git", "init", "--initial-branch=main", self.folder)
        self.git("config", "http.version", version)
        self.git("remote", "add", "origin", "https://git.test/acme/app.git")
        self.commit(PROSE.encode())
        self.git("push", self.server, "main", "main:agent/old")

    def git(self, *arguments, status=0):
        return self.sandbox.run("git", "-C", self.folder, *arguments, status=status)

    def commit(self, content, name="file", message="Change"):
        (self.folder / name).write_bytes(content)
        self.git("add", name)
        self.git("commit", "--message", message)

    def refs(self):
        return self.git("ls-remote", self.server).stdout

    def refused(self, *arguments):
        """What git prints about a push, which must change nothing."""
        before = self.refs()
        printed = self.git("push", *arguments, status=1).stderr
        assert self.refs() == before
        return printed


@pytest.mark.parametrize("version", ["HTTP/1.1", "HTTP/2"])
def test_a_rule_limits_repositories_and_refs_and_git_says_why(lab, version):
    clone = Clone(lab, AGENT_BRANCHES, version=version)
    clone.commit(b"new\n")
    clone.git("tag", "agent/v1")

    clone.git("push", "origin", "HEAD:agent/fix")
    assert "refs/heads/agent/fix" in clone.refs()
    assert lab.exeat.record("request", method="POST")["acts"] == ["update refs/heads/agent/fix"]
    clone.git("fetch", "origin")

    for arguments, act in [
        (("origin", "main"), "update refs/heads/main"),
        (("origin", "HEAD:agent/more", "main"), "update refs/heads/main"),
        (("origin", ":agent/old"), "delete refs/heads/agent/old"),
        (("origin", "refs/tags/agent/v1"), "update refs/tags/agent/v1"),
        (("https://git.test/acme/other", "HEAD:refs/heads/agent/x"), "update refs/heads/agent/x"),
    ]:
        printed = clone.refused(*arguments)
        assert "[remote rejected]" in printed and "(exeat: no_rule)" in printed
        assert f"asks for `{act}`, which is not allowed by the rule" in printed
        assert act in lab.exeat.record("request", decision="deny")["acts"]
    assert (
        sum(request.target.endswith("/git-receive-pack") for request in clone.origin.requests) == 1
    )


def test_a_rule_can_allow_deletes_and_tags_and_a_deny_wins(lab):
    clone = Clone(
        lab,
        {**FORGE, "git": {"deletes": True, "tags": True}},
        {"deny": "git.test", "git": {"refs": ["main"]}},
    )
    clone.commit(b"new\n")
    clone.git("tag", "v1")
    clone.git("push", "origin", "v1", ":agent/old")
    assert "refs/tags/v1" in clone.refs() and "agent/old" not in clone.refs()
    assert "main -> main (exeat: denied_by_rule)" in clone.refused("origin", "main")


@pytest.mark.parametrize("rule", [FORGE, AGENT_BRANCHES], ids=["any_push", "ruled_push"])
def test_a_token_is_found_anywhere_in_a_pack(lab, rule):
    clone = Clone(lab, rule)

    def is_stopped():
        printed = clone.refused("origin", "HEAD:agent/old")
        clone.git("reset", "--hard", "origin/agent/old")
        return "(exeat: sensitive_data)" in printed and "github-token was found" in printed

    clone.git("fetch", "origin")
    clone.commit(PROSE.replace("Line 200", TOKEN.decode()).encode())
    assert is_stopped(), "in a delta"
    clone.commit(b"key = " + TOKEN, "settings")
    clone.commit(b"key = none", "settings")
    assert is_stopped(), "in history"
    clone.commit(b"new\n", message=f"Use {TOKEN.decode()}")
    assert is_stopped(), "in a message"


def test_a_token_that_a_delta_completes_is_found_under_a_git_rule(lab):
    clone = Clone(lab, AGENT_BRANCHES)
    broken = TOKEN[:20] + b" " + TOKEN[20:]
    clone.commit(PROSE.encode().replace(b"Line 200", broken))
    clone.git("push", "origin", "HEAD:agent/old")
    clone.commit(PROSE.encode().replace(b"Line 200", TOKEN))
    assert "(exeat: sensitive_data)" in clone.refused("origin", "HEAD:agent/old")


@pytest.mark.parametrize("spell", [bytes, base64.encodebytes], ids=["raw", "base64"])
def test_a_change_to_a_committed_archive_is_unpacked_whole(lab, spell):
    clone = Clone(lab, AGENT_BRANCHES)
    noise = random.Random(1).randbytes(100_000).hex().encode()
    clone.commit(spell(gzip.compress(noise, mtime=0)))
    clone.commit(spell(gzip.compress(noise + b" " + TOKEN, mtime=0)))
    clone.commit(spell(gzip.compress(noise + b" " + PROSE.encode(), mtime=0)))
    assert "(exeat: sensitive_data)" in clone.refused("origin", "HEAD:agent/old")


def test_a_delta_without_its_base_is_recorded_and_a_rule_can_refuse_it(lab):
    clone = Clone(lab, FORGE)
    clone.commit(PROSE.encode() + b"more")
    clone.git("push", "origin", "main")
    result = lab.exeat.result_of("/acme/app.git/git-receive-pack")
    assert (result["inspected"], findings(result)) == (False, [("uninspected:git-delta", "log", 1)])

    lab.reload({**FORGE, "uninspectable": "block-all"}, credentials=CREDENTIALS)
    clone.commit(PROSE.encode() + b"more and more")
    assert "push with -c pack.window=0" in clone.refused("origin", "main")
    clone.git("-c", "pack.window=0", "push", "origin", "main")


def test_a_history_with_deltas_and_a_broken_fixture_passes_under_a_git_rule(lab):
    clone = Clone(lab, AGENT_BRANCHES)
    for number in range(12):
        clone.commit(PROSE.encode() + b"%d" % number, f"file-with-a-long-name-{number}")
    clone.commit(gzip.compress(PROSE.encode())[:-40], "fixture.gz")
    clone.git("push", "origin", "HEAD:agent/old")
    result = lab.exeat.result_of("/acme/app.git/git-receive-pack")
    assert findings(result) == [("uninspected:gzip", "log", 1)]


@pytest.mark.parametrize(
    ("git", "cause"),
    [
        ({"refs": "main,master"}, "write a list like"),
        ({"refs": "origin/main"}, "nothing under 'refs' can be named"),
        ({"repositories": "git.test/acme/app"}, "starts with the host"),
        ({"repositories": "other/app"}, "outside the rule's path"),
    ],
)
def test_a_deny_that_could_never_match_is_an_error(lab, git, cause):
    lab.configure({"deny": "git.test/acme/**", "git": git})
    assert cause in lab.exeat.refusal("check")


def test_a_push_that_streams_is_refused_in_gits_words_too(lab):
    clone = Clone(lab, AGENT_BRANCHES)
    noise = random.Random(1).randbytes(4 * MIB)
    clone.commit(noise, "data")
    assert "main -> main (exeat: no_rule)" in clone.refused("origin", "main")
    clone.git("push", "origin", "HEAD:agent/big")
    clone.commit(noise[::-1] + b"\n" + TOKEN + b"\n", "more")
    assert "(exeat: sensitive_data)" in clone.refused("origin", "HEAD:agent/big")


def test_a_push_that_cannot_be_read_is_refused(lab):
    clone = Clone(lab, AGENT_BRANCHES)
    headers = {"Content-Type": "application/x-git-receive-pack-request"}
    response = clone.sandbox.post("git.test/acme/app.git/git-receive-pack", b"zzzz", headers)
    assert response.outcome == (403, "uninspectable") and clone.origin.requests == []
