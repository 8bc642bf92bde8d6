"""Namespaces, processes, and what they cost."""

import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".cache/bench"
PATIENCE_S = 30

Address = tuple[str, int]
Command = Sequence[str | Path]


class BenchError(Exception):
    """A run that cannot go on, or whose figures would not be real."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise BenchError(f"{what}: found {found}, expected {wanted}")


def wait_until(what: str, condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise BenchError(f"waited {PATIENCE_S} s for {what}")
        time.sleep(0.02)


def program(name: str) -> str:
    """Prefers what setup.sh has fetched."""
    fetched = {
        "nginx": "debian/usr/sbin",
        "haproxy": "debian/usr/sbin",
        "mitmdump": "mitmproxy/bin",
    }
    folders = [str(CACHE / fetched[name])] if name in fetched else []
    found = shutil.which(name, path=os.pathsep.join([*folders, *os.get_exec_path(), "/usr/sbin"]))
    if found is None:
        raise BenchError(f"{name} is not installed; run ./dev bench, or see docs/benchmarks.md")
    return found


def run(
    command: Command,
    *,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    timeout: float = 4 * PATIENCE_S,
) -> str:
    """Returns standard output and standard error together."""
    done = subprocess.run(
        command,
        input=stdin,
        env={**os.environ, **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
    )
    if done.returncode != 0:
        raise BenchError(f"{' '.join(map(str, command))} failed: {done.stdout.strip()}")
    return done.stdout


def isolate() -> None:
    """Starts this program again in a network namespace of its own, which has only loopback."""
    namespace = os.readlink("/proc/self/ns/net")
    if os.environ.get("EXEAT_BENCH_LEFT", namespace) == namespace:
        unshare = [program("unshare"), "--net", *(["--map-root-user"] if os.geteuid() else [])]
        run([*unshare, "true"])
        environment = {**os.environ, "EXEAT_BENCH_LEFT": namespace}
        os.execve(unshare[0], [*unshare, sys.executable, *sys.orig_argv[1:]], environment)
    run([program("ip"), "link", "set", "lo", "up"])
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65536), most_files))


def require_sockets(count: int) -> None:
    needed = count + 100  # For a process's other files.
    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit < needed:
        raise BenchError(f"{needed} open files are needed and {limit} allowed; raise ulimit -Hn")


def reserve_cpu() -> int:
    """Moves this process, and so the load and the origin, off one CPU if there is another."""
    *others, reserved = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, others or [reserved])
    return reserved


class Process:
    """A server with all its threads and descendants."""

    def __init__(self, child: subprocess.Popen[bytes], errors: Path) -> None:
        self._child = child
        self._errors = errors

    def pids(self) -> list[int]:
        self._check_alive()
        return [int(name) for name in os.listdir("/proc") if self._is_member(name)]

    def cpu_ns(self) -> int:
        """User and system time by the scheduler's own count; /proc/PID/stat has only ticks."""
        # The clock id that clock_getcpuclockid(3) gives.
        return sum(time.clock_gettime_ns((~pid << 3) | 2) for pid in self.pids())

    def memory_kib(self, field: str) -> int:
        """`field` is a line of /proc/PID/status, which even an undumpable process shows."""
        statuses = (Path(f"/proc/{pid}/status").read_text() for pid in self.pids())
        return sum(int(status.partition(f"{field}:")[2].split()[0]) for status in statuses)

    def cpu_us_since(self, before_ns: int) -> float:
        self.settle()
        return (self.cpu_ns() - before_ns) / 1000

    def idle_memory_kib(self) -> int:
        self.settle()
        return self.memory_kib("RssAnon")

    def settle(self) -> None:
        """Waits out the work that follows the last answer, such as closing and logging."""

        def is_quiet() -> bool:
            before = self.cpu_ns()
            time.sleep(0.02)
            return self.cpu_ns() - before < 1_000_000

        wait_until("the proxy to go idle", is_quiet)

    def wait_for_listener(self, address: Address) -> None:
        def accepts() -> bool:
            self._check_alive()
            with socket.socket() as probe:
                return probe.connect_ex(address) == 0

        wait_until(f"a listener on {address[0]}", accepts)

    def _is_member(self, name: str) -> bool:
        try:
            return name.isdigit() and os.getsid(int(name)) == self._child.pid
        except ProcessLookupError:
            return False

    def _check_alive(self) -> None:
        if self._child.poll() is not None:
            words = self._errors.read_text().strip()[-2000:]
            raise BenchError(f"{self._errors.parent.name} ended early: {words}")


@contextmanager
def started(
    command: Command,
    folder: Path,
    *,
    env: Mapping[str, str] | None = None,
    stop: signal.Signals = signal.SIGTERM,
) -> Iterator[Process]:
    """Runs `command` for the length of the block, with `stdout` and `stderr` in `folder`."""
    with (folder / "stdout").open("ab") as out, (folder / "stderr").open("ab") as errors:
        child = subprocess.Popen(
            [program("setpriv"), "--pdeathsig", "KILL", *command],
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=errors,
            env={**os.environ, **(env or {})},
            start_new_session=True,
        )
    try:
        yield Process(child, folder / "stderr")
    finally:
        child.send_signal(stop)
        try:
            child.wait(PATIENCE_S)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
