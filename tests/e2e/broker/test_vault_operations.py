"""Roll-back, expiry, last use, the master key, backups, imports, and crashes among them."""

import base64
import contextlib
import io
import json
import random
import shutil
import threading
import time

import dotenv
import httpx
import pytest

from harness.codings import leaks
from harness.lab import API_CREDENTIAL, API_RULE, SECRET

NEXT = "heron/Basalt+20ce-77d1_Copper=Meadow"
BACKUP = {"EXEAT_BACKUP_PASSPHRASE": "correct horse"}


def key_sent(origin, sandbox):
    assert sandbox.get("api.test/").status == 200
    return origin.requests[-1].headers.get("x-api-key")


def test_a_roll_back_is_a_new_version_of_an_old_value(lab, exeat):
    origin = lab.origin()
    sandbox = lab.serve_with_key().register()
    assert "no such earlier version" in exeat.refusal("secret", "rollback", "api")
    exeat.set_secret("api", NEXT)
    assert exeat.json("secret", "rollback", "api")["version"] == 3
    assert key_sent(origin, sandbox) == SECRET
    exeat.run("secret", "rollback", "api", "--to", "2")
    assert key_sent(origin, sandbox) == NEXT
    assert [each["version"] for each in exeat.json("secret", "history", "api")] == [4, 3, 2, 1]
    assert exeat.record("secret", action="rolled_back", version=4, copy_of=2)["actor"]


def test_an_expired_secret_is_not_sent_and_no_older_one_is_either(lab, exeat):
    origin = lab.origin()
    sandbox = lab.serve_with_key().register()
    for when in ("2001-01-01", "90", "soon"):
        assert "--expires" in exeat.refusal("secret", "set", "api", "--expires", when, stdin=NEXT)
    exeat.set_secret("api", NEXT, "--expires", "2s")
    assert key_sent(origin, sandbox) == NEXT
    time.sleep(2)
    refused = sandbox.get("api.test/")
    assert refused.outcome == (502, "credential_unavailable")
    assert exeat.json("secret", "list")[0]["expires"].encode() in refused.body


def test_the_last_use_is_listed_and_outlasts_a_restart(lab, exeat):
    lab.origin()
    gateway = lab.serve_with_key()
    assert exeat.json("secret", "list")[0]["last_used"] is None
    for name in ("first", "second"):
        gateway.register("--name", name).get("api.test/")
        if name == "second":
            gateway.stop()
        (listed,) = exeat.json("secret", "list")
        assert listed["used_by"] == name and listed["last_used"] > listed["updated"]


@pytest.mark.parametrize("source", ["file", "passphrase", "command"])
def test_the_master_key_rotates_under_traffic(lab, exeat, source):
    origin = lab.origin()
    file, keys = lab.folder / "key", ["11" * 32, "22" * 32]
    file.write_text(keys[0])
    exeat.env |= {"EXEAT_PASSPHRASE": "old words", "EXEAT_NEW_PASSPHRASE": "new words"}
    settings = {
        "file": {},
        "passphrase": {"passphrase": True},
        "command": {"key_command": ["cat", str(file)]},
    }
    sandbox = lab.serve_with_key(vault=settings[source]).register()
    key_file = exeat.home / "master.key" if source == "file" else file
    old = key_file.read_text()

    exeat.run("vault", "rotate-key", stdin=keys[1])
    assert exeat.record("vault", action="key_rotated")["actor"]
    assert key_sent(origin, sandbox) == SECRET
    lab.gateway.stop()
    new = key_file.read_text() if source == "file" else keys[1]
    key_file.write_text(old)
    exeat.refusal("secret", "list")
    key_file.write_text(new)
    exeat.env["EXEAT_PASSPHRASE"] = "new words"
    lab.gateway.start()
    assert key_sent(origin, sandbox) == SECRET


@pytest.mark.sqlite
def test_a_backup_restores_a_lost_home_and_brings_no_token_back(lab, exeat):
    origin = lab.origin()
    old = lab.serve_with_key().register()
    exeat.set_secret("api", NEXT, "--user", "alice", "--expires", "30d")
    file = lab.folder / "backup"
    exeat.run("vault", "backup", file, env=BACKUP)
    assert not leaks(SECRET, file.read_bytes()) and b"alice" not in file.read_bytes()
    assert "exists" in exeat.refusal("vault", "backup", file, env=BACKUP)
    secrets, authority = exeat.json("secret", "list"), exeat.run("ca").stdout
    made = exeat.record("vault", action="backed_up")
    lab.gateway.stop()
    assert "overwrites nothing" in exeat.refusal("vault", "restore", file, env=BACKUP)

    shutil.rmtree(exeat.home)
    lab.configure(API_RULE, credentials=API_CREDENTIAL)
    assert "wrong passphrase" in exeat.refusal(
        "vault", "restore", file, env={"EXEAT_BACKUP_PASSPHRASE": "x"}
    )
    (lab.folder / "cut").write_bytes(file.read_bytes()[:-1])
    assert "damaged" in exeat.refusal("vault", "restore", lab.folder / "cut", env=BACKUP)
    exeat.run("vault", "restore", file, env=BACKUP)
    assert exeat.record("vault", action="restored", sha256=made["sha256"])["actor"]
    assert (exeat.json("secret", "list"), exeat.run("ca").stdout) == (secrets, authority)
    lab.gateway.start()
    assert key_sent(origin, lab.gateway.register()) == SECRET
    assert old.connect(way="plain_proxy").get().outcome == (407, "unknown_sandbox")


