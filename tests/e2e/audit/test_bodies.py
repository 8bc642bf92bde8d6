"""Captured bodies: capped, masked, sealed, read on the record, and erased."""

import base64
import gzip
import hashlib
import json
import shutil
import sqlite3
import zlib

import brotli
import pytest

from harness.handlers import Held
from harness.lab import API_CREDENTIAL, API_RULE, SECRET
from harness.waiting import wait_until

CAPTURED = {"allow": "api.test", "capture": True}


def echoing(lab, protocol="h1"):
    origin = lab.origin("api.test", protocol)
    origin.handler = lambda exchange: exchange.respond(b"re: " + exchange.read_all())
    return origin


def captured(lab, path):
    return lab.exeat.record(
        "body", action="captured", id=lab.exeat.record("request", path=path)["id"]
    )


def bodies(lab, path):
    shown = lab.exeat.json("audit", "body", captured(lab, path)["id"])
    return [
        shown[part] and base64.b64decode(shown[part]["data"]) for part in ("request", "response")
    ]


def files(lab):
    return sorted(lab.exeat.home.glob("audit/bodies/*/*/*"))


def body_keys(lab):
    with sqlite3.connect(f"file:{lab.exeat.home}/vault.db?mode=ro", uri=True) as vault:
        rows = vault.execute(
            "SELECT wrapped_key FROM secret_versions WHERE owner LIKE 'system:bodies:%'"
        )
        return [key for (key,) in rows]


def test_bodies_are_sealed_and_reading_them_is_recorded(lab, client_protocol, origin_protocol):
    echoing(lab, origin_protocol)
    sandbox = lab.serve(CAPTURED).register()
    sandbox.connect(protocol=client_protocol).post("/a", text := b"quarterly figures \x1b[2J\xff")
    record = captured(lab, "/a")
    assert record["request"] == {"bytes": len(text), "kept": len(text), "whole": True}
    assert [hashlib.sha256(path.read_bytes()).hexdigest() for path in files(lab)] == [
        record["sha256"]
    ]
    for form in (b"quarterly", base64.b64encode(b"quarterly")):
        assert not any(form in content for content in lab.exeat.files().values())

    assert bodies(lab, "/a") == [text, b"re: " + text]
    lab.gateway.stop()
    shown = lab.exeat.run("audit", "body", record["id"].lower()).stdout
    assert "re: quarterly figures \\x1b" in shown.lower() and "\x1b" not in shown
    assert lab.exeat.run("audit", "body", record["id"], "--part", "response").stdout.startswith(
        "re: quarterly figures \x1b"
    )
    reads = lab.exeat.records("body", action="read", id=record["id"], sandbox=sandbox.id)
    assert len(reads) == 3 and all(read["actor"] for read in reads)
    assert lab.exeat.json("secret", "list") == []


def test_only_what_a_rule_or_the_profile_names_is_captured(lab):
    echoing(lab)
    rules = [{"allow": f"api.test/{part}", "capture": part} for part in ("request", "response")]
    gateway = lab.serve(
        *rules,
        "api.test/plain",
        profiles={"all": {"capture": "both", "rules": [{"allow": "api.test"}]}},
    )
    for path in ("/plain", "/denied", "/request", "/response"):
        gateway.register().post(f"api.test{path}", b"x")
    gateway.register(profile="all").post("api.test/all", b"x")
    assert bodies(lab, "/all") == [b"x", b"re: x"]
    assert (bodies(lab, "/request"), bodies(lab, "/response")) == ([b"x", None], [None, b"re: x"])
    assert len(files(lab)) == 3
    for request in (lab.exeat.record("request", path="/plain")["id"], "../../master.key"):
        assert "--type body" in lab.exeat.refusal("audit", "body", request)


def test_they_are_decoded_and_masked_even_where_inspection_only_logs(lab):
    @lab.origin().route("/a")
    def answer(exchange):
        exchange.read_all()
        exchange.respond(brotli.compress(b"for CUST-87654321"), headers={"Content-Encoding": "br"})

    pattern = {
        "name": "customer",
        "pattern": r"CUST-\d{8}",
        "direction": "request",
        "action": "log",
    }
    origin_echo = lab.origin("echo.test")
    origin_echo.handler = lambda exchange: exchange.respond(SECRET.encode())
    sandbox = lab.serve(
        API_RULE,
        "echo.test",
        profile={"inspect": [pattern], "capture": True},
        credentials=API_CREDENTIAL,
        secrets={"api": SECRET},
    ).register()
    sent = gzip.compress(b"of CUST-12345678.")
    assert sandbox.post("api.test/a", sent, {"Content-Encoding": "gzip"}).status == 200
    assert bodies(lab, "/a") == [b"of " + b"*" * 13 + b".", b"for " + b"*" * 13]
    sandbox.get("echo.test/b")
    assert bodies(lab, "/b") == [None, b"*" * len(SECRET)]


