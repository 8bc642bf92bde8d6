"""One gateway."""

import os
from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Unpack, cast

from exeat.sandbox import Sandbox
from exeat.transport import Transport, default_home, in_base64, segment
from exeat.types import Approval, CreateOptions, LogFilter, Record, Rule, SandboxInfo, Secret, Span


class Client:
    """With no `url`, it uses the socket of the gateway that runs in `home`.

    The defaults are $EXEAT_URL, $EXEAT_TOKEN, $EXEAT_CA_FILE and $EXEAT_HOME.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        ca_file: str | Path | None = None,
        home: str | Path | None = None,
    ) -> None:
        self._transport = Transport(
            url or (None if home else os.environ.get("EXEAT_URL")),
            token or os.environ.get("EXEAT_TOKEN"),
            ca_file or os.environ.get("EXEAT_CA_FILE") or None,
            Path(home) if home else default_home(),
        )

    def create(
        self, *, secrets: Sequence[Secret] = (), **options: Unpack[CreateOptions]
    ) -> Sandbox:
        """Boots a sandbox. It stays until it is removed, or its `lifetime` is over."""
        keys = [{"env": s.env, "hosts": s.hosts, "value": in_base64(s.value)} for s in secrets]
        made = self._transport.json("POST", "sandboxes/create", {**options, "secrets": keys})
        return Sandbox(self._transport, made["id"], made["name"], made.get("notes", ()))

    def sandbox(self, id_or_name: str) -> Sandbox:
        found = self._transport.json("GET", f"sandboxes/{segment(id_or_name)}")
        return Sandbox(self._transport, found["id"], found["name"])

    def sandboxes(self) -> list[SandboxInfo]:
        return cast(list[SandboxInfo], self._transport.json("GET", "sandboxes"))

    def close_grant(self, id: str) -> None:
        self._transport.json("DELETE", f"grants/{segment(id)}")

    def remove_snapshot(self, name: str) -> None:
        self._transport.json("DELETE", f"snapshots/{segment(name)}")

    def log(
        self, *, sandbox: str | None = None, follow: bool = False, **conditions: Unpack[LogFilter]
    ) -> Generator[Record, None, None]:
        """Oldest first. With `follow`, it goes on until it is closed."""
        query = {**conditions, "sandbox": sandbox, "follow": follow}
        return self._transport.lines("GET", "log/stream", query=query)

    def approvals(self) -> list[Approval]:
        return cast(list[Approval], self._transport.json("GET", "approvals"))

    def approve(self, id: str, scope: Literal["once", "sandbox"] = "once") -> None:
        self._transport.json("POST", f"approvals/{segment(id)}/approve", {"scope": scope})

    def deny(self, id: str, message: str | None = None) -> None:
        self._transport.json("POST", f"approvals/{segment(id)}/deny", {"message": message})

    def allow(
        self,
        rule: str | None = None,
        *,
        from_request: str | None = None,
        profile: str | None = None,
        sandbox: str | None = None,
        ttl: Span | None = None,
        credential: str | None = None,
    ) -> Rule:
        """As `exeat allow`."""
        body = {"rule": rule, "from": from_request, "profile": profile, "sandbox": sandbox}
        return cast(
            Rule,
            self._transport.json("POST", "rules", body | {"ttl": ttl, "credential": credential}),
        )

    def call(
        self,
        method: str,
        path: str,
        body: Mapping[str, object] | bytes | None = None,
        query: Mapping[str, object] | None = None,
    ) -> Any:
        """Any other call that answers in JSON. `path` follows "/v1/"."""
        return self._transport.json(method, path, body, query)
