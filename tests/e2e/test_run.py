"""`exeat run`, on real microVMs. runtime/ has the other back ends, and sandboxes that stay."""

import fcntl
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest

from harness.lab import SECRET
from harness.launch import (
    GUEST_PATIENCE,
    Run,
    descendants,
    gateway_pid,
    is_running,
    read_until,
    stop_on_demand_gateway,
)
from harness.program import BINARY, ROOT
from harness.sandbox import basic
from harness.waiting import wait_until

OTHER_SECRET = "heron/Basalt+20ce-77d1_Copper=Meadow"
SUMMARY = r"{} allowed, {} denied, {} used\. Details: exeat log --sandbox (\S+)\n$"
CURL = "curl --silent --show-error --max-time 60"
# For a guest that takes the control channel down with the rest of its network.
CUT_CHANNEL = "echo up; sleep 0.3; ip link set eth0 down; sleep 600"


@pytest.fixture
def start(lab):
    runs = []

    def start(*arguments, **options):
        runs.append(Run(lab.exeat, *arguments, **options))
        return runs[-1]

    yield start
    for run in runs:
        run.close()
    if not lab.gateway.running:
        stop_on_demand_gateway(lab.exeat)


def test_streams_are_binary_separate_and_end_with_the_status(lab, start):
    data = random.Random(1).randbytes(6 << 20)
    script = r"""sleep 600 & cat; printf 'a\0\r\n\377' >/dev/stderr; printf %s, "$@" >&2; exit 42"""
    run = start("--", "sh", "-c", script, "sh", "", "a b", "--timeout", os.fsdecode(b"\xfe"))

    assert run.finish(data) == 42
    assert run.stdout == data
    assert "a\0\r\n\ufffd,a b,--timeout,\ufffd," in run.stderr
    name = re.search(SUMMARY.format(0, 0, "0 credentials"), run.stderr)[1]
    launched = lab.exeat.record("sandbox", action="launched", sandbox_name=name)
    assert lab.exeat.records("sandbox", action="exited", sandbox=launched["sandbox"])
    assert ("software emulation" in run.stderr) == (launched["accelerator"] != "kvm")


def test_statuses_are_those_of_a_shell_in_several_sandboxes_at_once(start):
    missing = start("--", "no-such-program")
    not_a_program = start("--", "/etc/passwd")
    broken_pipe = start("--", "yes")
    shut_down = start("--", "sh", "-c", "echo b >/proc/sysrq-trigger; sleep 600")

    broken_pipe.expect("y\n")
    broken_pipe.process.stdout.close()
    assert broken_pipe.process.wait(GUEST_PATIENCE) == 128 + signal.SIGPIPE
    assert missing.finish() == 127 and "cannot run no-such-program" in missing.stderr
    assert not_a_program.finish() == 126 and "Permission denied" in not_a_program.stderr
    assert shut_down.finish() == 125 and "stopped before its command ended" in shut_down.stderr


def test_the_gateway_is_the_only_way_out_and_each_sandbox_has_its_own_rights(lab, start):
    api, docs = lab.origin("api.test"), lab.origin("docs.test")
    lab.serve("docs.test")
    variables = {"API_KEY": SECRET + "\r\n", "HOST_ONLY": "stays-outside", "TERM": "vt100"}
    first = start("--profile", "agent", "--secret", "API_KEY@API.test", "--", "sh", env=variables)
    second = start("--allow", "GET api.test/open", "--mark", "untrusted", "--", "sh")

    placeholder = first.ask("echo $API_KEY")
    inside = first.ask("env; cat /proc/cmdline /proc/1/environ /etc/resolv.conf /etc/hosts")
    assert placeholder and "TERM=vt100" in inside
    assert not any(text in inside for text in (SECRET, "stays-outside", str(lab.folder)))
    assert first.ask("ls /etc/apt/apt.conf.d").split() == ["01autoremove", "10exeat", "70debconf"]
    assert abs(int(first.ask("date +%s")) - time.time()) < 60

    assert first.ask(f'{CURL} -H "x-api-key: $API_KEY" https://api.test/mine') == "ok"
    assert api.wait_for("/mine").headers.get("x-api-key") == SECRET
    # With no variable to go by, the system's store must do.
    assert first.ask(f"env -i {CURL} https://docs.test/") == "ok"
    assert "no_rule" in first.ask(f"{CURL} https://other.test/")
    assert "no_rule" in first.ask(f"{CURL} http://203.0.113.7:8080/")
    assert "(7)" in first.ask(f"{CURL} http://192.0.2.1:15001/")
    assert "refused" in first.ask("bash -c 'exec 3<>/dev/udp/203.0.113.7/443; echo >&3; cat <&3'")
    any_server = "echo nameserver 203.0.113.53 >/etc/resolv.conf; getent hosts any.test"
    assert re.match(r"198\.1[89]\.", first.ask(any_server))

    assert second.ask(f"{CURL} -H 'x-api-key: {placeholder}' https://api.test/open") == "ok"
    assert api.wait_for("/open").headers.get("x-api-key") == placeholder
    assert "no_rule" in second.ask(f"{CURL} https://docs.test/")
    assert sorted(s["marks"] for s in lab.exeat.json("sandbox", "list")) == [[], ["untrusted"]]

    assert first.finish() == second.finish() == 0
    assert re.search(SUMMARY.format(2, 2, "1 credential"), first.stderr)
    assert re.search(SUMMARY.format(1, 1, "0 credentials"), second.stderr)
    assert api.targets == ["/mine", "/open"] and docs.targets == ["/"]
    assert not lab.dns.queries
    assert lab.exeat.json("secret", "list") == []


