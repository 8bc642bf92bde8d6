"""Presets at work, on origins that stand in for the real hosts. tests/config has their tables."""

import pytest

from harness.handlers import GitServer
from harness.lab import SECRET
from harness.program import ROOT
from harness.sandbox import basic

MESSAGES = "api.anthropic.com/v1/messages"
GEMINI = "generativelanguage.googleapis.com/v1beta/models/gemini-2.5-pro:generateContent"


@pytest.mark.parametrize(
    ("preset", "url", "variable", "header", "form"),
    [
        ("anthropic", MESSAGES, "ANTHROPIC_API_KEY", "x-api-key", "{}"),
        ("openai", "api.openai.com/v1/responses", "OPENAI_API_KEY", "authorization", "Bearer {}"),
        ("gemini", GEMINI, "GEMINI_API_KEY", "x-goog-api-key", "{}"),
    ],
)
def test_a_model_is_reached_with_our_key_or_not_at_all(lab, preset, url, variable, header, form):
    host = url.partition("/")[0]
    origin = lab.origin(host)
    sandbox = lab.serve(profile={"presets": [preset]}).register()
    ours = {header: form.format(sandbox.env[variable])}
    theirs = {header: form.format("somebody-elses-key")}

    unset = sandbox.post(url, b"{}", ours)
    assert unset.status == 502 and f"exeat secret set {preset}".encode() in unset.body
    assert sandbox.post(url, b"{}", theirs).headers.get("exeat-reason") == "foreign_credential"

    lab.exeat.set_secret(preset, SECRET)
    assert sandbox.post(url, b"{}", ours).status == 200
    assert sandbox.post(url, b"{}").status == 200
    assert sandbox.post(url, b"{}", theirs).headers.get("exeat-reason") == "foreign_credential"
    assert sandbox.post(f"{host}/v1/files", b"x", ours).headers.get("exeat-reason") == "no_rule"
    assert [r.headers.get(header) for r in origin.requests] == [form.format(SECRET)] * 2


@pytest.mark.parametrize(("preset", "user"), [("github", "x-access-token"), ("gitlab", "oauth2")])
def test_git_clones_with_a_key_and_pushes_only_by_a_rule(lab, preset, user):
    lab.origin(f"{preset}.com").handler = GitServer(lab.folder, basic(user, SECRET))
    profile = {"presets": [{"preset": preset, "credential": preset}]}
    sandbox = lab.serve(profile=profile, secrets={preset: SECRET}).register()

    def git(folder, *arguments, status=0):
        return sandbox.run("git", "-C", lab.folder / folder, *arguments, status=status)

    git(".", "init", "--bare", "--initial-branch=main", "acme/app.git")
    git(".", "init", "first")
    git("first", "commit", "--allow-empty", "--message", "Begin")
    git("first", "push", "../acme/app.git", "HEAD:main")
    git(".", "clone", f"https://{preset}.com/acme/app.git", "clone")
    git("clone", "commit", "--allow-empty", "--message", "Go on")

    assert "main -> main (exeat: no_rule)" in git("clone", "push", status=1).stderr
    assert git("acme/app.git", "log", "--format=%s").stdout == "Begin\n"
    push = {"allow": f"POST {preset}.com/acme/app.git/git-receive-pack", "credential": preset}
    lab.reload(push, profile=profile)
    git("clone", "push")
    assert git("acme/app.git", "log", "--format=%s").stdout == "Go on\nBegin\n"


def test_a_stored_key_is_not_sent_by_a_preset_that_works_without_one(lab):
    origin = lab.origin("api.github.com")
    sandbox = lab.serve(profile={"presets": "GitHub"}, secrets={"github": SECRET}).register()

    assert sandbox.get("api.github.com/repos/acme/app").status == 200
    assert origin.requests[0].headers.get("authorization") is None
    assert "GITHUB_TOKEN" not in sandbox.env


def test_gitlab_gets_its_key_in_place_of_the_token_that_lfs_was_given(lab):
    origin = lab.origin("gitlab.com")
    profile = {"presets": {"preset": "gitlab", "credential": "gitlab"}}
    sandbox = lab.serve(profile=profile, secrets={"gitlab": SECRET}).register()

    sandbox.get("gitlab.com/api/v4/user", {"PRIVATE-TOKEN": sandbox.env["GITLAB_TOKEN"]})
    sandbox.get("gitlab.com/a/b.git/gitlab-lfs/objects/02b5", {"Authorization": basic("u", "lfs")})

    api, lfs = origin.requests
    assert api.headers.get("private-token") == SECRET
    assert lfs.headers.get("authorization") == basic("oauth2", SECRET)


def test_the_command_shows_every_preset_and_needs_no_home(exeat):
    listed = exeat.json("presets")
    names = sorted(file.stem for file in (ROOT / "config/presets").glob("*.yaml"))
    assert [preset["name"] for preset in listed] == names
    assert [line.split()[0] for line in exeat.run("presets").stdout.splitlines()[1:]] == names

    github = exeat.json("presets", "GitHub")
    assert (github["key"], github["variable"]) == ("optional", "GITHUB_TOKEN")
    carries = {rule["host"]: rule["carries_key"] for rule in github["rules"]}
    assert list(carries) == github["hosts"]
    assert carries["api.github.com"] and not carries["codeload.github.com"]
    text = exeat.run("presets", "github").stdout
    assert all(rule["allow"] in text and rule["why"] in text for rule in github["rules"])

    assert "did you mean 'crates'?" in exeat.refusal("presets", "crate")
    assert not exeat.home.exists()


def test_the_manual_names_every_preset_with_its_hosts(exeat):
    rows = (ROOT / "docs/presets.md").read_text().partition("## Safe outlets")[0].splitlines()
    for preset in exeat.json("presets"):
        (row,) = (row for row in rows if row.startswith(f"| `{preset['name']}` |"))
        assert [host for host in preset["hosts"] if f"`{host}`" not in row] == []


def test_explain_takes_presets(exeat):
    exeat.run("init")
    answer = exeat.json("explain", "--preset", "NPM, anthropic", "POST", MESSAGES)
    assert (answer["source"], answer["credential"]) == ("preset anthropic", "anthropic")
    exeat.run("explain", "POST", MESSAGES, status=1)
    exeat.run("explain", "--preset", "npm", "PUT", "registry.npmjs.org/left-pad", status=1)
