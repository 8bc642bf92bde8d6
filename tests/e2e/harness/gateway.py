"""A running `exeat serve`."""

import contextlib
import json
import os
import re
import resource
import signal
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path

from harness.program import Exeat
from harness.sandbox import Sandbox
from harness.waiting import PATIENCE, wait_until


class Gateway:
    def __init__(self, exeat: Exeat, proxy: tuple[str, int], transparent: tuple[str, int]) -> None:
        self.proxy = proxy
        self.transparent = transparent
        self._exeat = exeat
        self._lines: list[str] = []
        self._sandboxes: list[Sandbox] = []
        self._process: subprocess.Popen[str] | None = None

    @property
    def process(self) -> subprocess.Popen[str]:
        assert self._process, "the gateway was never started"
        return self._process

    @property
    def traffic_pid(self) -> int:
        """`process` is the key holder. This is its child, which has the connections."""
        pid = self.process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        [found] = (
            each for each in children if Path(f"/proc/{each}/comm").read_text() == "exeat-traffic\n"
        )
        return int(found)

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def stderr(self) -> str:
        """Since the last start."""
        return "".join(self._lines)

    def start(self) -> None:
        self._lines = []
        self._process = subprocess.Popen(
            [*self._exeat.program, "serve"],
            env=self._exeat.env,
            cwd=self._exeat.home.parent,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        self._reader = threading.Thread(target=self._collect, daemon=True)
        self._reader.start()
        wait_until(lambda: "exeat: ready" in self.stderr or not self._reader.is_alive(), "ready")
        assert "exeat: ready" in self.stderr, self.stderr

    def stop(self) -> None:
        self.process.terminate()
        assert self.wait() == 0, self.stderr

    def kill(self) -> None:
        self.process.kill()
        self.wait()

    def restart(self) -> None:
        self.stop()
        self.start()

    def wait(self) -> int:
        """Waits for the process to end, and returns its status."""
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self._reader.join(PATIENCE)
            self._exeat.output.append(self.stderr)
            self._process = None

    def abort(self) -> bool:
        """Crashes the process. Returns whether the kernel dumped its core."""
        self.process.send_signal(signal.SIGABRT)
        ending = os.waitid(os.P_PID, self.process.pid, os.WEXITED | os.WNOWAIT)
        self.wait()
        return ending is not None and ending.si_code == os.CLD_DUMPED

    def close(self) -> None:
        """Fails if the gateway died without the test's knowledge, or does not exit cleanly."""
        for sandbox in self._sandboxes:
            sandbox.close()
        if self._process:
            self.stop()

    def wait_for_line(self, pattern: str) -> None:
        wait_until(lambda: re.search(pattern, self.stderr), f"the gateway to say {pattern!r}")

    def register(self, *options: str, profile: str = "agent") -> Sandbox:
        done = self._exeat.run("sandbox", "register", "--profile", profile, *options)
        ca_file = self._exeat.home / "ca.pem"
        sandbox = Sandbox(json.loads(done.stdout), self.proxy, self.transparent, ca_file)
        self._sandboxes.append(sandbox)
        return sandbox

    @contextlib.contextmanager
    def limited(self, kind: int, limit: int) -> Iterator[None]:
        """Lowers one of the key holder's resource limits for a while."""
        soft, hard = resource.prlimit(self.process.pid, kind)
        resource.prlimit(self.process.pid, kind, (limit, hard))
        try:
            yield
        finally:
            resource.prlimit(self.process.pid, kind, (soft, hard))

    @contextlib.contextmanager
    def with_descriptors(self, limit: int) -> Iterator[None]:
        """The same for the traffic process, which may be another user's."""
        pid = self.traffic_pid
        owner = int(self._proc_files("status")[1].partition("Uid:")[2].split()[0])
        ids = {"user": owner, "group": owner} if owner != os.getuid() else {}

        def set_to(soft: int) -> None:
            subprocess.run(["prlimit", f"--pid={pid}", f"--nofile={soft}:"], check=True, **ids)  # type: ignore[call-overload]

        set_to(limit)
        try:
            yield
        finally:
            set_to(resource.prlimit(self.process.pid, resource.RLIMIT_NOFILE)[0])

    def log_full(self, room: int = 0) -> contextlib.AbstractContextManager[None]:
        """While this lasts the audit log can grow by only `room` bytes, as on a full disk."""
        size = self._exeat.audit_files()[-1].stat().st_size
        return self.limited(resource.RLIMIT_FSIZE, size + room)

    def cpu_seconds(self) -> float:
        stats = (text.rpartition(")")[2].split() for text in self._proc_files("stat"))
        return sum(int(fields[11]) + int(fields[12]) for fields in stats) / os.sysconf("SC_CLK_TCK")

    def peak_memory(self) -> int:
        """Resident, in bytes."""
        return 1024 * sum(
            int(text.partition("VmHWM:")[2].split()[0]) for text in self._proc_files("status")
        )

    def memory_kib(self) -> list[int]:
        """What each process has now, without its code."""
        return [
            int(text.partition("RssAnon:")[2].split()[0]) for text in self._proc_files("status")
        ]

    def descriptors(self) -> list[int]:
        """It takes root."""
        return [len(os.listdir(f"/proc/{pid}/fd")) for pid in (self.process.pid, self.traffic_pid)]

    def _proc_files(self, name: str) -> list[str]:
        return [
            Path(f"/proc/{pid}/{name}").read_text() for pid in (self.process.pid, self.traffic_pid)
        ]

    def _collect(self) -> None:
        assert self.process.stdout
        with self.process.stdout as lines:
            for line in lines:
                self._lines.append(line)