def test_a_sandbox_that_boots_during_an_overlap_outlives_the_old_ca(lab, start):
    lab.origin("api.test")
    lab.serve()
    lab.exeat.run("ca", "rotate")
    run = start("--allow", "api.test", "--", "sh")
    assert run.ask(f"{CURL} https://api.test/") == "ok"
    lab.exeat.run("ca", "rotate", "--overlap", "0")
    assert run.ask(f"{CURL} https://api.test/") == "ok"


def test_a_sandbox_has_no_network_while_the_gateway_is_away(lab, start):
    api = lab.origin("api.test")
    lab.serve()
    run = start("--secret", "KEY@api.test", "--", "sh", env={"KEY": SECRET})
    call = f'{CURL} -H "Authorization: Bearer $KEY" https://api.test/'
    assert run.ask(call) == "ok"

    for leave in (lab.gateway.kill, lab.gateway.stop):
        leave()
        run.expect_notice("the sandbox has no network")
        assert "Could not resolve" in run.ask(call)
        assert re.search(r"curl: \((7|52|55|56)\)", run.ask(f"{CURL} http://203.0.113.7/"))
        assert gateway_pid(lab.exeat) is None
        lab.gateway.start()
        run.expect_notice("the gateway is back")
        assert run.ask(call) == "ok"

    assert run.finish() == 0
    assert run.stderr.count("has no network") == 2
    assert [r.headers.get("authorization") for r in api.requests] == [f"Bearer {SECRET}"] * 3


def test_presets_and_their_keys_outlive_a_reload_and_a_restart(lab, start):
    model, forge = lab.origin("api.anthropic.com"), lab.origin("github.com")
    lab.origin("registry.npmjs.org")
    lab.serve()
    keys = {"ANTHROPIC_API_KEY": SECRET, "GITHUB_TOKEN": OTHER_SECRET}
    secrets = ("--secret", "ANTHROPIC_API_KEY", "--secret", "GITHUB_TOKEN")
    run = start("--preset", "NPM,github", *secrets, "--", "sh", env=keys)
    post = f'{CURL} -d hello -H "x-api-key: $ANTHROPIC_API_KEY" https://api.anthropic.com'
    assert run.ask(f"{post}/v1/messages") == "ok"
    assert "no_rule" in run.ask(f"{post}/v1/files")

    lab.reload("docs.test")
    assert run.ask(f"{CURL} -d want https://github.com/acme/app.git/git-upload-pack") == "ok"
    assert "not allowed" in run.ask(f"{CURL} -d x https://github.com/acme/app.git/git-receive-pack")

    lab.gateway.kill()
    run.expect_notice("the sandbox has no network")
    lab.gateway.start()
    run.expect_notice("the gateway is back")
    assert run.ask(f"{post}/v1/messages") == "ok"
    assert run.ask(f"{CURL} https://registry.npmjs.org/left-pad") == "ok"

    assert run.finish() == 0
    assert [r.headers.get("x-api-key") for r in model.requests] == [SECRET] * 2
    (clone,) = forge.requests
    assert clone.headers.get("authorization") == basic("x-access-token", OTHER_SECRET)
    launched = lab.exeat.record("sandbox", action="launched")
    assert launched["presets"] == ["npm", "github", "anthropic"]


