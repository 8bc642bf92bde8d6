"""Running `exeat run` in the background, and finding what it starts."""

import contextlib
import os
import select
import signal
import socket
import struct
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.program import BINARY, Exeat
from harness.waiting import PATIENCE, wait_until

# Seconds for a guest to boot and do its work, emulated and on a busy machine.
GUEST_PATIENCE = 6 * PATIENCE


def read_until(fd: int, wanted: bytes) -> bytes:
    """Reads up to and including `wanted`, and no further."""
    seen = b""
    while not seen.endswith(wanted):
        assert select.select([fd], [], [], GUEST_PATIENCE)[0], f"no {wanted!r} after {seen!r}"
        byte = os.read(fd, 1)
        assert byte, f"no {wanted!r} before the end of {seen!r}"
        seen += byte
    return seen


class Run:
    """One `run` or `exec`. Its streams are unbuffered pipes, unless `popen` says otherwise."""

    def __init__(
        self,
        exeat: Exeat,
        *arguments: str,
        env: Mapping[str, str] | None = None,
        program: Sequence[str | Path] = (BINARY,),
        command: Sequence[str] = ("run",),
        **popen: Any,
    ) -> None:
        self._exeat = exeat
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process: subprocess.Popen[bytes] = subprocess.Popen(
            [*program, *command, *arguments],
            env={**exeat.env, **(env or {})},
            bufsize=0,
            start_new_session=True,
            **(pipes | popen),
        )
        self.stdout = b""
        self.stderr = ""

    def expect(self, text: str) -> str:
        assert self.process.stdout
        return read_until(self.process.stdout.fileno(), text.encode()).decode()

    def expect_notice(self, text: str) -> None:
        assert self.process.stderr
        self.stderr += read_until(self.process.stderr.fileno(), text.encode()).decode()

    def ask(self, command: str) -> str:
        """For a sandbox that runs `sh`: all that one command prints."""
        assert self.process.stdin
        self.process.stdin.write(f"{{ {command}\n}} 2>&1 </dev/null; echo @done\n".encode())
        return self.expect("@done\n").removesuffix("@done\n").strip()

    def finish(self, stdin: bytes | None = None) -> int:
        """Ends the input, collects the output and returns the exit status."""
        self.stdout, errors = self.process.communicate(stdin, GUEST_PATIENCE)
        self.stderr += (errors or b"").decode(errors="replace")
        self._exeat.output.append(self.stderr)
        return self.process.returncode

    def close(self) -> None:
        with self.process:
            self.process.kill()


def descendants(pid: int) -> Iterator[int]:
    for task in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            for child in task.read_text().split():
                yield int(child)
                yield from descendants(int(child))


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def gateway_pid(exeat: Exeat) -> int | None:
    return listener_of(exeat.home / "admin.sock")


def listener_of(path: Path) -> int | None:
    """The process that listens on a Unix socket."""
    with socket.socket(socket.AF_UNIX) as control, contextlib.suppress(OSError):
        control.connect(str(path))
        peer = control.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
        return int(struct.unpack("3i", peer)[0])
    return None


def stop_on_demand_gateway(exeat: Exeat) -> None:
    if pid := gateway_pid(exeat):
        os.kill(pid, signal.SIGTERM)
        wait_until(lambda: not is_running(pid), "the gateway to stop")
