"""Naming a database, joining a fleet, and moving a home there."""

import json

import pytest
from test_sharing import MARKING, OK, WITH_KEY

from harness import pki
from harness.api import Api
from harness.lab import API_CREDENTIAL, API_RULE, SECRET, free_address
from harness.postgres import PASSWORD, Postgres


def set_store(exeat, store):
    exeat.config.write_text(json.dumps(json.loads(exeat.config.read_text()) | {"store": store}))


def test_a_home_moves_whole(lab, fleet):
    origin = lab.origin()
    lab.origin("crm.test"), lab.origin("added.test")
    credentials = {"api": API_CREDENTIAL["api"] | {"grant": "required"}}
    exeat = lab.exeat
    gateway = lab.serve(
        API_RULE,
        {**MARKING[0], "capture": "both"},
        credentials=credentials,
        secrets={"api": "an-older-made-up-value"},
        profile={"limits": {"rate": "100/hour"}},
    )
    exeat.set_secret("api", SECRET)
    exeat.set_secret("own", SECRET[::-1], "--user", "zoë")
    sandbox, revoked = gateway.register("--label", "team=ü"), gateway.register()
    request = sandbox.get("crm.test/") and exeat.record("body", action="captured")["id"]
    exeat.run("sandbox", "revoke", revoked.id)
    exeat.run("grant", "api", "--sandbox", sandbox.id, "--uses", "1")
    exeat.run("allow", "added.test", "--profile", "agent")
    exeat.run("token", "create", "ci", "--role", "auditor")
    exeat.run("audit", "hold", "case-1")

    def state():
        lists = [
            exeat.json(name, "list") for name in ("secret", "sandbox", "grants", "rules", "token")
        ]
        return [
            *lists,
            exeat.json("secret", "history", "api"),
            exeat.json("ca"),
            exeat.json("audit", "status")["holds"],
            exeat.json("audit", "body", request),
            Api(exeat)("GET", f"/v1/sandboxes/{sandbox.id}"),
        ]

    before = state()
    url = fleet.postgres.url(fleet.database)
    assert "stop it first" in exeat.run("store", "migrate", url, status=1).stderr
    gateway.stop()
    assert "no database is named" in exeat.refusal("store", "migrate")
    set_store(exeat, url)
    assert "exeat store migrate" in exeat.refusal("serve")
    moved = exeat.json("store", "migrate")
    assert (moved["secrets"], moved["sandboxes"]) == (2, 2)
    assert not (exeat.home / "vault.db").exists()
    assert "moved already" in exeat.refusal("store", "migrate")

    gateway.start()
    assert state() == before
    assert sandbox.get("added.test/").outcome == sandbox.get("api.test/").outcome == OK
    assert origin.requests[0].headers.get("x-api-key") == SECRET
    assert revoked.get("added.test/").outcome == (403, "revoked")
    [copy] = exeat.json("audit", "verify")["gateways"]
    assert copy["first_seq"] == 1 and copy["last_seq"] >= exeat.record("vault")["seq"]


def test_a_move_overwrites_nothing_and_leaves_no_second_vault_in_use(lab, fleet):
    fleet.serve(size=1)
    lab.exeat.run("init")
    taken = fleet.postgres.url(fleet.database)
    assert "has a vault already" in lab.exeat.run("store", "migrate", taken, status=1).stderr
    empty = fleet.postgres.url(fleet.postgres.new_database())
    assert "Now give the config" in lab.exeat.run("store", "migrate", "--to", empty).stdout
    for command in (("serve",), ("init",), ("secret", "list")):
        assert "has moved to PostgreSQL" in lab.exeat.refusal(*command)


