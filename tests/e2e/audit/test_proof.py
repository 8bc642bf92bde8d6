"""Signatures, witnesses and crashes: what `exeat audit verify` can prove, and a stranger too."""

import contextlib
import json
import shutil
import sqlite3
import subprocess
import threading
from pathlib import Path

import pytest

from harness.forgery import joined, relinked, stripped, unsigned_head
from harness.handlers import Held
from harness.lab import Lab
from harness.waiting import wait_until


def fault(exeat, *options):
    return json.loads(exeat.run("audit", "verify", "--json", *options, status=1).stdout)["fault"]


def wait_for_checkpoint(exeat):
    wait_until(lambda: b'"checkpoint"' in exeat.audit_lines()[-1], "a checkpoint")


@pytest.fixture
def stopped(lab):
    """A log with checkpoints before, between and after two requests."""
    sandbox = lab.serve().register()
    for path in ("/first", "/second"):
        wait_for_checkpoint(lab.exeat)
        sandbox.get(f"api.test{path}")
    lab.gateway.stop()
    return lab.exeat


def test_activity_and_a_stop_are_signed_and_idleness_is_not(lab, stopped):
    occasions = [record["occasion"] for record in stopped.records("checkpoint")]
    assert occasions[:3] == ["opened", "closed", "opened"] and occasions[-1] == "closed"
    types = "".join(json.loads(line)["type"][:2] for line in stopped.audit_lines()[3:])
    assert occasions.count("interval") >= 2 and "chch" not in types

    verdict = stopped.json("audit", "verify")
    assert verdict["closed"] and verdict["keys_given"] and verdict["restarts"] == []
    assert verdict["signed_seq"] == verdict["records"] == len(stopped.audit_lines())
    assert verdict["keys"] == stopped.json("audit", "key")["keys"]
    assert "checkpoint" not in stopped.run("log").stdout
    assert stopped.run("log", "--json").stdout.encode() == joined(stopped.audit_lines())


def test_a_copy_verifies_with_only_the_public_key(lab, stopped, stranger):
    key = lab.folder / "key.pem"
    pem = stopped.run("audit", "key").stdout
    assert stranger()[0] == 0
    assert len(Path(__file__).with_name("independent_verifier.py").read_text().splitlines()) < 100
    shutil.move(stopped.home / "audit", copy := lab.folder / "copy")
    shutil.rmtree(stopped.home)

    mailed = "Here it is:\r\n" + "".join(f"  {line}\r\n" for line in pem.splitlines())
    for saved in (pem.encode(), pem.encode("utf-8-sig"), pem.encode("utf-16"), mailed.encode()):
        key.write_bytes(saved)
        assert "note" not in stopped.run("audit", "verify", copy, "--key", key).stdout
    assert "from the log itself" in stopped.run("audit", "verify", copy).stdout
    key.write_text("no key")
    assert "exeat audit key" in stopped.run("audit", "verify", copy, "--key", key, status=1).stderr


def test_openssl_can_check_a_checkpoint(lab, stopped):
    signed, _, rest = stopped.audit_lines()[-1].rpartition(b',"sig":"')
    (lab.folder / "signed").write_bytes(signed)
    script = "base64 -d >sig && openssl pkeyutl -verify -pubin -inkey home/audit.pub"
    script += " -rawin -in signed -sigfile sig"
    subprocess.run(["sh", "-c", script], input=rest[:-2], cwd=lab.folder, check=True)


FORGERIES = {
    "changed": lambda lines, at: [*lines[:at], lines[at].replace(b"first", b"x"), *lines[at + 1 :]],
    "dropped": lambda lines, at: [*lines[:at], *lines[at + 1 :]],
    "added": lambda lines, at: [*lines[: at + 1], *lines[at:]],
    "reordered": lambda lines, at: [*lines[:at], lines[at + 1], lines[at], *lines[at + 2 :]],
}


def test_each_kind_of_tampering_is_named_and_new_links_do_not_hide_it(stopped, stranger):
    lines, (file,) = stopped.audit_lines(), stopped.audit_files()
    seq = stopped.record("request", path="/first")["seq"]
    for kind, forge in FORGERIES.items():
        forged, first = forge(lines, seq - 1), seq + (kind == "added")
        file.write_bytes(joined(forged))
        assert fault(stopped).items() >= {"kind": kind, "seq": first}.items()
        assert stranger()[0] == 1

        file.write_bytes(joined(relinked(forged)))
        assert fault(stopped).items() >= {"kind": "bad_signature", "seq": seq}.items()
        assert "signature" in stranger()[1]


