"""`./dev bench sandboxes`: how soon sandboxes start, beside bare QEMU and bare bubblewrap."""

import argparse
import json
import os
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from bench import report
from bench.bare_qemu import BareQemu
from bench.runner import run_isolated, say
from bench.system import ROOT, Command, expect, program, run, started, wait_until

EXEAT = Path(os.environ.get("EXEAT_BINARY", ROOT / "build/exeat"))
IDLE_VMS = 30
# For what the last command left to finish, such as closing a namespace.
PAUSE_S = 0.3
CONFIG = {"profiles": {"default": {}, "pooled": {"sandbox": {"pool": 1}}}}

COLD, RESTORE, BUBBLEWRAP = "Bare QEMU, cold boot", "Bare QEMU, restore", "Bare bubblewrap"
RUN_VM, RUN_POOL = "`run`, vm from the boot snapshot", "`run`, vm from a pool"
RUN_PROCESS, EXEC_VM, EXEC_PROCESS = "`run`, process", "`exec`, vm", "`exec`, process"
RUN_POOLED_GVISOR = "`run`, gvisor from a pool"
MOST_MS = {RUN_POOL: 50, RUN_POOLED_GVISOR: 50, RUN_PROCESS: 50, EXEC_VM: 30, EXEC_PROCESS: 30}


def exeat(*arguments: str) -> Any:
    done = subprocess.run([EXEAT, *arguments, "--json"], capture_output=True, text=True)
    expect(f"exeat {' '.join(arguments)} ({done.stderr.strip()})", done.returncode, 0)
    return json.loads(done.stdout)


def seconds_for(command: Command) -> float:
    quiet: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    began = time.perf_counter()
    expect(f"the status of {command}", subprocess.run(command, **quiet).returncode, 0)
    return time.perf_counter() - began


def true_in(*arguments: str) -> float:
    return seconds_for([EXEAT, *arguments, "--", "/bin/true"])


def from_pool(isolation: str) -> float:
    options = ("--profile", "pooled", "--isolation", isolation)
    exeat("sandbox", "warm", *options)
    time.sleep(PAUSE_S)
    seconds = true_in("run", *options)
    exeat("sandbox", "warm", *options)
    return seconds


@contextmanager
def sandbox(*options: str) -> Iterator[dict[str, str]]:
    created = exeat("sandbox", "create", *options)
    try:
        yield created
    finally:
        exeat("sandbox", "rm", created["id"])


def anonymous_kib(pid: int) -> int:
    """Of a process and all below it. A page of the snapshot counts once it has been written."""
    status = Path(f"/proc/{pid}/status").read_text()
    own = sum(int(status.partition(key)[2].split()[0]) for key in ("RssAnon:", "RssShmem:"))
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return own + sum(anonymous_kib(int(child)) for child in children)


def supervisor_of(home: Path, sandbox_id: str) -> int:
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(f"{home}/sandboxes/{sandbox_id}.sock")
        return int(
            struct.unpack("3i", link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]
        )


def largest_idle_mib(home: Path) -> float:
    with ExitStack() as stack:
        ids = [stack.enter_context(sandbox())["id"] for _ in range(IDLE_VMS)]
        for each in ids:
            true_in("sandbox", "exec", each)
        time.sleep(10)
        return max(anonymous_kib(supervisor_of(home, each)) for each in ids) / 1024


def measure(ways: dict[str, Callable[[], float]], rounds: int) -> dict[str, list[float]]:
    """In milliseconds. The first round only warms up."""
    figures: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(rounds + 1):
        for name, way in ways.items():
            time.sleep(PAUSE_S)
            figures[name].append(way() * 1000)
        say(", ".join(f"{each[-1]:.0f}" for each in figures.values()))
    return {name: each[1:] for name, each in figures.items()}


def targets(figures: dict[str, list[float]], idle_mib: float) -> Iterator[list[str]]:
    def ratio(over: str, under: str) -> float:
        return median(a / b for a, b in zip(figures[over], figures[under], strict=True))

    def row(title: str, found: float, target: str, is_met: bool) -> list[str]:
        return [title, report.number(found), target, "met" if is_met else "MISSED"]

    slower, faster = ratio(RUN_VM, RESTORE), ratio(COLD, RUN_VM)
    yield row("`run`, vm: times a bare restore", slower, "at most 1.5", slower <= 1.5)
    yield row("`run`, vm: times faster than a bare cold boot", faster, "at least 4", faster >= 4)
    for name, most in MOST_MS.items():
        yield row(
            f"{name}: ms", median(figures[name]), f"under {most}", median(figures[name]) < most
        )
    yield row(
        f"The largest of {IDLE_VMS} idle VMs: private MiB", idle_mib, "under 64", idle_mib < 64
    )


def benchmark(rounds: int, folder: Path) -> str:
    home = folder / "home"
    os.environ |= {"EXEAT_HOME": str(home), "EXEAT_MONITOR": "qemu"}
    run([EXEAT, "init"])
    (home / "exeat.yaml").write_text(json.dumps(CONFIG))
    image = Path(exeat("image", "build")["folder"])
    with started([EXEAT, "serve"], folder), ExitStack() as stack:
        wait_until("the gateway", (home / "admin.sock").exists)
        vm = stack.enter_context(sandbox())
        process = stack.enter_context(sandbox("--isolation", "process"))
        # Each use sets a boot snapshot's time.
        saved = max(image.parents[1].glob("boots/[!.]*"), key=os.path.getmtime)
        bare = BareQemu(folder, image, saved, vm["accelerator"] == "kvm")
        bubblewrap = [program("bwrap"), "--unshare-all", "--ro-bind", "/", "/", "/bin/true"]
        ways: dict[str, Callable[[], float]] = {
            COLD: bare.boot,
            RESTORE: bare.restore,
            BUBBLEWRAP: partial(seconds_for, bubblewrap),
            RUN_VM: partial(true_in, "run"),
            RUN_POOL: partial(from_pool, "vm"),
            "`run`, gvisor": partial(true_in, "run", "--isolation", "gvisor"),
            RUN_POOLED_GVISOR: partial(from_pool, "gvisor"),
            RUN_PROCESS: partial(true_in, "run", "--isolation", "process"),
            EXEC_VM: partial(true_in, "sandbox", "exec", vm["id"]),
            EXEC_PROCESS: partial(true_in, "sandbox", "exec", process["id"]),
        }
        figures = measure(ways, rounds)
        pooled = run([EXEAT, "log", "--json"]).count('"start":"pool"')
        expect("runs from the pool", pooled, 2 * (rounds + 1))
        idle_mib = largest_idle_mib(home)
    times = [
        [name, *(report.number(of(ms)) for of in (median, min, max))]
        for name, ms in figures.items()
    ]
    return "\n".join(
        [
            f"{report.machine()}; QEMU with {vm['accelerator']}; {rounds} rounds.",
            *report.table(["`true` in", "Median, ms", "Least", "Most"], times),
            *report.table(
                ["Measure", "Found", "Target", "Verdict"], list(targets(figures, idle_mib))
            ),
        ]
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench sandboxes", description=__doc__)
    parser.add_argument("--rounds", type=int, choices=range(1, 1000), default=15, metavar="N")
    return run_isolated(partial(benchmark, parser.parse_args().rounds))


if __name__ == "__main__":
    sys.exit(main())
