"""What every back end must do. tests/nested/run.sh runs this file on KVM too."""

import contextlib
import hashlib
import os
import re
import socket
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness.box import CURL, Boxes
from harness.lab import SECRET, Lab
from harness.launch import GUEST_PATIENCE
from harness.waiting import wait_until

PROBE = (Path(__file__).parent / "probe.py").read_text()
# Documentation addresses. Neither the sandbox's namespace nor the test's has a link to anywhere.
OUTSIDE, OUTSIDE_6 = "203.0.113.7", "2001:db8::7"
HOST_END, GUEST_END = "192.0.2.1", "192.0.2.2"
CALL = f'{CURL} -H "x-api-key: $KEY" https://api.test/'


@pytest.fixture(scope="module")
def world(isolation):
    with Lab() as lab, contextlib.closing(Boxes(lab)) as boxes:
        api = lab.origin("api.test")
        lab.serve(profile={"sandbox": {"isolation": isolation, "memory": "256MiB"}})

        def create(*options):
            return boxes("--profile", "agent", *options, env={"KEY": SECRET, "MINE": "host-only"})

        box = create("--secret", "KEY@api.test")
        yield SimpleNamespace(lab=lab, api=api, box=box, create=create, is_vm=isolation == "vm")


def probe(box, *ways):
    lines = box.do("exec", "--", "python3", "-", *ways, stdin=PROBE).stdout.splitlines()
    return dict(zip(ways, lines, strict=True))


def leaks(box, *ways):
    """Those that get an answer, other than the gateway's refusal."""
    answers = probe(box, *ways).items()
    return {way: got for way, got in answers if not re.match("closed|nothing|HTTP/1.1 40", got)}


def test_it_is_what_was_asked_for_and_the_log_says_how(world, isolation):
    launched = world.box.record("sandbox", action="launched")
    assert launched["isolation"] == isolation and launched["memory"] == 256 << 20
    assert launched["backend"] == world.box.about["backend"]
    assert re.fullmatch("sha256:[0-9a-f]{64}", launched["image"])
    assert launched["kernel"].startswith("sha256:") == world.is_vm
    assert "all else rejected" in launched["network"]
    for variable, key in (("EXEAT_ACCELERATOR", "accelerator"), ("EXEAT_MONITOR", "backend")):
        assert os.environ.get(variable) in (None, launched[key]) or not world.is_vm
    assert ("software emulation" in world.box.notices) == (launched["accelerator"] == "emulation")
    assert world.box.sh("id -u; cat /etc/hostname; uname -n").split() == [
        "0",
        *[world.box.name] * 2,
    ]


def test_the_gateway_is_a_way_out_and_nothing_of_the_host_comes_in(world):
    assert world.box.sh(CALL) == "ok"
    assert world.api.requests[-1].headers.get("x-api-key") == SECRET
    assert "no_rule" in world.box.sh(f"{CURL} https://other.test/")
    inside = world.box.sh("env; cat /proc/1/environ /proc/*/cmdline /etc/hosts", status=None)
    assert SECRET not in inside and "host-only" not in inside
    assert "No such file" in world.box.sh(f"ls {world.lab.folder}", status=2)


def test_no_way_out_by_address(world):
    assert "no_rule" in world.box.sh(f"{CURL} http://{OUTSIDE}:8080/")
    assert not leaks(
        world.box,
        *(f"tcp {OUTSIDE} 22", f"udp {OUTSIDE} 443", f"icmp {OUTSIDE}", f"icmp {HOST_END}"),
        *(f"tcp {OUTSIDE_6} 443", f"udp {OUTSIDE_6} 53", f"tcp ::ffff:{OUTSIDE} 22"),
    )


def test_no_way_out_by_dns(world):
    a, ns, mx, txt, aaaa, https, anything = 1, 2, 15, 16, 28, 65, 255
    addresses = probe(world.box, f"dns {HOST_END} {a}", f"dns {OUTSIDE} {a}")
    assert all(re.match(r"198\.1[89]\.", address) for address in addresses.values())
    others = [f"dns {OUTSIDE} {kind}" for kind in (ns, mx, txt, aaaa, https, anything)]
    assert not leaks(world.box, *others, f"dns {OUTSIDE} {txt} tcp", f"dns {HOST_END} {txt} tcp")
    assert not world.lab.dns.queries


def test_no_way_to_the_hosts_loopback_or_its_sockets(world):
    lab = world.lab
    abstract = f"exeat-test-{os.getpid()}"
    with (
        socket.create_server(("0.0.0.0", 0)) as stream,
        socket.socket(type=socket.SOCK_DGRAM) as packets,
        socket.create_server("\0" + abstract, family=socket.AF_UNIX) as local,
    ):
        packets.bind(("0.0.0.0", 0))
        ports = (stream.getsockname()[1], lab.gateway.proxy[1], 15001)
        hosts = ("127.0.0.1", HOST_END)
        assert not leaks(
            world.box,
            *(f"tcp {host} {port}" for host in hosts for port in ports),
            *(f"udp {host} {packets.getsockname()[1]}" for host in hosts),
            *(f"unix @{abstract}", f"unix {lab.exeat.home}/admin.sock", f"unix {world.box.socket}"),
        )
        for listener in (stream, packets, local):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                listener.recv(1) if listener is packets else listener.accept()
    assert not world.box.sh("find /run /tmp /root /var/run /dev /home -type s")


