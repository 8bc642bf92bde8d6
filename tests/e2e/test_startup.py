"""Setting a home up, opening its vault, reading its config, and refusing to start."""

import socket
import stat

import pytest

from harness.lab import SECRET, address_text

A_KEY = "5a" * 32
ANOTHER_KEY = "c3" * 32


def write_key(path, key):
    path.write_text(f"{key}\n")
    path.chmod(0o600)
    return str(path)


def assert_injects(lab, origin):
    assert lab.gateway.register().get("api.test/").status == 200
    assert origin.requests[-1].headers.get("x-api-key") == SECRET


@pytest.fixture
def stopped(lab):
    """A home that has been in use."""
    lab.serve_with_key().stop()
    return lab


def test_init_makes_a_private_home_that_works_and_never_overwrites(lab, exeat):
    exeat.run("init")
    for name in (".", "master.key", "vault.db"):
        assert stat.S_IMODE((exeat.home / name).stat().st_mode) & 0o077 == 0, name
    files = exeat.files()
    exeat.run("init")
    exeat.run("check")
    assert exeat.files() == files

    lab.gateway.start()
    assert stat.S_IMODE((exeat.home / "admin.sock").stat().st_mode) & 0o077 == 0
    sandbox = lab.gateway.register(profile="default")
    assert '"no_rule"' in sandbox.curl("https://api.test/")


def test_serve_before_init_says_what_to_do(exeat):
    assert "exeat init" in exeat.refusal("serve")


@pytest.mark.parametrize(
    "arguments", [[], ["frobnicate"], ["serve", "--frobnicate"], ["secret", "set"], ["explain"]]
)
def test_bad_usage_exits_with_2(exeat, arguments):
    done = exeat.run(*arguments, status=2)
    assert done.stderr or done.stdout
    assert exeat.files() == {}


@pytest.mark.parametrize("source", ["key_file", "key_command", "key_command_line"])
def test_the_master_key_may_come_from_elsewhere(lab, source):
    origin = lab.origin()
    file = write_key(lab.folder / "elsewhere.key", A_KEY)
    vault = {
        "key_file": {"key_file": file},
        "key_command": {"key_command": ["cat", file]},
        "key_command_line": {"key_command": f"cat < '{file}'"},
    }[source]
    lab.serve_with_key(vault=vault).restart()
    assert_injects(lab, origin)
    assert not (lab.exeat.home / "master.key").exists()

    lab.gateway.stop()
    write_key(lab.folder / "elsewhere.key", ANOTHER_KEY)
    assert "wrong master key" in lab.exeat.refusal("serve")


def test_a_key_command_that_fails(lab):
    lab.configure(vault={"key_command": ["false"]})
    assert "status 1" in lab.exeat.refusal("init")


def test_the_master_key_may_be_a_passphrase(lab):
    origin = lab.origin()
    lab.exeat.env["EXEAT_PASSPHRASE"] = "correct horse battery staple"
    lab.serve_with_key(vault={"passphrase": True})
    assert_injects(lab, origin)
    assert not (lab.exeat.home / "master.key").exists()

    lab.gateway.stop()
    assert "wrong passphrase" in lab.exeat.refusal("serve", env={"EXEAT_PASSPHRASE": "guess"})
    del lab.exeat.env["EXEAT_PASSPHRASE"]
    assert "EXEAT_PASSPHRASE" in lab.exeat.refusal("serve")


def test_a_wrong_master_key_stops_every_writer(stopped):
    write_key(stopped.exeat.home / "master.key", ANOTHER_KEY)
    for command in (
        ["serve"],
        ["secret", "set", "api"],
        ["sandbox", "register", "--profile", "agent"],
    ):
        assert "wrong master key" in stopped.exeat.refusal(*command, stdin=SECRET)