def test_the_monitor_is_confined_and_nothing_outlives_a_killed_launcher(lab, start):
    mounts = Path("/proc/self/mountinfo").read_text()
    scratch = lab.folder / "tmp"
    scratch.mkdir()
    variables = {"KEY": OTHER_SECRET, "TMPDIR": str(scratch)}
    run = start("--secret", "KEY@api.test", "--", "sh", env=variables)
    assert run.ask("echo up") == "up"

    children = [pid for pid in descendants(run.process.pid) if pid != gateway_pid(lab.exeat)]
    (qemu,) = [
        Path(f"/proc/{p}") for p in children if "qemu" in Path(f"/proc/{p}/comm").read_text()
    ]
    status = dict(
        line.split(":\t", 1) for line in (qemu / "status").read_text().splitlines() if ":\t" in line
    )
    assert (int(status["CapEff"], 16), status["NoNewPrivs"], status["Seccomp"]) == (0, "1", "2")
    assert "0" not in status["Uid"].split()
    for pid in (run.process.pid, gateway_pid(lab.exeat), *children):
        assert OTHER_SECRET.encode() not in Path(f"/proc/{pid}/cmdline").read_bytes()
        # Only root may look into an undumpable process.
        if os.access(f"/proc/{pid}/environ", os.R_OK):
            assert OTHER_SECRET.encode() not in Path(f"/proc/{pid}/environ").read_bytes()
    assert str(lab.folder) not in (qemu / "mountinfo").read_text()
    assert not {"etc", "home", "proc", "root", "tmp"} & set(os.listdir(qemu / "root"))
    assert "tap0" not in Path("/proc/self/net/dev").read_text() + (qemu / "net/dev").read_text()

    run.process.kill()
    wait_until(lambda: not any(map(is_running, children)), "the monitor to end")
    lab.exeat.record("sandbox", action="exited")
    assert "active" not in [sandbox["state"] for sandbox in lab.exeat.json("sandbox", "list")]
    assert lab.exeat.json("secret", "list") == []
    assert Path("/proc/self/mountinfo").read_text() == mounts
    assert not list(scratch.iterdir())


def test_signals_reach_the_command_past_input_that_it_does_not_read(start):
    script = "trap 'echo usr1' USR1; trap 'exit 7' TERM; echo up; while :; do sleep 0.1; done"
    with open("/dev/zero", "rb") as endless:
        trapping = start("--", "sh", "-c", script, stdin=endless)
    plain = start("--", "sh", "-c", "echo up; exec sleep 600")

    trapping.expect("up\n")
    trapping.process.send_signal(signal.SIGUSR1)
    trapping.expect("usr1\n")
    trapping.process.terminate()
    plain.expect("up\n")
    plain.process.send_signal(signal.SIGINT)

    assert trapping.finish() == 7
    assert plain.finish() == 128 + signal.SIGINT


def test_a_guest_that_does_not_listen_is_ended_all_the_same(lab, start):
    # Nobody reads this one's output, which must not hold the deadline up.
    timed = start("--timeout", "2s", "--", "sh", "-c", f"yes & {CUT_CHANNEL}")
    deaf = start("--", "sh", "-c", f"trap '' TERM; {CUT_CHANNEL}")

    deaf.expect("up\n")
    monitors = list(descendants(deaf.process.pid))
    deaf.process.terminate()

    assert timed.process.wait(GUEST_PATIENCE) == timed.finish() == 125
    assert "timed out after 2s" in timed.stderr
    assert deaf.finish() == 128 + signal.SIGTERM and "did not stop" in deaf.stderr
    assert {pid for pid in monitors if is_running(pid)} <= {gateway_pid(lab.exeat)}


