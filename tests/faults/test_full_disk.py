"""The log's folder is a small file system of its own, which really fills up."""

import errno
import subprocess
from pathlib import Path

import pytest

from harness.api import Api
from harness.waiting import wait_until


@pytest.fixture
def disk(lab):
    """Only exeat has it mounted. Gives the way to it from here."""
    lab.configure()
    lab.exeat.run("init")
    folder = lab.exeat.home / "audit"
    script = 'cp -r "$0" "$0.old" && mount -t tmpfs -o size=1m,mode=700 none "$0"'
    script += ' && cp "$0.old"/* "$0" && echo mounted && read -r _'
    command = ["unshare", "--mount", "sh", "-c", script, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        lab.exeat.program[:0] = ["nsenter", "--mount", f"--target={holder.pid}"]
        yield Path(f"/proc/{holder.pid}/root{folder}")


@pytest.mark.parametrize("sync", ["periodic", "always"])
def test_traffic_stops_and_resumes_by_itself(lab, disk, sync):
    origin, exeat = lab.origin(), lab.exeat
    settings = {"sync": sync, "segment_size": "4KiB", "compress_after": "0s"}
    gateway = lab.serve({"allow": "api.test", "capture": True}, audit=settings)
    client = gateway.register().connect()
    assert client.get("/before").status == 200
    exeat_api = Api(exeat)

    with pytest.raises(OSError, check=lambda error: error.errno == errno.ENOSPC):
        (disk / "filler").write_bytes(bytes(2 << 20))
    # The last page of the segment has some room still.
    wait_until(lambda: client.get(f"/{'x' * 1500}").outcome == (503, "audit_unavailable"), "a 503")
    assert client.get("/during").outcome == (503, "audit_unavailable")
    assert exeat_api.ask("GET", "/readyz").status_code == 503
    exeat.run("audit", "verify")

    (disk / "filler").unlink()
    wait_until(lambda: exeat_api.ask("GET", "/readyz").status_code == 200, "readiness")
    wait_until(lambda: client.get("/after").status == 200, "traffic")
    wait_until(lambda: list(disk.glob("*.zst")), "upkeep")
    gateway.stop()

    verdict = exeat.json("audit", "verify")
    assert verdict["closed"] and verdict["restarts"] == verdict["unfinished_requests"] == []
    assert "/during" not in origin.targets
    logged = exeat.run("log", "--decision", "allow").stdout
    assert all(logged.count(f"{t} ") >= origin.targets.count(t) for t in set(origin.targets))


def test_expiry_makes_room_on_a_full_disk(lab, disk):
    lab.origin()
    settings = {"segment_size": "64KiB", "compress_after": "never"}
    client = lab.serve("api.test", audit=settings).register().connect()
    wait_until(lambda: client.get(f"/{'x' * 2000}") and list(disk.glob("index/*.idx")), "an index")
    lab.reload("api.test", audit=settings | {"retention": "3s"})
    with pytest.raises(OSError, check=lambda error: error.errno == errno.ENOSPC):
        (disk / "filler").write_bytes(bytes(2 << 20))
    wait_until(lambda: client.get("/").status == 503, "a 503")
    wait_until(lambda: client.get("/").status == 200, "traffic")
    assert lab.exeat.json("audit", "verify")["first_seq"] > 1


def test_bodies_leave_the_last_of_the_disk_to_records(lab, disk):
    lab.origin().handler = lambda exchange: exchange.respond(bytes(20_000))
    client = lab.serve({"allow": "api.test", "capture": True}).register().connect()
    assert {client.get("/").status for _ in range(50)} == {200}
    wait_until(lambda: "kept for records" in lab.exeat.run("log", "--json").stdout, "a lost body")
    assert client.get("/").status == 200