def test_compressed_grpc_messages_are_unpacked_and_masked(lab):
    def framed(flag, message):
        return bytes([flag]) + len(message).to_bytes(4, "big") + message

    lab.origin("api.test", "h2").handler = lambda exchange: exchange.respond(
        exchange.read_all()[:0]
    )
    pattern = {"name": "customer", "pattern": r"CUST-\d{8}", "action": "log"}
    sandbox = lab.serve(CAPTURED, profile={"inspect": [pattern]}).register()
    sent = framed(1, zlib.compress(b"of CUST-12345678 " + b"." * 9000)) + framed(0, b"plain")
    fields = {"Content-Type": "application/grpc", "grpc-encoding": "deflate"}
    sandbox.connect(protocol="h2").post("/a", sent, fields)
    assert bodies(lab, "/a")[0] == framed(0, b"of " + b"*" * 13 + b" " + b"." * 9000) + framed(
        0, b"plain"
    )
    assert captured(lab, "/a")["request"]["whole"]


def test_an_earlier_rule_does_not_turn_capture_off(lab):
    echoing(lab)
    lab.serve("api.test/a", CAPTURED).register().post("api.test/a", b"x")
    assert bodies(lab, "/a") == [b"x", b"re: x"]


@pytest.mark.parametrize("coding", ["identity", "gzip"])
def test_the_cap_cuts_the_copy_and_never_the_traffic(lab, coding):
    echoing(lab)
    pattern = {"name": "customer", "pattern": r"CUST-\d{8}", "action": "log"}
    gateway = lab.serve(
        CAPTURED, audit={"bodies": {"limit": "1KiB"}}, profile={"inspect": [pattern]}
    )
    text = b"." * 1015 + b"CUST-12345678" + b" and more" * 300_000
    sent = gzip.compress(text) if coding == "gzip" else text
    assert (
        gateway.register().post("api.test/a", sent, {"Content-Encoding": coding}).body
        == b"re: " + sent
    )
    assert bodies(lab, "/a")[0] == b"." * 1015 + b"*" * 9
    assert captured(lab, "/a")["request"] == {"bytes": len(sent), "kept": 1024, "whole": False}


def test_a_long_conversation_is_kept_as_it_was(lab):
    echoing(lab)
    turns = [
        {"role": "user", "content": f'say "{number}"\n\tand é + more'} for number in range(40_000)
    ]
    sent = json.dumps({"messages": turns}).encode()
    lab.serve(CAPTURED, audit={"bodies": {"limit": "16MiB"}}).register().post("api.test/a", sent)
    assert bodies(lab, "/a") == [sent, b"re: " + sent]


@pytest.mark.sqlite
def test_erasing_destroys_one_sandboxes_bodies_and_leaves_the_chain_whole(lab, stranger):
    echoing(lab)
    exeat, gateway = lab.exeat, lab.serve(CAPTURED)
    gateway.register("--name", "ann-1", "--user", "ann").post("api.test/1", b"one")
    first = captured(lab, "/1")["id"]
    (key,) = body_keys(lab)
    gateway.register("--user", "ann").post("api.test/2", b"two")
    gateway.register("--user", "bob").post("api.test/3", b"three")
    captured(lab, "/2"), captured(lab, "/3")
    shutil.copytree(exeat.home / "audit/bodies", copy := lab.folder / "copy")
    passphrase = {"EXEAT_BACKUP_PASSPHRASE": "a long passphrase"}
    exeat.run("vault", "backup", "backup", env=passphrase)
    before = exeat.audit_lines()

    exeat.run("audit", "hold", "case")
    assert "legal hold 'case'" in exeat.refusal("audit", "erase", "ann-1")
    exeat.run("audit", "release", "case")
    assert "spelling" in exeat.refusal("audit", "erase", "--sandbox", "anne-1")
    assert "spelling" in exeat.refusal("audit", "erase", first)
    assert exeat.json("audit", "erase", "--sandbox", "ann-1")["requests"] == 1
    assert key not in (exeat.home / "vault.db").read_bytes() and len(files(lab)) == 2
    assert exeat.json("audit", "erase", "--user", "ann")["requests"] == 1
    assert bodies(lab, "/3")[0] == b"three" and len(body_keys(lab)) == 1
    assert "erased" in exeat.refusal("audit", "body", first)
    assert exeat.record("body", action="erased")["actor"]
    gateway.stop()
    assert exeat.audit_lines()[: len(before)] == before
    assert exeat.json("audit", "verify")["ok"] and stranger()[0] == 0

    # Neither a copy of the files nor a backup of the vault brings them back.
    shutil.copytree(copy, exeat.home / "audit/bodies", dirs_exist_ok=True)
    (exeat.home / "vault.db").unlink()
    exeat.run("vault", "restore", "backup", env=passphrase)
    assert "does not open" in exeat.refusal("audit", "body", first)