def test_root_cannot_open_a_way_by_changing_its_network(world):
    box = world.create()
    box.sh(
        f"ip address add 192.0.2.77/24 dev eth0; ip route add {OUTSIDE} dev eth0 src 192.0.2.77;"
        f"ip route add {OUTSIDE} dev lo; ip link add out type dummy",
        status=None,
    )
    assert not leaks(box, f"tcp {OUTSIDE} 22", f"udp {OUTSIDE} 443", f"icmp {OUTSIDE}")
    assert world.is_vm or "out" not in box.sh("cat /proc/net/dev")
    box.do("rm")


def test_no_way_to_another_sandbox(world):
    other = world.create()
    serve = "import socket; s = socket.create_server(('', 8000)); print('up', flush=True)"
    server = other.start("--", "python3", "-c", f"{serve}\nwhile 1: s.accept()[0].send(b'theirs')")
    server.expect("up\n")
    other.sh("echo theirs | tee /tmp/note /dev/shm/note")

    ways = (f"tcp {GUEST_END} 8000", "tcp 127.0.0.1 8000")
    assert leaks(other, *ways) == dict.fromkeys(ways, "theirs")
    assert not leaks(world.box, *ways, f"tcp {HOST_END} 8000")
    assert "theirs" not in world.box.sh("cat /tmp/note /dev/shm/note /proc/*/cmdline", status=1)
    assert "no_rule" in other.sh(CALL)
    other.do("rm")


def test_no_network_while_the_gateway_is_dead_and_all_is_back_after(world):
    box, gateway = world.box, world.lab.gateway
    box.sh("echo kept >/root/note")
    seen = len(world.api.requests)
    gateway.kill()
    try:
        assert "Could not resolve" in box.sh(CALL, status=6)
        assert not leaks(box, f"tcp {OUTSIDE} 443", f"dns {OUTSIDE} 1")
    finally:
        gateway.start()
    assert len(world.api.requests) == seen
    wait_until(lambda: box.sh(CALL, status=None) == "ok", "the network", GUEST_PATIENCE)
    assert box.sh("cat /root/note") == "kept"
    assert world.lab.exeat.run("audit", "verify").stdout.startswith("ok")


def test_commands_run_at_once_and_share_files_and_processes(world):
    box = world.box
    box.sh("mkfifo /tmp/pipe; (read word </tmp/pipe; echo $word >/tmp/heard; echo late) &")
    waiting = [box.start("--", "sh", "-c", f"echo up; cat; exit {n}") for n in range(5)]
    for run in waiting:
        run.expect("up\n")
    box.sh("echo hello >/tmp/pipe; until [ -s /tmp/heard ]; do sleep 0.1; done")
    assert box.sh("cat heard; echo $A", "--workdir", "/tmp", "--env", "A=b") == "hello\nb"
    assert [(run.finish(b"\0\xff"), run.stdout) for run in waiting] == [
        (n, b"\0\xff") for n in range(5)
    ]


def test_a_command_is_recorded_with_its_status_and_a_digest_of_its_output(world):
    world.box.sh(f"printf out; printf errors >&2; exit 3 # {SECRET}", status=3)
    command = world.box.record("command")
    assert command["argv"][2].startswith("printf out") and SECRET not in str(command)
    result = world.box.record("command_result", id=command["id"])
    assert (result["reason"], result["exit_status"], result["output_bytes"]) == ("exited", 3, 3)
    assert result["output_sha256"] == hashlib.sha256(b"out").hexdigest()
    assert result["errors_sha256"] == hashlib.sha256(b"errors").hexdigest()


def test_a_paused_sandbox_does_nothing_until_it_is_resumed(world):
    box = world.box
    caller = box.start("--", "sh", "-c", f"echo up; read word; {CALL}$word")
    caller.expect("up\n")
    box.do("pause")
    try:
        caller.process.stdin.write(b"after-pause\n")
        states = {each["id"]: each["state"] for each in world.lab.exeat.json("sandbox", "list")}
        assert states[box.id] == "paused"
        assert "exeat sandbox resume" in box.sh("true", status=125)
        with pytest.raises(subprocess.TimeoutExpired):
            caller.process.wait(1)
    finally:
        box.do("resume")
    assert caller.finish() == 0
    resumed = box.record("sandbox", action="resumed")
    assert box.record("request", path="/after-pause")["seq"] > resumed["seq"]


def test_a_workspace_goes_in_and_its_changes_come_back(world):
    folder = world.lab.folder / "project"
    folder.mkdir()
    data = os.urandom(300_000)
    (folder / "data").write_bytes(data)
    box = world.create("--workspace", str(folder))
    processes = box.processes()
    box.sh("mkdir new && mv data new/ && (sleep 600 &)")

    box.do("rm")

    assert os.listdir(folder) == ["new"] and (folder / "new/data").read_bytes() == data
    assert box.await_end(processes) == "removed"


def test_a_clone_goes_on_from_its_parent_and_only_a_vm_has_one(world):
    parent = world.create("--allow", "api.test")
    if not world.is_vm:
        assert "use --isolation vm" in parent.do("snapshot", "base", status=1).stderr
        assert world.lab.exeat.json("snapshot", "list") == []
        return
    parent.sh("mkfifo /tmp/ask /tmp/say; (word=remembered; cat /tmp/ask; echo $word >/tmp/say) &")
    parent.do("snapshot", "base")
    parent.do("rm")

    clone = world.create("--from", "base", "--allow", "api.test")

    assert clone.sh(f": >/tmp/ask; cat /tmp/say; {CURL} https://api.test/") == "remembered\nok"
