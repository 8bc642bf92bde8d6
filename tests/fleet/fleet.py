"""Gateways that share a database, each over a link that a test can cut, and HAProxy in front."""

import contextlib
import json
import shutil
import socket
import subprocess
import threading
from collections.abc import Mapping
from typing import Any

import httpx

from harness.gateway import Gateway
from harness.lab import Lab, Rule, address_text, free_address
from harness.postgres import UNPACKED, Postgres
from harness.program import Exeat, Record
from harness.sandbox import Sandbox
from harness.waiting import PATIENCE, wait_until

Address = tuple[str, int]


class Link:
    """Carries TCP to the database. While it is cut it says nothing, as a lost route does."""

    def __init__(self, target: int) -> None:
        self._target = target
        self._is_whole = threading.Event()
        self._is_whole.set()
        self._listener = socket.create_server(free_address())
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        self._is_whole.clear()

    def mend(self) -> None:
        self._is_whole.set()

    def close(self) -> None:
        self.mend()
        with self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                threading.Thread(target=self._serve, args=(near,), daemon=True).start()

    def _serve(self, near: socket.socket) -> None:
        with near, contextlib.suppress(OSError):
            self._is_whole.wait()
            with socket.create_connection(("127.0.0.1", self._target)) as far:
                back = threading.Thread(target=self._pump, args=(far, near), daemon=True)
                back.start()
                self._pump(near, far)
                back.join()

    def _pump(self, source: socket.socket, sink: socket.socket) -> None:
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while piece := source.recv(1 << 16):
                self._is_whole.wait()
                sink.sendall(piece)
        self._is_whole.wait()
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


class Member:
    """One home, and its gateway."""

    def __init__(self, lab: Lab, name: str, database_port: int) -> None:
        (lab.folder / name).mkdir()
        self.exeat = Exeat(lab.folder / name)
        self.gateway = Gateway(self.exeat, free_address(), free_address())
        self.metrics = free_address()
        self.api = free_address()
        self.link = Link(database_port)

    @property
    def id(self) -> str:
        return str(self.exeat.records()[0]["gateway"])

    def probe(self, path: str) -> httpx.Response:
        return httpx.get(
            f"http://{address_text(self.metrics)}{path}", trust_env=False, verify=False
        )

    def is_ready(self) -> bool:
        return self.probe("/readyz").status_code == 200

    def has_database(self) -> bool:
        return "\nexeat_store_reachable 1\n" in self.probe("/metrics").text


class Fleet:
    def __init__(self, lab: Lab, postgres: Postgres) -> None:
        self.lab = lab
        self.postgres = postgres
        self.database = postgres.new_database()
        self.members: list[Member] = []
        self._cleanup = contextlib.ExitStack()
        self._grace = "30s"
        self._listener: Mapping[str, Any] = {}

    def close(self) -> None:
        with self._cleanup:
            for member in self.members:
                member.link.mend()

    def serve(
        self,
        *rules: Rule,
        size: int = 3,
        grace: str = "30s",
        listener: Mapping[str, Any] | None = None,
        secrets: Mapping[str, str] | None = None,
        **settings: Any,
    ) -> list[Member]:
        """`listener` adds keys to each proxy listener; the rest is as for Lab.serve."""
        self._grace, self._listener = grace, listener or {}
        self.lab.configure(*rules, **({"timeouts": {"notice": "0"}} | settings))
        for _ in range(size):
            self.add().exeat.run("init")
        for name, value in (secrets or {}).items():
            self.members[0].exeat.set_secret(name, value)
        for member in self.members:
            member.gateway.start()
        for member in self.members:
            counted = f"\nexeat_fleet_gateways {size}\n"
            wait_until(lambda: counted in member.probe("/metrics").text, "all")  # noqa: B023
        return self.members

    def add(self) -> Member:
        """A home with the lab's config. It is not set up yet."""
        member = Member(self.lab, f"gateway{len(self.members)}", self.postgres.port)
        self.members.append(member)
        self._cleanup.callback(self._remove, member)
        member.exeat.home.mkdir(mode=0o700)
        shutil.copy(self.lab.exeat.home / "origins.pem", member.exeat.home)
        url = self.postgres.url(self.database, member.link.port)
        config = json.loads(self.lab.exeat.config.read_text()) | {
            "store": {"url": url, "grace": self._grace},
            "vault": {"key_file": str(self.lab.folder / "master.key")},
            "listen": [
                {"mode": "proxy", "address": address_text(member.gateway.proxy), **self._listener},
                {"mode": "metrics", "address": address_text(member.metrics)},
                {"mode": "api", "address": address_text(member.api)},
            ],
        }
        member.exeat.config.write_text(json.dumps(config))
        return member

    def _remove(self, member: Member) -> None:
        try:
            member.gateway.close()
        finally:
            member.link.close()
            print(member.gateway.stderr, end="")
            assert not member.exeat.sanitizer_reports()

    def through(self, sandbox: Sandbox, where: Member | Address) -> Sandbox:
        """The same sandbox, by way of another gateway or of a balancer."""
        address = where.gateway.proxy if isinstance(where, Member) else where
        about = {"id": sandbox.id, "name": sandbox.name, "token": sandbox.token, "env": sandbox.env}
        twin = Sandbox(about, address, address, sandbox.ca_file)
        self._cleanup.callback(twin.close)
        return twin

    def everywhere(self, sandbox: Sandbox) -> list[Sandbox]:
        return [self.through(sandbox, member) for member in self.members]

    def records(self, kind: str, **members: object) -> list[Record]:
        """From each home's own disk."""
        return [record for each in self.members for record in each.exeat.records(kind, **members)]

    def sql(self, statement: str) -> str:
        return self.postgres.sql(self.database, f"SET search_path = exeat; {statement}")

    def balancer(self, server_options: str = "") -> tuple[Address, Address]:
        """Starts HAProxy, and gives where it takes sandboxes and where API calls."""
        front, api_front = free_address(), free_address()
        lines = [
            "defaults",
            "mode tcp\nretries 3\noption redispatch 1\noption httpchk GET /readyz",
            "timeout connect 1s\ntimeout check 7s\ntimeout client 1m\ntimeout server 1m",
            "default-server check inter 100ms fall 1 rise 1",
        ]
        for name, address in (("proxy", front), ("api", api_front)):
            lines += [f"listen {name}", f"bind {address_text(address)}"]
            for number, member in enumerate(self.members):
                server = address_text(member.gateway.proxy if name == "proxy" else member.api)
                options = server_options if name == "proxy" else ""
                lines.append(f"server g{number} {server} port {member.metrics[1]} {options}")
        config = self.lab.folder / "haproxy.cfg"
        config.write_text("\n".join(lines) + "\n")
        process = subprocess.Popen([UNPACKED / "usr/sbin/haproxy", "-db", "-q", "-f", config])
        self._cleanup.callback(process.wait, PATIENCE)
        self._cleanup.callback(process.kill)

        def accepts() -> bool:
            with socket.socket() as probe:
                return probe.connect_ex(front) == 0

        wait_until(accepts, "HAProxy")
        return front, api_front