def test_an_exchange_that_is_open_during_an_erasure_leaves_no_body(lab):
    held = echoing(lab).route("/held")(Held())
    gateway = lab.serve(CAPTURED)
    sandbox = gateway.register("--user", "ann")
    sandbox.connect().begin_get("/held").read_until(b"first\n")
    assert lab.exeat.json("audit", "erase", "--user", "ann")["sandboxes"] == [sandbox.id]
    held.release()
    lab.exeat.record("result")
    sandbox.post("api.test/later", b"x")
    assert [captured(lab, "/later")["id"]] == [path.name for path in files(lab)]
    assert lab.exeat.json("audit", "erase", sandbox.id.lower())["requests"] == 1


def test_records_stay_while_there_are_bodies_of_their_day(lab, fill_segments):
    echoing(lab)
    settings = {"segment_size": "4KiB", "compress_after": "0s"}
    sandbox = lab.serve(CAPTURED, audit=settings).register("--user", "ann")
    sandbox.post("api.test/a", b"x")
    captured(lab, "/a")
    lab.reload(audit=settings | {"retention": "100ms"})
    fill_segments(sandbox, 3)
    assert lab.exeat.json("audit", "erase", "--user", "ann")["requests"] == 1
    wait_until(lambda: lab.exeat.json("audit", "verify")["first_seq"] > 1, "expiry")


def test_a_file_opens_in_no_other_place_and_not_without_its_record(lab):
    echoing(lab)
    gateway = lab.serve(CAPTURED)
    sandbox = gateway.register()
    for path in ("/1", "/2"):
        sandbox.post(f"api.test{path}", b"x")
        captured(lab, path)
    first, second = files(lab)
    second.write_bytes(first.read_bytes())
    assert "does not open" in lab.exeat.refusal("audit", "body", second.name)
    with gateway.log_full():
        done = lab.exeat.run("audit", "body", first.name, status=1)
    assert done.stdout == "" and "audit log" in done.stderr


@pytest.mark.sqlite
def test_bodies_expire_by_the_day_with_their_key_unless_held(lab):
    echoing(lab)
    settings = {"bodies": {"retention": "1s"}}
    lab.serve(CAPTURED, audit=settings).register().post("api.test/a", b"x")
    captured(lab, "/a")
    lab.exeat.run("audit", "hold", "case")
    (today,) = lab.exeat.home.glob("audit/bodies/*")
    old = today.rename(today.with_name("2020-01-31"))
    # A round of upkeep comes to the bodies before it compresses.
    lab.reload(CAPTURED, audit=settings | {"segment_age": "1ms", "compress_after": "0s"})
    wait_until(lambda: lab.exeat.audit_files()[0].suffix == ".zst", "upkeep")
    assert old.exists()
    lab.exeat.run("audit", "release", "case")
    wait_until(lambda: not old.exists(), "expiry")
    assert body_keys(lab) == [] and lab.exeat.record("body", action="expired")["day"] == old.name


def test_a_body_that_cannot_be_stored_is_recorded_as_lost(lab):
    echoing(lab)
    sandbox = lab.serve(CAPTURED).register()
    (lab.exeat.home / "audit/bodies").touch()
    sandbox.post("api.test/a", b"x")
    assert "bodies" in lab.exeat.record("body", action="lost")["detail"]
