"""The proxies under test. Each ends TLS, adds a key, verifies the origin and logs, or tunnels."""

import json
import re
import socket
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from bench import client
from bench.origin import ADDRESS, KEY, OWN_ADDRESS, Origin, nginx_command, spelled
from bench.system import ROOT, Address, Command, Process, expect, program, run, started


@dataclass(frozen=True)
class Job:
    """What proxies are set up for."""

    proxies: Mapping[str, type["Proxy"]]  # Those that can do it, by name.
    origin: Address
    # The most at once. HAProxy and nginx set memory aside for each, so it is no more than needed.
    clients: int = 2000


class Proxy(ABC):
    """One life of a proxy, with its files in `folder`."""

    name: ClassVar[str]
    address: ClassVar[Address]
    # What part of the usual count of requests it gets, so that a slow one takes no longer.
    request_share: ClassVar[float] = 1
    # The same for connections and bulk transfers.
    share: ClassVar[float] = 1

    def __init__(self, origin: Origin, job: Job, folder: Path) -> None:
        self.origin = origin
        self.job = job
        self.folder = folder
        self.log = folder / "stdout"
        self.roots = origin.ca  # What its clients must trust.
        self.environment: dict[str, str] = {}
        self.extra_headers: list[str] = []  # For its clients to send.
        self.requests_made = 0

    @abstractmethod
    def prepare(self) -> Command:
        """Writes what it needs, and returns the command that serves."""

    @classmethod
    @abstractmethod
    def version(cls) -> str: ...

    def dial(self) -> socket.socket:
        """A TCP connection that leads to the origin."""
        return client.dial(self.address)

    def check_log(self) -> None:
        """Called once it has stopped."""
        logged = len(re.findall(rb"\b(?:GET|POST|PUT|CONNECT) ", self.log.read_bytes()))
        expect(f"requests in the log of {self.name}", logged, self.requests_made)

    def render(self, config: str) -> Path:
        return self.origin.render(
            config,
            self.folder,
            listen=spelled(self.address),
            origin=spelled(self.job.origin),
            port=self.job.origin[1],
            clients=self.job.clients,
            sockets=2 * self.job.clients,
            log=self.log,
        )


def version_in(command: Command) -> str:
    found = re.search(r"\d+(\.\d+)+", run(command))
    return found[0] if found else "of unknown version"


class Exeat(Proxy):
    name = "exeat"
    address = ("127.0.0.2", 443)
    binary = ROOT / "build/exeat"
    config = "exeat.yaml"
    secret = KEY
    # What the audit log must say of each request.
    records = ("allow with bench", "complete, inspected: True")

    def prepare(self) -> Command:
        home = self.folder / "home"
        home.mkdir(mode=0o700)
        self.environment = {"EXEAT_HOME": str(home)}
        self.render(self.config).rename(home / "exeat.yaml")
        self._call("init")
        self._call("secret", "set", "bench", stdin=self.secret)
        self.roots = self.folder / "ca.pem"
        self.roots.write_text(self._call("ca"))
        return [self.binary, "serve"]

    @classmethod
    def version(cls) -> str:
        return version_in([cls.binary, "--version"])

    def check_log(self) -> None:
        seen: Counter[str] = Counter()
        for record in map(json.loads, self._call("log", "--json").splitlines()):
            if record["type"] == "request":
                seen[f"{record['decision']} with {record['credential']}"] += 1
            elif record["type"] == "result":
                seen[f"{record['end']}, inspected: {record['inspected']}"] += 1
        wanted = dict.fromkeys(self.records, self.requests_made)
        expect("exeat's audit records", dict(seen), wanted)
        self._call("audit", "verify")

    def _call(self, *arguments: str, stdin: str = "") -> str:
        return run([self.binary, *arguments], stdin=stdin, env=self.environment)


class ExeatTunnel(Exeat):
    config = "exeat-tunnel.yaml"
    records = ("allow with None", "complete, inspected: False")

    def dial(self) -> socket.socket:
        return client.dial_by_connect(self.address, self.job.origin[1])


class Haproxy(Proxy):
    name = "haproxy"
    address = ("127.0.0.3", 443)
    config = "haproxy.cfg"

    def prepare(self) -> Command:
        return [program("haproxy"), "-db", "-f", self.render(self.config)]

    @classmethod
    def version(cls) -> str:
        return version_in([program("haproxy"), "-v"])


class HaproxyTunnel(Haproxy):
    config = "haproxy-tunnel.cfg"


class Nginx(Proxy):
    name = "nginx"
    address = ("127.0.0.4", 443)

    def prepare(self) -> Command:
        return nginx_command(self.render("nginx.conf"))

    @classmethod
    def version(cls) -> str:
        return version_in([program("nginx"), "-v"])


class Mitmproxy(Proxy):
    name = "mitmproxy"
    address = ("127.0.0.5", 443)
    request_share = 1 / 64
    share = 1 / 4

    def prepare(self) -> Command:
        self.environment = {"BENCH_KEY": KEY}
        options = {
            "mode": f"reverse:https://{spelled(self.job.origin)}@{spelled(self.address)}",
            "scripts": ROOT / "bench/mitmproxy_addon.py",
            "confdir": self.origin.folder / "mitmproxy",
            "certs": self.origin.identity,
            "ssl_verify_upstream_trusted_ca": self.origin.ca,
            # It then verifies the origin under the name that the client asked for.
            "keep_host_header": "true",
            "connection_strategy": "lazy",
            "stream_large_bodies": "64k",
        }
        settings = [f"--set={name}={value}" for name, value in options.items()]
        return [program("mitmdump"), "--quiet", *settings]

    @classmethod
    def version(cls) -> str:
        return version_in([program("mitmdump"), "--version"])


PROXIES: dict[str, type[Proxy]] = {kind.name: kind for kind in (Exeat, Haproxy, Nginx, Mitmproxy)}

FILES = Job(PROXIES, ADDRESS)
CROWD = Job(PROXIES, ADDRESS, clients=9100)
OWN = Job({Exeat.name: Exeat}, ADDRESS)
STREAMS = Job(PROXIES, OWN_ADDRESS, clients=8000)
TUNNEL = Job({kind.name: kind for kind in (ExeatTunnel, HaproxyTunnel)}, OWN_ADDRESS)


@dataclass(frozen=True)
class Running:
    proxy: Proxy
    process: Process


@contextmanager
def serving(proxy: Proxy, cpu: int | str) -> Iterator[Running]:
    """`cpu` may be a list, as taskset takes it."""
    proxy.folder.mkdir(parents=True)
    command = [program("taskset"), "--cpu-list", str(cpu), *proxy.prepare()]
    with started(command, proxy.folder, env=proxy.environment) as process:
        process.wait_for_listener(proxy.address)
        yield Running(proxy, process)
        process.settle()
    proxy.check_log()
