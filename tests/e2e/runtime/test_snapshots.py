"""Snapshots, their clones, and the boot snapshot."""

import json
import os
import time

from harness.box import CURL
from harness.lab import SECRET
from harness.launch import GUEST_PATIENCE

SMALL = ("--memory", "256MiB")
RANDOM = "head -c 16 /dev/urandom | od -An -tx1"
COUNTER = "mkfifo /tmp/ask /tmp/say; (while cat /tmp/ask; do n=$((n+1)); echo $n >/tmp/say; done) &"
COUNT = ": >/tmp/ask; cat /tmp/say"


def test_clones_are_independent_and_keep_marks_profile_and_user(lab, create, project):
    api = lab.origin("api.test")
    lab.tcp_server("db.test", lambda sock: sock.sendall(b"hello\n"))
    lab.serve("api.test", "tcp://db.test:5432", profile={"trifecta": "off"})
    identity = ("--profile", "agent", "--user", "alice", "--mark", "untrusted")
    more = ("--workspace", str(project), "--secret", "KEY@key.test", "--env", "A=b")
    parent = create(*identity, *more, *SMALL, env={"KEY": SECRET})
    parent.sh(f"echo parent >edited; {COUNTER}")
    assert parent.sh(COUNT) == "1"
    address = parent.sh("bash -c 'cat </dev/tcp/db.test/5432' >/dev/null; getent hosts db.test")
    parent.do("snapshot", "base")
    assert parent.sh(COUNT) == "2"
    assert parent.record("sandbox", action="snapshot")["snapshot"] == "base"
    parent.do("rm", "--discard")
    time.sleep(3)  # So that a clock that stood still would show.

    one, two = create("--from", "base"), create("--from", "base")
    lab.exeat.run("snapshot", "rm", "base")

    assert one.sh(RANDOM) != two.sh(RANDOM)
    assert [one.sh(COUNT), one.sh(COUNT), two.sh(COUNT)] == ["2", "3", "2"]
    one.sh("echo one >edited")
    assert two.sh("cat edited; echo $A $KEY; uname -n").split() == ["parent", "b", two.name]
    before = time.time()
    assert float(two.sh("date +%s.%N")) > before - 2
    assert two.sh(f"bash -c 'cat </dev/tcp/{address.split()[0]}/5432'") == "hello"
    assert two.sh(f"{CURL} https://api.test/two") == "ok" and api.targets == ["/two"]
    assert lab.exeat.record("request", path="/two")["sandbox"] == two.id
    assert "no_rule" in two.sh(f"{CURL} https://key.test/")
    for listed in lab.exeat.json("sandbox", "list"):
        assert (listed["profile"], listed["user"]) == ("agent", "alice")
        assert listed["marks"] == ["private", "untrusted"]
    assert two.record("sandbox", action="launched")["parent"] == parent.id
    assert [change["path"] for change in one.json("diff")] == ["edited"]
    one.do("rm")
    assert (project / "edited").read_text() == "edited\n"


def test_a_paused_sandbox_and_a_clone_can_be_saved_too(create):
    parent = create(*SMALL)
    parent.sh(COUNTER)
    parent.do("pause")
    parent.do("snapshot", "first")
    parent.do("snapshot", "again")
    assert "paused" in parent.sh("true", status=125)
    parent.do("resume")
    assert parent.sh(COUNT) == "1"
    child = create("--from", "again", "--isolation", "vm", "--memory", "256M")
    assert child.sh(COUNT) == "1"
    child.do("snapshot", "second")
    assert create("--from", "second").sh(COUNT) == "2"


def test_a_snapshot_that_cannot_be_used_gives_one_line_and_leaves_nothing(lab, create):
    def refusal(*options):
        arguments = ("sandbox", "create", "--from", "base", *options)
        done = lab.exeat.run(*arguments, status=1, timeout=GUEST_PATIENCE)
        (line,) = done.stderr.splitlines()
        return line

    parent = create(*SMALL)
    parent.do("snapshot", "base")
    assert "already" in parent.do("snapshot", "base", status=1).stderr
    assert "parent's user" in refusal("--user", "bob")
    assert "parent's memory" in refusal("--memory", "1GiB")

    folder = lab.exeat.home / "snapshots/base"
    (folder / "state").chmod(0o644)
    with (folder / "state").open("r+b") as state:
        state.write(b"QEVM\0\0\0\x09")
    assert "cannot restore the snapshot 'base'" in refusal()
    os.truncate(folder / "state", 1000)
    assert "is damaged" in refusal()
    note = json.loads((folder / "snapshot.json").read_text())
    (folder / "snapshot.json").write_text(json.dumps(note | {"format": 2}))
    assert "has format 2" in refusal() and "format 2" in lab.exeat.run("snapshot", "list").stdout

    lab.exeat.run("snapshot", "rm", "base")
    assert not os.listdir(folder.parent)
    assert [each["id"] for each in lab.exeat.json("sandbox", "list")] == [parent.id]


def test_runs_from_the_boot_snapshot_differ_and_a_damaged_one_is_made_again(lab, create, own_cache):
    def run():
        arguments = ("run", *SMALL, "--", "sh", "-c", f"ls /tmp; touch /tmp/used; {RANDOM}")
        return lab.exeat.run(*arguments, timeout=GUEST_PATIENCE).stdout

    first, second = run(), run()
    assert first != second and "used" not in second
    assert lab.exeat.record("sandbox", action="launched")["start"] == "boot snapshot"

    (state,) = own_cache.glob("boots/*/state")
    state.unlink()
    state.write_text("damaged")
    assert run() not in (first, second) and state.read_bytes() != b"damaged"
    assert not os.listdir(own_cache / "scratch")
