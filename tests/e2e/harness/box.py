"""Sandboxes that stay, as `exeat sandbox create` makes them."""

import json
import os
import subprocess
from typing import Any

from harness.lab import Lab
from harness.launch import (
    GUEST_PATIENCE,
    Run,
    descendants,
    is_running,
    listener_of,
    stop_on_demand_gateway,
)
from harness.program import Exeat, Record
from harness.waiting import wait_until

ISOLATIONS = os.environ.get("EXEAT_TEST_ISOLATIONS", "vm gvisor process").split()
CURL = "curl --silent --show-error --max-time 100"


class Box:
    def __init__(self, exeat: Exeat, *options: str, **more: Any) -> None:
        self._exeat = exeat
        done = exeat.run("sandbox", "create", *options, timeout=2 * GUEST_PATIENCE, **more)
        self.about = json.loads(done.stdout)
        self.id: str = self.about["id"]
        self.name: str = self.about["name"]
        self.notices = done.stderr
        self.socket = exeat.home / f"sandboxes/{self.id}.sock"
        self.supervisor = listener_of(self.socket)
        self._runs: list[Run] = []

    def do(self, command: str, *arguments: str, **more: Any) -> subprocess.CompletedProcess[str]:
        return self._exeat.run(
            "sandbox", command, self.id, *arguments, timeout=GUEST_PATIENCE, **more
        )

    def json(self, command: str, *arguments: str) -> Any:
        return json.loads(self.do(command, *arguments, "--json").stdout)

    def sh(self, script: str, *options: str, **more: Any) -> str:
        """All that the script prints, and that exeat says of it."""
        done = self.do("exec", *options, "--", "sh", "-c", script, **more)
        return (done.stdout + done.stderr).strip()

    def start(self, *arguments: str, **popen: Any) -> Run:
        command = ("sandbox", "exec", self.id)
        self._runs.append(Run(self._exeat, *arguments, command=command, **popen))
        return self._runs[-1]

    def record(self, kind: str, **members: object) -> Record:
        return self._exeat.record(kind, sandbox=self.id, **members)

    def processes(self) -> list[int]:
        """On the host."""
        return [self.supervisor, *descendants(self.supervisor)] if self.supervisor else []

    def await_end(self, processes: list[int]) -> str:
        """Waits until nothing of it is left, and gives the reason that the log has."""
        wait_until(lambda: not any(map(is_running, processes)), "its end", GUEST_PATIENCE)
        reason = self.record("sandbox", action="exited")["reason"]
        assert not self.socket.exists()
        return str(reason)

    def close(self) -> None:
        for run in self._runs:
            run.close()
        if self.socket.exists():
            self.do("rm", "--discard", status=None)


class Boxes:
    """Makes sandboxes in a lab, and removes them."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._boxes: list[Box] = []

    def __call__(self, *options: str, **more: Any) -> Box:
        self._boxes.append(Box(self._lab.exeat, *options, **more))
        return self._boxes[-1]

    def close(self) -> None:
        for box in self._boxes:
            box.close()
        if not self._lab.gateway.running:
            stop_on_demand_gateway(self._lab.exeat)
