"""Each gateway keeps its own chain, and any home reads and verifies them all."""

import json
import shutil
import subprocess

import pytest
from test_sharing import OK

from harness.launch import read_until
from harness.waiting import wait_until


def log(member, *options):
    lines = member.exeat.run("log", "--json", *options).stdout.splitlines()
    return [json.loads(line) for line in lines]


def faults(member):
    verdict = json.loads(member.exeat.run("audit", "verify", "--json", status=1).stdout)
    assert not verdict["ok"] and verdict["fault"]
    return {
        each["gateway"]: each["fault"]["kind"] for each in verdict["gateways"] if not each["ok"]
    }


@pytest.fixture
def busy(lab, fleet):
    """Each gateway has served a sandbox that was registered through the first."""
    lab.origin()
    a, *_ = members = fleet.serve("api.test")
    sandbox = a.gateway.register("--user", "al", "--label", "team=search")
    for number, each in enumerate(fleet.everywhere(sandbox) * 2):
        assert each.get(f"api.test/{number}").outcome == OK
    for member in members:
        wait_until(lambda: len(log(member, "--type", "result")) == 6, "the copies")  # noqa: B023
    return members


def test_a_search_covers_the_fleet_in_the_order_of_time(busy):
    a, b, c = busy
    for options in ((), ("--user", "al"), ("--label", "team=search"), ("--since", "1h")):
        found = log(b, "--type", "request", *options)
        assert [record["path"] for record in found] == [f"/{number}" for number in range(6)]
    assert [record["gateway"] for record in found] == [a.id, b.id, c.id] * 2
    assert len(log(b, "--type", "request", "--local")) == 2
    assert log(b, "--type", "request", "--user", "bo") == []
    assert c.exeat.json("log", "--by", "host")[0]["requests"] == 6
    rows = c.exeat.run("audit", "export", "--format", "csv", "--type", "request").stdout
    assert len(rows.splitlines()) == 7
    assert "one gateway of the fleet" in c.exeat.run("audit", "export").stderr


def test_following_hears_the_other_gateways(busy):
    a, b, _ = busy
    command = [*a.exeat.program, "log", "--follow", "--type", "request"]
    with subprocess.Popen(command, env=a.exeat.env, stdout=subprocess.PIPE) as follower:
        try:
            read_until(follower.stdout.fileno(), b"/5")
            b.gateway.register().get("other.test/later")
            assert b"other.test" in read_until(follower.stdout.fileno(), b"/later")
        finally:
            follower.kill()


def test_a_gateway_that_died_is_missed_until_its_home_has_spoken(busy):
    a, b, c = busy
    c.gateway.stop()
    assert a.exeat.run("audit", "verify").stdout.count("chain intact") == 3
    b.gateway.kill()
    assert faults(a) == {b.id: "missing_gateway"}
    assert f"gateway {b.id} is missing" in a.exeat.run("log").stderr
    assert a.exeat.run("audit", "verify", "--local").stdout.startswith("ok")
    b.exeat.run("audit", "status")
    verdict = a.exeat.json("audit", "verify")
    copy = next(each for each in verdict["gateways"] if each["gateway"] == b.id)
    assert copy["last_hash"] == b.exeat.json("audit", "verify", "--local")["last_hash"]


def test_one_that_is_gone_for_good_is_retired(fleet):
    a, b = fleet.serve(size=2, grace="1s")
    assert "is live" in a.exeat.run("store", "retire", b.id, status=1).stderr
    assert "store status" in a.exeat.run("store", "retire", "nobody", status=1).stderr
    assert a.exeat.json("audit", "verify")["ok"]
    b.gateway.kill()
    a.gateway.wait_for_line("has been silent")
    assert f"exeat store retire {b.id}" in a.exeat.run("audit", "verify", status=1).stderr
    assert a.exeat.json("store", "retire", b.id.lower())["state"] == "retired"
    assert a.exeat.record("fleet", action="retired")["peer"] == b.id
    assert a.exeat.json("audit", "verify")["ok"]
    fleet.sql(
        "; ".join(
            f"DELETE FROM log_{kind} WHERE gateway = '{b.id}'" for kind in ("stretches", "heads")
        )
    )
    assert faults(a) == {b.id: "missing_gateway"}