def test_signatures_cannot_be_stripped_or_added_to(stopped, stranger):
    lines, (file,) = stopped.audit_lines(), stopped.audit_files()
    head = stopped.home / "audit/head.json"
    request = next(line for line in lines if b"/first" in line)
    file.write_bytes(joined(relinked([*lines, request])))
    assert fault(stopped).items() >= {"kind": "added", "seq": len(lines) + 1}.items()
    assert stranger()[0] == 1

    for forged, kind in ((lines[:-2], "bad_head"), (stripped(lines), "unsigned")):
        file.write_bytes(joined(forged))
        head.write_text(unsigned_head(forged[-1]))
        assert fault(stopped)["kind"] == kind
        assert stranger()[0] == 1

    file.write_bytes(joined(lines[:-1]))
    head.write_text(unsigned_head(lines[-2]))
    assert "is not signed" in stopped.refusal("serve")
    head.unlink()
    assert fault(stopped)["kind"] == "unsigned"


def test_another_homes_log_does_not_pass(lab, stopped):
    with Lab() as other:
        other.exeat.run("init")
        shutil.rmtree(stopped.home / "audit")
        shutil.copytree(other.exeat.home / "audit", stopped.home / "audit")
    assert fault(stopped).items() >= {"kind": "bad_signature", "seq": 1}.items()


def test_a_restart_does_not_bless_a_forgery(lab, stopped):
    (file,) = stopped.audit_files()
    file.write_bytes(
        joined(relinked(line.replace(b"/first", b"/x") for line in stopped.audit_lines()))
    )
    (stopped.home / "audit/head.json").unlink()
    lab.gateway.start()
    lab.gateway.stop()
    assert fault(stopped)["kind"] == "bad_signature"


def test_a_restart_does_not_adopt_a_log_whose_signatures_were_removed(lab, stopped, stranger):
    (file,), head = stopped.audit_files(), stopped.home / "audit/head.json"
    lines, bare = stopped.audit_lines(), stripped(stopped.audit_lines())
    file.write_bytes(joined(bare))
    head.write_text(unsigned_head(bare[-1]))
    assert "has signed before" in stopped.refusal("serve")
    head.unlink()
    assert "has signed before" in stopped.refusal("serve")

    # A start reads only the end, so it can be shown one log and have its signature put on another.
    file.write_bytes(joined([lines[0], bare[-1]]))
    stopped.run("audit", "status")
    file.write_bytes(joined([*bare, *stopped.audit_lines()[2:]]))
    assert fault(stopped)["kind"] == "unsigned"
    assert "were removed" in stranger()[1]


@pytest.mark.sqlite
def test_a_home_from_before_signatures_is_adopted_once(stopped, stranger):
    (file,), bare = stopped.audit_files(), stripped(stopped.audit_lines())

    def make_it_old():
        file.write_bytes(joined(bare))
        (stopped.home / "audit/head.json").write_text(unsigned_head(bare[-1]))
        (stopped.home / "audit.pub").unlink()

    make_it_old()
    with contextlib.closing(sqlite3.connect(stopped.home / "vault.db")) as vault, vault:
        for table in ("secret_versions", "secrets"):
            vault.execute(f"DELETE FROM {table} WHERE name LIKE 'audit-key%'")
    assert "nothing is signed" in stopped.run("audit", "verify").stdout
    stopped.run("audit", "status")
    (restart,) = stopped.json("audit", "verify")["restarts"]
    assert (restart["cause"], restart["unsigned"]) == ("signing_began", len(bare))
    assert stopped.audit_lines()[: len(bare)] == bare and stranger()[0] == 0
    make_it_old()
    assert "has signed before" in stopped.refusal("audit", "status")


def test_the_head_of_an_empty_log_vouches_for_nothing(stopped, stranger):
    (file,), lines = stopped.audit_files(), stopped.audit_lines()
    shutil.rmtree(file.parent)
    new = stopped.json("audit", "status")["gateway"].encode()
    old = json.loads(lines[0])["gateway"].encode()
    for forged, kind in (
        (lines[:-1], "bad_head"),
        (stripped(line.replace(old, new) for line in lines), "unsigned"),
    ):
        file.write_bytes(joined(forged))
        assert fault(stopped)["kind"] == kind
        assert stranger()[0] == 1


@pytest.mark.sqlite
def test_records_that_were_signed_as_found_are_always_counted(lab):
    lab.configure()
    exeat = lab.exeat
    exeat.run("init")
    (file,), head = exeat.audit_files(), exeat.home / "audit/head.json"
    early_head = head.read_text()
    forged = relinked([*exeat.audit_lines()[:2], *[exeat.audit_lines()[1]] * 5])
    file.write_bytes(joined(forged))
    # The second time, the record of the first recovery has been cut off.
    for _ in range(2):
        head.write_text(early_head)
        exeat.run("audit", "status")
        assert exeat.json("audit", "verify")["restarts"][0]["unsigned"] == 6
        file.write_bytes(joined(exeat.audit_lines()[: len(forged) + 1]))