@pytest.mark.parametrize(("ending", "status"), [(b"exit 3\r", 3), (b"\x1d\x1d\x1d", 137)])
def test_a_terminal_is_raw_follows_its_size_and_is_restored(start, ending, status):
    master, device = os.openpty()
    with open(master, "wb", buffering=0) as keyboard, open(device, "rb", buffering=0):
        termios.tcsetwinsize(device, (31, 97))
        modes = termios.tcgetattr(device)
        run = start(
            *("--", "env", "PS1=ready> ", "sh"),
            **dict.fromkeys(("stdin", "stdout", "stderr"), device),
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

        def answer_to(keys):
            keyboard.write(keys)
            return read_until(master, b"ready> ")

        answer_to(b"")
        assert not termios.tcgetattr(device)[3] & (termios.ICANON | termios.ECHO | termios.ISIG)
        assert b"31 97\r\n/dev/pts/0" in answer_to(b"stty size; tty <&2\r")
        termios.tcsetwinsize(device, (50, 132))
        assert b"50 132" in answer_to(b"stty size\r")
        keyboard.write(b"sh -c 'echo $((6*7)); exec sleep 600'\r")
        read_until(master, b"42\r\n")
        answer_to(b"\x03")
        assert b"130" in answer_to(b"echo $?\r")

        keyboard.write(ending)
        assert run.finish() == status
        assert termios.tcgetattr(device) == modes


def test_the_program_works_copied_alone_and_without_capabilities(lab, start):
    api = lab.origin("api.test")
    lab.serve()
    copy = shutil.copy(BINARY, lab.folder / "alone")
    as_user = ("unshare", "--user", "--map-user=1000", "--map-group=1000", copy)
    arguments = ("--secret", "KEY@api.test", "--", *CURL.split(), "https://api.test/")
    run = start(*arguments, program=as_user, env={"KEY": "short"})

    assert run.finish() == 0 and run.stdout == b"ok"
    assert "KEY is under 12 bytes" in run.stderr
    assert api.targets == ["/"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--secret", "KEY"), "add the host"),
        (("--secret", "KEY@"), "add the host"),
        (("--secret", f"KEY={SECRET}@api.test"), "not its value"),
        (("--secret", "UNSET@api.test"), "export the variable UNSET"),
        (("--secret", "KEY@not a host"), "not a host"),
        (("--secret", "HF_TOKEN", "--secret", "HF_TOKEN@api.test"), "with and without a host"),
        (("--preset", "npm,pipy"), "did you mean 'pypi'?"),
        (("--timeout", "soon"), "--timeout"),
        (("--timeout", "0"), "--timeout"),
        (("--isolation", "chroot"), "gvisor"),
        (("--profile", "absent"), "absent"),
        (("--allow", "ftp://api.test"), "ftp"),
    ],
)
def test_a_bad_option_gets_one_line_and_boots_nothing(lab, options, words):
    lab.serve()
    done = lab.exeat.run("run", *options, "--", "true", env={"KEY": SECRET}, status=125)
    (line,) = done.stderr.splitlines()
    assert words in line and SECRET not in line
    assert not lab.exeat.records("sandbox")


def test_the_demonstration_holds(exeat):
    done = subprocess.run(
        [sys.executable, ROOT / "demo/demo.py", BINARY],
        env=exeat.env,
        capture_output=True,
        text=True,
        timeout=2 * GUEST_PATIENCE,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "checks passed" in done.stdout
    assert not exeat.home.exists()


def test_a_run_reloads_the_gateway_that_an_earlier_run_started(lab, start):
    lab.origin()
    lab.configure("api.test")
    bystander = {"UNRELATED_KEY": OTHER_SECRET}
    start("--", "sh", "-c", "echo up; sleep 600", env=bystander).expect("up")

    lab.configure()
    later = start("--profile", "agent", "--", "sh", "-c", f"{CURL} https://api.test/")
    later.expect("no_rule")
    environment = Path(f"/proc/{gateway_pid(lab.exeat)}/environ")
    if os.access(environment, os.R_OK):  # Only root can look inside an undumpable process.
        assert OTHER_SECRET.encode() not in environment.read_bytes()


@pytest.mark.sqlite
def test_raw_tcp_is_traced_to_its_name_even_after_a_restart(lab, start):
    lab.tcp_server("eu.db.test", lambda sock: sock.sendall(b"the server speaks first\n"))
    lab.serve()
    run = start("--allow", "tcp://*.db.test:3306", "--", "bash")
    address = run.ask("getent hosts eu.db.test").split()[0]
    assert run.ask("cat </dev/tcp/eu.db.test/3306") == "the server speaks first"
    assert "reset" in run.ask("cat </dev/tcp/other.test/3306")
    assert "CONNECT tcp://other.test:3306 is not allowed" in run.ask(f"{CURL} exeat.internal")

    run.ask("getent hosts never-judged.db.test")
    lab.gateway.restart()
    assert b"never-judged" not in (lab.exeat.home / "vault.db").read_bytes()
    wait_until(
        lambda: run.ask(f"cat </dev/tcp/{address}/3306") == "the server speaks first",
        "the address to lead to its name again",
    )
    assert run.finish() == 0