SECOND = "(SELECT last_seq FROM log_stretches WHERE gateway = '{id}' ORDER BY 1 OFFSET 1 LIMIT 1)"
TAMPERING = {
    "all of it": (
        "DELETE FROM gateways WHERE id = '{id}'; DELETE FROM log_heads WHERE gateway = '{id}'; "
        "DELETE FROM log_stretches WHERE gateway = '{id}'",
        "missing_gateway",
    ),
    "its end": (
        f"DELETE FROM log_stretches WHERE gateway = '{{id}}' AND last_seq > {SECOND}",
        "cut",
    ),
    "its end, and the signs of it": (
        "DELETE FROM log_stretches WHERE gateway = '{id}' AND first_seq > 1; "
        "DELETE FROM log_heads WHERE gateway = '{id}'; UPDATE gateways SET recorded = 0",
        "missing_gateway",
    ),
    "its end, as if it had been retired": (
        "DELETE FROM log_stretches WHERE gateway = '{id}' AND first_seq > 1; "
        "DELETE FROM log_heads WHERE gateway = '{id}'; "
        "UPDATE gateways SET state = 'retired' WHERE id = '{id}'",
        "missing_gateway",
    ),
    "a stretch": (
        f"DELETE FROM log_stretches WHERE gateway = '{{id}}' AND last_seq = {SECOND}",
        "dropped",
    ),
    "a byte": (
        "UPDATE log_stretches SET packed = set_byte(packed, 40, get_byte(packed, 40) # 1) "
        "WHERE gateway = '{id}'",
        "changed",
    ),
    "what searches go by": (
        "UPDATE log_stretches SET types = '' WHERE gateway = '{id}'",
        "changed",
    ),
}


@pytest.mark.parametrize(("statement", "kind"), TAMPERING.values(), ids=TAMPERING)
def test_tampering_with_a_copy_is_found(fleet, busy, statement, kind):
    a, b, _ = busy
    b.gateway.stop()
    assert a.exeat.json("audit", "verify")["ok"]
    fleet.sql(statement.format(id=b.id))
    assert faults(a) == {b.id: kind}


def test_a_copy_that_was_lost_is_made_again_from_the_home(fleet, busy):
    a, b, _ = busy
    b.gateway.stop()
    fleet.sql(TAMPERING["all of it"][0].format(id=b.id))
    b.exeat.run("audit", "status")
    assert len(a.exeat.json("audit", "verify")["gateways"]) == 3


def test_a_home_that_was_put_back_to_an_older_log_is_found(lab, fleet):
    [a] = fleet.serve(size=1)
    a.gateway.stop()
    folder = a.exeat.home / "audit"
    shutil.copytree(folder, older := lab.folder / "older")
    a.exeat.set_secret("hidden", "a long enough value")
    shutil.rmtree(folder)
    older.rename(folder)
    assert "the log was cut" in a.exeat.run("audit", "verify", status=1).stderr
    for _ in range(2):
        said = a.exeat.run("secret", "set", "filler", stdin="a long enough value").stderr
    assert "copied or restored" in said
    assert "was replaced" in a.exeat.run("audit", "verify", status=1).stderr


def test_one_witness_serves_the_fleet(lab, fleet, busy):
    a, b, _ = busy
    for member in busy:
        member.gateway.stop()
    witness = lab.folder / "witness.jsonl"
    witness.write_bytes(b"\n".join(line for each in (a, b) for line in each.exeat.audit_lines()))
    assert a.exeat.json("audit", "verify", "--witness", str(witness))["witnessed_seq"]


def test_a_copied_home_does_not_run_beside_its_original(lab, fleet):
    [a] = fleet.serve(size=1)
    twin = fleet.add().exeat
    a.gateway.stop()
    shutil.copytree(a.exeat.home / "audit", twin.home / "audit")
    a.gateway.start()
    assert "is a copy" in twin.run("serve", status=1).stderr
    shutil.rmtree(twin.home / "audit")
    twin.run("init")
    assert len(a.exeat.json("audit", "verify")["gateways"]) == 2


def test_a_hold_stops_expiry_everywhere_and_then_the_copies_expire_too(lab, fleet):
    lab.origin()
    audit = {"retention": "2s", "segment_age": "1s"}
    a, b, c = fleet.serve("api.test", audit=audit)
    a.exeat.run("audit", "hold", "case-1")
    assert [hold["name"] for hold in b.exeat.json("audit", "status")["holds"]] == ["case-1"]
    sandbox = b.gateway.register()
    assert sandbox.get("api.test/old").outcome == OK
    c.gateway.stop()
    assert "legal hold" in b.exeat.run("audit", "erase", sandbox.id, status=1).stderr

    def go_on():
        return sandbox.get("api.test/new").outcome == OK

    wait_until(lambda: go_on() and len(b.exeat.audit_files()) > 4, "old segments")
    assert log(a, "--text", "/old") and len(a.exeat.json("store", "status")["gateways"]) == 3
    b.exeat.run("audit", "release", "case-1")
    wait_until(lambda: go_on() and not log(a, "--text", "/old"), "the copy to expire")
    wait_until(lambda: fleet.records("fleet", action="expired"), "the gateway that left to expire")
    assert len(a.exeat.json("audit", "verify")["gateways"]) == 2
