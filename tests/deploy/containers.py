"""Runs a command with a container's user, capabilities and mounts. It has no seccomp filter."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.waiting import PATIENCE, wait_until
from rig.namespaces import Namespace

PATH = "/usr/local/bin:/usr/sbin:/usr/bin"
# Those that Docker and containerd grant unless told otherwise.
USUAL_CAPABILITIES = frozenset(
    {"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_RAW"}
    | {"NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"}
)


def capabilities(dropped: Sequence[str], added: Sequence[str]) -> frozenset[str]:
    kept = frozenset() if "ALL" in dropped else USUAL_CAPABILITIES.difference(dropped)
    return kept.union(added)


@dataclass(frozen=True)
class Mount:
    source: Path
    target: str
    read_only: bool


@dataclass(frozen=True)
class Spec:
    network: Namespace
    user: int
    # The first is the primary one.
    groups: list[int]
    capabilities: frozenset[str]
    read_only: bool
    mounts: list[Mount]
    env: dict[str, str]
    # What `run` puts before its command.
    entrypoint: list[str]

    def run(self, *command: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        """In a new container."""
        return self.finish(self.launcher([*self.entrypoint, *command]), stdin)

    def finish(self, command: list[str], stdin: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            env={"PATH": PATH} | self.env,
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE,
        )

    def launcher(self, command: Sequence[str], *options: str) -> list[str]:
        line = [*self.network.enter(), "bwrap", "--cap-add", "ALL", "--die-with-parent", *options]
        line += ["--unshare-pid", "--as-pid-1", "--proc", "/proc", "--dev", "/dev"]
        line += ["--ro-bind", "/usr", "/usr", "--tmpfs", "/usr/local"]
        for name in ("bin", "sbin", "lib", "lib64"):
            line += ["--symlink", f"usr/{name}", f"/{name}"]
        line += ["--perms", "755", "--dir", "/etc"]
        for name in ("resolv.conf", "hosts", "nsswitch.conf", "ssl", "protocols", "services"):
            line += ["--ro-bind-try", f"/etc/{name}", f"/etc/{name}"]
        for mount in self.mounts:
            line += ["--perms", "755", "--dir", str(Path(mount.target).parent)]
            line += ["--ro-bind" if mount.read_only else "--bind", str(mount.source), mount.target]
        return [*line, *["--remount-ro", "/"] * self.read_only, *self.as_user(), *command]

    def as_user(self) -> list[str]:
        granted = "".join(f",+{name.lower()}" for name in self.capabilities)
        return [
            *("setpriv", f"--reuid={self.user}", f"--regid={self.groups[0]}"),
            f"--groups={','.join(map(str, self.groups))}",
            *(f"--bounding-set=-all{granted}", "--inh-caps=-all", "--pdeathsig=KILL"),
        ]


class Running:
    """A container in the background, which runs its entrypoint."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        reader, writer = os.pipe()
        self._process = subprocess.Popen(
            spec.launcher(spec.entrypoint, "--info-fd", str(writer)),
            env={"PATH": PATH} | spec.env,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            pass_fds=[writer],
        )
        os.close(writer)
        with open(reader) as info:
            self._pid = int(json.load(info)["child-pid"])

    def execute(self, *command: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        enter = ["nsenter", f"--target={self._pid}", "--mount", "--net", "--pid", "--root"]
        return self._spec.finish([*enter, *self._spec.as_user(), *command], stdin)

    def wait_for(self, *probe: str) -> None:
        def passes() -> bool:
            assert self._process.poll() is None, "the container has stopped"
            return self.execute(*probe).returncode == 0

        wait_until(passes, " ".join(probe))

    def stop(self) -> int:
        os.kill(self._pid, signal.SIGTERM)
        return self._process.wait(PATIENCE)

    def close(self) -> None:
        if self._process.poll() is None:
            os.kill(self._pid, signal.SIGKILL)
        self._process.wait(PATIENCE)
        with self._log:
            self._log.seek(0)
            print(self._log.read(), end="")
