"""What a sandbox does to itself stays inside, and its end says why."""

import contextlib
import os

import pytest

from harness.box import Boxes
from harness.lab import Lab
from harness.launch import GUEST_PATIENCE
from harness.waiting import wait_until

SMALL = ("--memory", "256MiB", "--disk", "32MiB", "--processes", "48")
HOG = "a = []\nwhile len(a) < 150: a.append(b'x' * 2**23); __import__('time').sleep(0.01)"
# Writes to every channel that the agent has.
LIAR = """
import ctypes, os, sys, time
agent = os.pidfd_open(1)
for name in os.listdir("/proc/1/fd"):
    if "socket" in os.readlink(f"/proc/1/fd/{name}"):
        channel = ctypes.CDLL(None).syscall(438, agent, int(name), 0)  # pidfd_getfd
        try:
            for _ in range(int(sys.argv[2])):
                os.write(channel, bytes.fromhex(sys.argv[1]))
        except OSError:
            pass
time.sleep(600)
"""
HOLD_AGENT = (
    "import ctypes, time; time.sleep(1); ctypes.CDLL(None).ptrace(16, 1, 0, 0); time.sleep(600)"
)


@pytest.fixture(scope="module")
def box(isolation):
    with Lab() as lab, contextlib.closing(Boxes(lab)) as boxes:
        yield boxes("--isolation", isolation, *SMALL)


def meets(box, limit, script, *options):
    done = box.do("exec", *options, "--", "bash", "-c", script, status=None)
    assert done.returncode != 0 and f"raise --{limit}" in done.stderr, done.stderr[-500:]
    assert box.record("command_result")["reason"] == limit
    return done


def test_it_keeps_to_its_processors(box):
    box.sh("taskset -p ffff 1; taskset -p ffff $$; (sleep 600 &)", status=None)
    if box.about["isolation"] == "vm":
        assert box.sh("nproc") == "1"
    else:
        assert {len(os.sched_getaffinity(pid)) for pid in box.processes()[1:]} == {1}


def test_an_endless_loop_times_out_and_the_sandbox_goes_on(box):
    meets(box, "timeout", "while :; do :; done", "--timeout", "500ms")
    assert box.sh("while pgrep -x bash; do sleep 0.1; done >/dev/null; echo ok") == "ok"


def test_output_is_cut(box):
    assert meets(box, "output", "yes", "--output", "1KiB").stdout == "y\n" * 512


def test_a_full_disk(box):
    meets(box, "disk", "cat /dev/zero >/tmp/large")
    assert 20 << 20 < int(box.sh("stat -c %s /tmp/large; rm /tmp/large").split()[0]) <= 32 << 20
    assert box.sh("echo ok >/tmp/small; cat /tmp/small") == "ok"


def test_memory(box):
    assert meets(box, "memory", f'python3 -c "{HOG}"').returncode == 137
    assert box.sh("echo ok") == "ok"


def test_files_count_against_the_disk_and_not_memory(create, isolation):
    box = create("--isolation", isolation, "--memory", "128MiB")
    assert box.sh("head -c 160M /dev/zero >/tmp/large && sleep 0.5 && echo ok") == "ok"


def test_a_process_sandbox_cannot_park_memory_in_the_kernel(create):
    box = create("--isolation", "process", *SMALL)
    assert box.sh("ipcmk -M 1M; ipcmk -Q; ipcmk -S 9; ipcmk -M 56").count("failed") == 3
    assert "No space left" in box.sh("seq 5000 | xargs touch", status=None)


def test_a_fork_bomb(lab, create, isolation):
    bomb = "import os, time\nwhile 1:\n try: os.fork()\n except OSError: time.sleep(0.2)"
    options = ("--isolation", isolation, *SMALL, "--timeout", "4s")
    done = lab.exeat.run(
        "run", *options, "--", "python3", "-c", bomb, status=125, timeout=GUEST_PATIENCE
    )
    assert "raise --processes" in done.stderr
    assert lab.exeat.record("sandbox", action="exited")["reason"] == "processes"


@pytest.mark.parametrize(
    ("frame", "times"),
    [("c800000000", 1), ("20ffffffff", 1), ("2303000000393939", 1), ("2000000000", 100_000)],
    ids=["unknown", "huge", "bad_status", "flood"],
)
def test_an_agent_that_lies_ends_its_sandbox(create, project, frame, times):
    box = create("--workspace", str(project))
    processes = box.processes()
    box.sh("rm kept")
    done = box.do("exec", "--", "python3", "-c", LIAR, frame, str(times), status=125)
    assert "broke the rules of its control channel" in done.stderr
    assert box.await_end(processes) == "failed" and (project / "kept").exists()


def test_an_agent_that_stalls_is_an_error_and_can_be_removed(lab, create, project):
    lab.serve(profile={"sandbox": {"patience": "3s"}})
    box = create("--profile", "agent", "--workspace", str(project))
    processes = box.processes()
    box.sh(f'rm kept; python3 -c "{HOLD_AGENT}" &')

    stalled = wait_until(
        lambda: box.sh("true", "--timeout", "9s", status=None), "it to stall", GUEST_PATIENCE
    )
    assert "has not answered for 3s" in stalled or "timed out" in stalled
    assert "has not answered for 3s" in box.do("diff", status=1).stderr
    assert "nothing came back" in box.do("rm", status=1).stderr
    assert box.await_end(processes) == "removed" and (project / "kept").exists()