def test_a_crash_is_told_from_tampering(lab, stranger):
    origin = lab.origin()
    held = origin.route("/held")(Held())
    gateway = lab.serve("api.test")
    sandbox = gateway.register()
    sandbox.get("api.test/done")
    sandbox.connect().begin_get("/held").read_until(b"first\n")
    gateway.kill()
    held.release()
    with lab.exeat.audit_files()[-1].open("ab") as file:
        file.write(torn := b'{"v":1,"gateway":"01')
    verdict = lab.exeat.json("audit", "verify")
    assert (verdict["closed"], verdict["unfinished_bytes"]) == (False, len(torn))

    gateway.start()
    gateway.stop()
    verdict = lab.exeat.json("audit", "verify")
    (restart,) = verdict["restarts"]
    assert (restart["cause"], restart["torn_bytes"]) == ("crash", len(torn))
    assert restart["seq"] == lab.exeat.record("log", action="recovered")["seq"] - 1
    assert [path.read_bytes() for path in lab.exeat.home.glob("audit/*.torn")] == [torn]
    cut_off = lab.exeat.record("request", path="/held")
    assert verdict["unfinished_requests"] == [{"seq": cut_off["seq"], "id": cut_off["id"]}]
    text = lab.exeat.run("audit", "verify").stdout
    assert "a crash" in text and cut_off["id"] in text
    assert stranger()[0] == 0


@pytest.mark.parametrize("kind", ["command", "webhook"])
@pytest.mark.sqlite
def test_a_witness_shows_a_cut_tail_and_a_replaced_log(lab, kind):
    kept, lock = lab.folder / "witness.jsonl", threading.Lock()
    sink = {"type": "witness", "every": "100ms", "command": f"cat >>{kept}"}
    if kind == "webhook":
        sink = {"type": "witness", "every": "100ms", "url": "https://notary.test/keep"}

        @lab.origin("notary.test").route("/keep")
        def keep(exchange):
            with lock, kept.open("ab") as file:
                file.write(exchange.read_all())
            exchange.respond()

    exeat, folder = lab.exeat, lab.exeat.home / "audit"
    gateway = lab.serve(audit={"sinks": {"notary": sink}})
    gateway.stop()
    shutil.copytree(folder, older := lab.folder / "older")
    gateway.start()
    gateway.register().get("api.test/secret-errand")
    gateway.stop()
    assert kept.read_bytes().splitlines()[-1] == exeat.audit_lines()[-1]
    witness = ("--witness", str(kept))
    assert exeat.json("audit", "verify", *witness)["witnessed_seq"] == len(exeat.audit_lines())

    # An older copy, and a log that has gone on from one, are sound by themselves.
    shutil.rmtree(folder)
    older.rename(folder)
    exeat.run("audit", "verify")
    assert (
        fault(exeat, *witness).items()
        >= {"kind": "cut", "seq": len(exeat.audit_lines()) + 1}.items()
    )
    for number in range(5):
        exeat.set_secret("filler", f"a long enough value {number}")
    exeat.run("audit", "verify")
    assert fault(exeat, *witness)["kind"] == "replaced"

    # So is a new one, even when the witness has seen that too.
    shutil.rmtree(folder)
    gateway.start()
    gateway.stop()
    exeat.run("audit", "verify")
    assert "the same key" in fault(exeat, *witness)["detail"]


def test_a_witness_file_may_be_untidy_but_not_altered(lab, stopped):
    last, kept = stopped.audit_lines()[-1], lab.folder / "kept"
    for saved in (
        last,
        b"\xef\xbb\xbf" + last + b"\r\n\r\n",
        b"other\nJan 31 host exeat: " + last + b"\n",
    ):
        kept.write_bytes(saved)
        assert "witnessed" in stopped.run("audit", "verify", "--witness", kept).stdout
    for saved, words in (
        (b"", "no checkpoint"),
        (last.replace(b'"seq":', b'"seq":9'), "not as it was signed"),
    ):
        kept.write_bytes(saved)
        assert words in stopped.refusal("audit", "verify", "--witness", kept)


@pytest.mark.sqlite
def test_the_key_outlives_a_new_master_key_and_a_restore(lab, stopped):
    passphrase = {"EXEAT_BACKUP_PASSPHRASE": "a long passphrase"}
    stopped.run("vault", "rotate-key")
    stopped.run("vault", "backup", "backup", env=passphrase)
    (stopped.home / "vault.db").unlink()
    stopped.run("vault", "restore", "backup", env=passphrase)
    verdict = stopped.json("audit", "verify")
    assert len(verdict["keys"]) == 1 and verdict["closed"]
    assert stopped.json("secret", "list") == []