def test_kill_9_among_writes_and_key_rotations_loses_nothing_acknowledged(lab, exeat):
    origin = lab.origin()
    sandbox = lab.serve_with_key().register()
    pauses = random.Random(5)
    values = [SECRET]

    def write(acknowledged):
        transport = httpx.HTTPTransport(uds=str(exeat.home / "admin.sock"))
        with (
            httpx.Client(transport=transport, base_url="http://exeat") as api,
            contextlib.suppress(httpx.TransportError),
        ):
            while True:
                values.append(f"value-{len(values):012}")
                encoded = base64.b64encode(values[-1].encode()).decode()
                assert api.put("/v1/secrets/api", json={"value": encoded}).status_code == 200
                acknowledged.append(values[-1])
                assert api.post("/v1/vault/rotate-key", json={}).status_code == 200

    sent = SECRET
    for _ in range(20):
        acknowledged = [sent]
        writer = threading.Thread(target=write, args=[acknowledged])
        writer.start()
        time.sleep(pauses.uniform(0.03, 0.12))
        lab.gateway.kill()
        writer.join()
        lab.gateway.start()
        sent = key_sent(origin, sandbox)
        assert sent in (acknowledged[-1], values[-1])
    assert exeat.records("vault", action="key_rotated")
    exeat.run("audit", "verify")


DOTENV = """\
# Keys for the agent
export PLAIN=plain-value-0123456789   # a comment

SPACED = spaced-value-0123456789
DOUBLE="two words and a # sign, \\"quoted\\"" # a comment
SINGLE='pa$$word-with-a-dollar'
HASH=no#comment-0123456789==
HOST=db.test
URL=postgres://${HOST}/app?x=1
EMPTY=
TWICE=the-first-of-two-values
TWICE=the-second-of-two-values
ESCAPED="first line\\nsecond line"
LINES="first line
second line, again"
"""


@pytest.mark.parametrize("saved", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_dotenv_file_is_read_as_python_dotenv_reads_it(lab, exeat, saved):
    origin = lab.origin()
    expected = {
        name: value
        for name, value in dotenv.dotenv_values(stream=io.StringIO(DOTENV)).items()
        if value
    }
    credentials = {
        name.lower(): {"hosts": ["api.test"], "query": "k", "env": f"{name}_KEY", "secret": name}
        for name in expected
    }
    rules = [{"allow": f"api.test/{name}", "credential": name.lower()} for name in expected]
    sandbox = lab.serve(*rules, credentials=credentials).register()
    file = lab.folder / ".env"
    file.write_text(DOTENV, saved, newline="\n" if saved == "utf-8" else "\r\n")

    exeat.run("secret", "import", file, "--dry-run")
    assert exeat.json("secret", "list") == []
    exeat.run("secret", "import", file)
    for name, value in expected.items():
        sandbox.get(f"api.test/{name}")
        assert httpx.URL(origin.targets[-1]).params["k"] == value
        assert value not in "".join(exeat.output)
    assert len(exeat.records("secret", action="imported")) == len(expected)


def test_an_import_finds_the_secret_that_the_config_reads(lab, exeat):
    lab.configure(credentials=API_CREDENTIAL | {"cloud": {"type": "aws", "hosts": ["aws.test"]}})
    exeat.run("init")
    text = "set -a\nexport BARE\nAPI_KEY=a\nANTHROPIC_API_KEY=b\n"
    text += "AWS_ACCESS_KEY_ID=c\nAWS_SECRET_ACCESS_KEY=d\nOTHER=e\n"

    def names(*options):
        done = exeat.run("secret", "import", "-", "--json", *options, stdin=text)
        return [each["name"] for each in json.loads(done.stdout)]

    assert names() == ["api", "anthropic", "cloud", "OTHER"]
    assert names("--only", "API_KEY,OTHER=renamed", "--user", "alice") == ["api", "renamed"]
    assert "api: its credential is shared" in exeat.output[-1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (SECRET.replace("=", ""), "not NAME=VALUE"),
        (f'B="{SECRET}', "never closed"),
        (f'B="{SECRET}"x', "closing quote"),
        (f"B=\u201c{SECRET}\u201d", "curly quotes"),
        (f"B=${{UNSET}}{SECRET}", "no earlier line"),
        (f"B=$(cat {SECRET})", "a shell would run"),
        ('B="$OTHER_TOKEN"', "only some programs"),
        (f"B=$A/{SECRET}", "only some programs"),
    ],
)
def test_an_import_that_would_have_to_guess_stores_nothing(exeat, line, cause):
    exeat.run("init")
    said = exeat.refusal("secret", "import", "-", stdin=f"A=fine\n{line}\n")
    assert "-:2:" in said and cause in said and "Quartz" not in said
