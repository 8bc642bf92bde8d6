"""How sandboxes that stay begin, are used and end."""

import fcntl
import json
import os
import shutil
import signal
import termios
from pathlib import Path

import pytest

from harness.box import CURL
from harness.lab import API_CREDENTIAL, API_RULE, SECRET
from harness.launch import GUEST_PATIENCE, is_running, read_until
from harness.program import BINARY
from harness.waiting import wait_until

PROCESS = ("--isolation", "process")


def test_a_command_gets_a_terminal(create, isolation):
    box = create("--isolation", isolation)
    master, device = os.openpty()
    with open(master, "wb", buffering=0) as keyboard, open(device, "rb", buffering=0):
        termios.tcsetwinsize(device, (31, 97))
        run = box.start(
            *("--", "env", "PS1=ready> ", "sh"),
            **dict.fromkeys(("stdin", "stdout", "stderr"), device),
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        read_until(master, b"ready> ")
        keyboard.write(b"stty size; tty\r")
        assert b"31 97\r\n/dev/pts/" in read_until(master, b"ready> ")
        keyboard.write(b"exit 3\r")
        assert run.finish() == 3


def test_a_grant_lasts_as_long_as_its_command(lab, create):
    api = lab.origin("api.test")
    credentials = {"api": API_CREDENTIAL["api"] | {"grant": "required"}}
    lab.serve(API_RULE, credentials=credentials, secrets={"api": SECRET})
    box = create("--profile", "agent", *PROCESS)
    call = f"{CURL} https://api.test/"

    assert "not_granted" in box.sh(call)
    assert box.sh(call, "--grant", "api") == "ok"
    assert "not_granted" in box.sh(call)
    assert "absent" in box.sh("echo ran", "--grant", "absent", status=125)

    killed = box.start("--grant", "api", "--", "sh", "-c", "echo up; sleep 600")
    killed.expect("up\n")
    killed.process.kill()
    box.record("grant", action="closed", reason="abandoned")
    box.record("command_result", reason="abandoned")
    assert "not_granted" in box.sh(call)
    assert [request.headers.get("x-api-key") for request in api.requests] == [SECRET]


def test_a_sandbox_ends_with_its_lifetime_and_its_files_come_back(create, isolation, project):
    box = create("--isolation", isolation, "--lifetime", "4s", "--workspace", str(project))
    processes = box.processes()

    assert "end of its lifetime" in box.sh("echo new >edited; sleep 600", status=125)

    assert box.await_end(processes) == "lifetime"
    assert (project / "edited").read_text() == "new\n"


def test_files_wait_for_a_gateway_when_the_vault_is_locked(lab, create, project):
    lab.exeat.env["EXEAT_PASSPHRASE"] = "a made-up passphrase"
    lab.serve(vault={"passphrase": True})
    box = create(*PROCESS, "--lifetime", "3s", "--workspace", str(project))
    box.sh("echo new >edited; sleep 600 &")
    processes = box.processes()
    lab.gateway.kill()
    state = Path(f"/proc/{processes[-1]}/stat")
    wait_until(lambda: ") T " in state.read_text(), "it to be paused")

    lab.gateway.start()

    assert box.await_end(processes) == "lifetime"
    assert (project / "edited").read_text() == "new\n"


def test_only_a_sandbox_without_a_command_is_idle(create):
    box = create(*PROCESS, "--idle-timeout", "2s")
    processes = box.processes()
    assert box.sh("sleep 3; (sleep 600 &); echo done") == "done"
    assert box.await_end(processes) == "idle"
    assert "sandbox list" in box.sh("true", status=125)


def test_removal_ends_commands_and_leaves_nothing(lab, create, isolation, project):
    mounts = Path("/proc/self/mountinfo").read_text()
    options = ("--isolation", isolation, "--secret", "KEY@api.test", "--workspace", str(project))
    box = create(*options, env={"KEY": SECRET})
    run = box.start("--", "sh", "-c", "touch made; echo up; sleep 600")
    run.expect("up\n")
    processes = box.processes()
    for pid in processes:
        if os.access(f"/proc/{pid}/environ", os.R_OK):
            assert SECRET.encode() not in Path(f"/proc/{pid}/environ").read_bytes()
    box.do("pause")

    box.do("rm")

    assert not any(map(is_running, processes[1:]))
    assert run.finish() == 125 and "was removed" in run.stderr
    assert box.await_end(processes) == "removed"
    assert box.record("command_result")["reason"] == "sandbox_ended"
    assert (project / "made").exists()
    assert lab.exeat.json("secret", "list") == lab.exeat.json("sandbox", "list") == []
    assert Path("/proc/self/mountinfo").read_text() == mounts


def test_a_caller_that_lags_behind_a_removal_is_told_why_its_command_died(create, project):
    box = create(*PROCESS, "--workspace", str(project))
    killed = box.start("--", "sh", "-c", "echo up; sleep 600")
    ended = box.start("--", "sh", "-c", "echo up; until [ -e go ]; do sleep 0.1; done; exit 3")
    for run in (killed, ended):
        run.expect("up\n")
        run.process.send_signal(signal.SIGSTOP)
    box.sh("touch go; while grep -qs 'exit [3]' /proc/*/cmdline; do sleep 0.1; done")

    box.do("rm")

    for run in (killed, ended):
        run.process.send_signal(signal.SIGCONT)
    assert killed.finish() == 125 and "was removed" in killed.stderr
    assert ended.finish() == 3


def test_nothing_outlives_a_killed_supervisor(create, isolation):
    box = create("--isolation", isolation)
    box.sh("setsid sleep 600 &")
    processes = box.processes()
    box.do("pause")
    os.kill(box.supervisor, signal.SIGKILL)
    assert box.await_end(processes) == "abandoned"


def test_a_sandbox_can_be_removed_while_no_gateway_runs(lab, create, project):
    lab.serve()
    box = create(*PROCESS, "--workspace", str(project))
    processes = box.processes()
    lab.gateway.kill()
    assert "no gateway is running" in box.sh("touch made")
    box.do("rm")
    assert box.await_end(processes) == "removed" and (project / "made").exists()


def test_a_pool_serves_fresh_sandboxes_and_ends_with_the_gateway(lab, create, isolation):
    lab.origin("api.test")
    lab.serve("api.test", profile={"sandbox": {"isolation": isolation, "pool": 2}})
    warm = ("sandbox", "warm", "--profile", "agent")
    assert "2 of 2" in lab.exeat.run(*warm, timeout=GUEST_PATIENCE).stdout
    assert not lab.exeat.records("sandbox")

    for _ in range(3):
        box = create("--profile", "agent")
        assert box.record("sandbox", action="launched")["start"] == "pool"
        assert box.sh(f"ls /tmp; touch /tmp/used; {CURL} https://api.test/") == "ok"
        box.do("rm")
        lab.exeat.run(*warm, timeout=GUEST_PATIENCE)
    other_shape = create("--profile", "agent", "--isolation", "process", "--cpus", "2")
    assert other_shape.record("sandbox", action="launched")["start"] == "cold"
    other_shape.do("rm")

    lab.gateway.stop()
    wait_until(lambda: not list(lab.exeat.home.glob("pool/*.sock")), "the spares to end")
    lab.gateway.start()


def test_it_works_without_root(lab, create, isolation, project):
    lab.origin("api.test")
    lab.serve()
    copy = shutil.copy(BINARY, lab.folder / "alone")
    lab.exeat.program = ["unshare", "--user", "--map-user=1000", "--map-group=1000", copy]
    box = create("--isolation", isolation, "--allow", "api.test", "--workspace", str(project))
    assert box.sh(f"{CURL} https://api.test/ >edited; id -u") == "0"
    box.do("rm")
    assert (project / "edited").read_text() == "ok"


def test_the_doctor_tries_each_kind_and_says_how_to_mend_the_rest(lab):
    def findings(status):
        done = lab.exeat.run("doctor", "--json", status=status, timeout=2 * GUEST_PATIENCE)
        return {row["check"]: (row["ok"], row["detail"]) for row in json.loads(done.stdout)}

    found = findings(0)
    assert all(found[kind][0] for kind in ("vm", "gvisor", "process", "namespaces", "tun"))
    assert all("; " in detail for ok, detail in found.values() if not ok)
    assert not lab.exeat.home.exists()

    # Only the new user namespace gets this limit.
    limit = 'echo 0 >/proc/sys/user/max_net_namespaces && exec "$@"'
    lab.exeat.program = ["unshare", "--map-root-user", "sh", "-c", limit, "sh", BINARY]
    found = findings(1)
    assert not found["process"][0] and "user namespaces" in found["namespaces"][1]


@pytest.mark.parametrize(
    ("options", "env", "words"),
    [
        (("--require-kvm",), {"EXEAT_ACCELERATOR": "emulation"}, "require_kvm is set"),
        (("--require-kvm", *PROCESS), {}, "uses no KVM"),
        (("--memory", "1"), {}, "--memory"),
        (("--cpus", "0"), {}, "--cpus"),
        (("--lifetime", "soon"), {}, "--lifetime"),
        (("--image", "absent"), {}, "there is no image"),
        (("--from", "absent"), {}, "there is no snapshot"),
        (("--from", "../audit"), {}, "no name for a snapshot"),
        (("--workspace", "absent"), {}, "is no folder"),
        (("--env", "UNSET"), {}, "export UNSET"),
    ],
)
def test_a_bad_option_gets_one_line_and_boots_nothing(lab, options, env, words):
    lab.serve()
    assert words in lab.exeat.refusal("sandbox", "create", *options, env=env)