def test_a_backup_of_a_fleet_restores_to_either_store(lab, fleet):
    [a] = fleet.serve(API_RULE, size=1, **WITH_KEY)
    passphrase = {"EXEAT_BACKUP_PASSPHRASE": "made-up words"}
    backup = lab.folder / "backup"
    a.exeat.run("vault", "backup", backup, env=passphrase)
    other = fleet.add().exeat
    assert "has a vault" in other.run("vault", "restore", backup, env=passphrase, status=1).stderr
    set_store(other, fleet.postgres.url(fleet.postgres.new_database()))
    for home in (other, lab.exeat):
        home.run("vault", "restore", backup, env=passphrase)
        assert [secret["name"] for secret in home.json("secret", "list")] == ["api"]
        assert home.run("ca").stdout == a.exeat.run("ca").stdout
    assert [home.json("store", "status")["kind"] for home in (other, lab.exeat)] == [
        "postgres",
        "sqlite",
    ]


def test_a_config_elsewhere_is_named_once(lab, fleet):
    fleet.serve(size=1)
    desk = fleet.add().exeat
    outer = desk.home.rename(lab.folder / "etc")
    desk.run("init", "--config", outer / "exeat.yaml")
    assert len(desk.json("audit", "verify")["gateways"]) == 2


def test_joining_needs_the_fleets_key_and_its_release(lab, fleet):
    [a] = fleet.serve(size=1)
    set_store(lab.exeat, fleet.postgres.url(fleet.database))
    assert "one master key" in lab.exeat.refusal("init")
    a.gateway.stop()
    fleet.sql("UPDATE fleet SET schema_version = 2")
    assert "later release" in a.exeat.refusal("serve")


@pytest.mark.parametrize(
    ("store", "words"),
    [
        ("postgres://exeat:wrong-Walnut@127.0.0.1:{port}/{name}", "password authentication failed"),
        ("postgres://exeat:{password}@127.0.0.1:{port}/absent", 'database "absent" does not exist'),
        ("postgres://exeat:{password}@127.0.0.1:1/{name}", "Connection refused"),
        ("postgres://exeat:{password}@127.0.0.1:{port}/{name}?sslmode=require", "SSL"),
        ("postgres://exeat:p@ss-Walnut@127.0.0.1/{name}", "%40"),
        ("postgres://exeat:p/ss-Walnut@127.0.0.1/{name}", "%2F"),
        ("postgres://exeat:100%-Walnut@127.0.0.1/{name}", "percent-encoded"),
        ("mysql://exeat:{password}@127.0.0.1/{name}", "postgres://USER@HOST"),
    ],
)
def test_a_database_that_cannot_be_used_is_named_without_its_password(lab, fleet, store, words):
    url = store.format(password=PASSWORD, port=fleet.postgres.port, name=fleet.database)
    lab.configure(store=url)
    refusal = lab.exeat.refusal("init")
    assert words in refusal and "Walnut" not in refusal


def test_the_server_is_verified_and_the_password_comes_from_a_file_or_a_variable(lab):
    authority = pki.authority("Databases")
    server = pki.leaf("127.0.0.1", authority)
    files = {"crt": server.certificate_pem, "key": server.key_pem, "ca": authority.certificate_pem}
    for name, text in (files | {"password": f"\ufeff{PASSWORD}\r\n"}).items():
        (lab.folder / name).write_text(text)
        (lab.folder / name).chmod(0o600)
    settings = ["ssl=on", f"ssl_cert_file={lab.folder}/crt", f"ssl_key_file={lab.folder}/key"]
    postgres = Postgres(lab.folder, free_address()[1], [*settings, "fsync=off"])
    try:
        url = f"postgresql://exeat@127.0.0.1:{postgres.port}/{postgres.new_database()}"
        url += "?sslmode=verify-full&sslrootcert="
        lab.origin()
        lab.configure(store={"url": f"{url}{lab.exeat.home}/origins.pem"})
        assert "certificate verify failed" in lab.exeat.refusal("init")
        lab.configure(store={"url": f"{url}{lab.folder}/ca", "password_file": "../password"})
        lab.exeat.run("init")

        lab.exeat.env["PGPASSWORD"] = PASSWORD
        gateway = lab.serve("api.test", store=f"{url}{lab.folder}/ca")
        postgres.stop()
        postgres.start()
        gateway.wait_for_line("the database is back")
        assert gateway.register().get("api.test/").outcome == OK
        gateway.stop()
    finally:
        postgres.close()