def test_init_does_not_replace_a_lost_master_key(stopped):
    (stopped.exeat.home / "master.key").unlink()
    stopped.exeat.run("init", status=None)
    assert "master.key" in stopped.exeat.refusal("serve")
    assert not (stopped.exeat.home / "master.key").exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: b"not a database\n" * 1000,
        lambda content: content[:4096] + b"\xff" * (len(content) - 4096),
    ],
    ids=["empty", "truncated", "replaced", "overwritten"],
)
@pytest.mark.sqlite
def test_a_damaged_vault(stopped, damage):
    vault = stopped.exeat.home / "vault.db"
    vault.write_bytes(damage(vault.read_bytes()))
    line = stopped.exeat.refusal("serve")
    assert "vault.db" in line and "restore" in line


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("version: 1\nprofils: {}\n", ["exeat.yaml:2", "profils", "profiles"]),
        ("version: 1\nworkers: 1\nworkers: 2\n", ["exeat.yaml:3", "duplicate"]),
        ("version: 1\nlisten: [\n", ["exeat.yaml:"]),
        ("version: 2\n", ["exeat.yaml:1", "version"]),
        ("version: 1\nprofiles:\n  a:\n    presets: [nmp]\n", ["exeat.yaml:4", "'npm'"]),
        (
            "version: 1\nprofiles:\n  a:\n    rules:\n      - {allow: a.test, credential: nil}\n",
            ["exeat.yaml:5", "nil"],
        ),
        (
            "version: 1\nprofiles:\n  a:\n    inspect:\n      - {name: p, pattern: '('}\n",
            ["exeat.yaml:5"],
        ),
    ],
    ids=["typo", "duplicate", "syntax", "version", "unsupported", "credential", "pattern"],
)
def test_a_bad_config(exeat, text, expected):
    exeat.run("init")
    exeat.config.write_text(text)
    for command in ("serve", "check"):
        line = exeat.refusal(command)
        assert all(part in line for part in expected), line


def test_a_busy_port(stopped):
    with socket.create_server(stopped.gateway.transparent):
        line = stopped.exeat.refusal("serve")
    assert address_text(stopped.gateway.transparent) in line and "in use" in line


def test_a_home_has_one_gateway(lab):
    gateway = lab.serve()
    assert "running" in lab.exeat.refusal("serve")
    assert gateway.register().get("api.test/").status == 403


@pytest.mark.sqlite
def test_a_config_with_a_bom_crlf_and_capitals_works_like_a_clean_one(lab):
    origin = lab.origin()
    lab.serve_with_key().stop()
    text = f"""\
version: 1
listen:
  - {{mode: proxy, address: "{address_text(lab.gateway.proxy)}"}}
origins:
  ca_files: [origins.pem]
  addresses: {{API.TEST: "{lab.addresses["api.test"]}"}}
  resolvers: ["{lab.dns.address}"]
credentials:
  api:
    hosts: [Api.Test]
    header: X-API-Key
profiles:
  agent:
    rules:
      - allow: GET API.Test
        credential: api
"""
    lab.exeat.config.write_text(text, encoding="utf-8-sig", newline="\r\n")
    lab.gateway.start()
    assert_injects(lab, origin)


def test_no_config_is_taken_from_the_current_folder(lab):
    lab.configure()
    (lab.folder / "exeat.yaml").write_text(
        "version: 1\nprofiles: {agent: {rules: [{allow: api.test}]}}\n"
    )
    question = ("explain", "--profile", "agent", "GET", "https://api.test/")
    lab.exeat.run(*question, status=1)
    lab.exeat.run(*question, "--config", "exeat.yaml")


def test_a_lost_vault_is_not_replaced_in_silence(lab):
    lab.exeat.run("init")
    (lab.exeat.home / "vault.db").unlink()
    assert "restore it" in lab.exeat.refusal("init")


@pytest.mark.parametrize(
    "arguments",
    [
        ["sandbox", "register", "--ttl", ""],
        ["sandbox", "register", "--ttl", "soon"],
        ["sandbox", "register", "--profile", ""],
        ["run", "--timeout", "", "--", "true"],
        ["explain", "GET", "not a url"],
    ],
)
def test_a_value_that_is_empty_or_unreadable_is_bad_usage(lab, arguments):
    lab.exeat.run("init")
    assert len(lab.exeat.run(*arguments, status=2).stderr.splitlines()) == 1
