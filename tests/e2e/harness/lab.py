"""Everything that one test sets up, and takes down again."""

import contextlib
import itertools
import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from harness import pki
from harness.dns import DnsServer
from harness.gateway import Gateway
from harness.origin import Origin
from harness.postgres import databases
from harness.program import Exeat
from harness.tcp import Service, TcpServer, echo

# A made-up key, in no vendor's shape, so that only its being in the vault can give it away.
SECRET = "tiger/Quartz+7f3a-91c2_Velvet=Orbit"
# A credential for it, and a rule that uses the credential.
API_CREDENTIAL = {"api": {"hosts": ["api.test"], "header": "x-api-key", "env": "API_KEY"}}
API_RULE = {"allow": "api.test", "credential": "api"}

ORIGIN_CA = pki.authority("Test origins")

# These lie below the ports that the kernel hands out. Parallel workers take turns.
_ports = itertools.count(
    10000 + int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")),
    int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")),
)

# The same tests run against both stores.
ON_POSTGRES = os.environ.get("EXEAT_TEST_STORE") == "postgres"
POSTGRES_PORT = next(_ports)

Rule = str | Mapping[str, Any]


def free_address() -> tuple[str, int]:
    return "127.0.0.1", next(_ports)


def address_text(address: tuple[str, int]) -> str:
    return f"{address[0]}:{address[1]}"


class Lab:
    """Start origins first, then `serve`: the config names the origins that exist by then."""

    def __init__(self, on_postgres: bool = ON_POSTGRES) -> None:
        self._cleanup = contextlib.ExitStack()
        # Not pytest's tmp_path, which can be too long for a Unix socket's name.
        self.folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="e2e-")))
        self.exeat = Exeat(self.folder)
        self.dns = self._cleanup.enter_context(contextlib.closing(DnsServer()))
        self.gateway = Gateway(self.exeat, free_address(), free_address())
        self.addresses: dict[str, str] = {}
        self._origins: list[Origin] = []
        self._store: dict[str, str] = {}
        if on_postgres:
            lender = databases(POSTGRES_PORT)
            name = lender.lend()
            self._cleanup.callback(lender.take_back, name)
            self._store = {"store": lender.server.url(name)}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._cleanup:
            for origin in self._origins:
                origin.close()
            try:
                self.gateway.close()
            finally:
                print(self.gateway.stderr, end="")
                reports = self.exeat.sanitizer_reports()
                assert not reports, "\n".join(reports)

    def origin(
        self,
        host: str = "api.test",
        protocol: str = "h1",
        *,
        tls: bool = True,
        identity: pki.Identity | None = None,
        pinned: bool = True,
        **options: Any,
    ) -> Origin:
        """Starts an origin. The config fixes its address if it is `pinned`; else DNS has it."""
        origin = Origin(
            (identity or pki.leaf(host, ORIGIN_CA)) if tls else None, protocol, **options
        )
        self._origins.append(origin)
        if pinned:
            self.addresses[host] = f"{origin.ip}:{origin.port}"
        else:
            self.dns.names[host] = [origin.ip]
        return origin

    def ca_files(self, authority: pki.Identity, key: pki.Identity | None = None) -> dict[str, str]:
        """The config's `ca`, to import `authority`."""
        (self.folder / "corp.pem").write_text(authority.certificate_pem)
        (self.folder / "corp.key").write_text((key or authority).key_pem)
        return {"certificate": str(self.folder / "corp.pem"), "key": str(self.folder / "corp.key")}

    def tcp_server(
        self, host: str | None = "db.test", service: Service = echo, ip: str = "127.0.0.1"
    ) -> TcpServer:
        """Starts a server. The config sends every port of `host`, if there is one, to it."""
        server = self._cleanup.enter_context(contextlib.closing(TcpServer(service, ip)))
        if host:
            self.addresses[host] = f"{ip}:{server.port}"
        return server

    def configure(
        self,
        *rules: Rule,
        profile: Mapping[str, Any] | None = None,
        sources: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        """Writes the config.

        The profile "agent" gets `rules`, where a string means an allow, and the keys of `profile`.
        `sources` is the top-level `secrets`.
        `settings` are other top-level keys; `profiles` and `origins` add to what is there.
        """
        self.exeat.home.mkdir(mode=0o700, exist_ok=True)
        (self.exeat.home / "origins.pem").write_text(ORIGIN_CA.certificate_pem)
        agent = {"rules": rule_list(rules), **(profile or {})}
        config = {
            "version": 1,
            "workers": 2,
            "listen": [
                {"mode": "proxy", "address": address_text(self.gateway.proxy)},
                {
                    "mode": "transparent",
                    "address": address_text(self.gateway.transparent),
                    "profile": "agent",
                },
            ],
            **self._store,
            **settings,
            **({"secrets": sources} if sources else {}),
            "origins": {
                "ca_files": ["origins.pem"],
                "addresses": self.addresses,
                "resolvers": [self.dns.address],
                **settings.get("origins", {}),
            },
            "profiles": {"agent": agent, **settings.get("profiles", {})},
        }
        # JSON is YAML.
        self.exeat.config.write_text(json.dumps(config, indent=2) + "\n")

    def serve(
        self, *rules: Rule, secrets: Mapping[str, str] | None = None, **settings: Any
    ) -> Gateway:
        """Configures, initialises, stores `secrets` and starts the gateway."""
        self.configure(*rules, **settings)
        self.exeat.run("init")
        for name, value in (secrets or {}).items():
            self.exeat.set_secret(name, value)
        self.gateway.start()
        return self.gateway

    def serve_with_key(self, *rules: Rule, **settings: Any) -> Gateway:
        """As `serve`, with a last rule that sends SECRET to api.test in x-api-key."""
        return self.serve(
            *rules, API_RULE, credentials=API_CREDENTIAL, secrets={"api": SECRET}, **settings
        )

    def reload(self, *rules: Rule, **settings: Any) -> None:
        self.configure(*rules, **settings)
        self.exeat.run("reload")


def rule_list(rules: Sequence[Rule]) -> list[Mapping[str, Any]]:
    return [{"allow": rule} if isinstance(rule, str) else rule for rule in rules]
