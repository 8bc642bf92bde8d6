"""A client of the control API that holds every answer to admin/openapi.json."""

import contextlib
import json
import re
import ssl
from collections.abc import Iterator
from typing import Any

import httpx
import jsonschema

from harness.lab import Lab, address_text, free_address
from harness.program import ROOT, Exeat
from harness.waiting import PATIENCE, wait_until

DESCRIPTION = json.loads((ROOT / "admin/openapi.json").read_text())
OPERATIONS = {
    (method.upper(), path): operation
    for path, methods in DESCRIPTION["paths"].items()
    for method, operation in methods.items()
}


def operation_for(method: str, path: str) -> tuple[str, str] | None:
    def fits(key: tuple[str, str]) -> bool:
        return key[0] == method and bool(re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", key[1]), path))

    return next(filter(fits, OPERATIONS), None)


def check_against_description(key: tuple[str, str] | None, answer: httpx.Response) -> None:
    responses = OPERATIONS[key]["responses"] if key else {}
    assert key or answer.status_code != 200, f"{answer.url} is served, and is not described"
    described = responses.get(
        str(answer.status_code), DESCRIPTION["components"]["responses"]["Error"]
    )
    kind = answer.headers["content-type"].partition(";")[0]
    schema = described["content"][kind].get("schema", {}) | {
        "components": DESCRIPTION["components"]
    }
    documents = {
        "application/json": [answer.content],
        "application/x-ndjson": answer.content.splitlines(),
    }
    for document in documents.get(kind, []):
        jsonschema.Draft202012Validator(schema).validate(json.loads(document))


class Api:
    """On the home's socket, or with an `address` over TLS."""

    def __init__(self, exeat: Exeat, address: str | None = None, token: str | None = None) -> None:
        self.exeat = exeat
        self.address = address
        self.token = token
        # The operations that have answered 200.
        self.served: set[tuple[str, str]] = set()

    @contextlib.contextmanager
    def connection(self) -> Iterator[httpx.Client]:
        if self.address:
            trust = ssl.create_default_context(cafile=self.exeat.home / "ca.pem")
            transport = httpx.HTTPTransport(verify=trust)
        else:
            transport = httpx.HTTPTransport(uds=str(self.exeat.home / "admin.sock"), verify=False)
        with httpx.Client(
            transport=transport,
            base_url=f"https://{self.address}" if self.address else "http://exeat",
            headers={"Authorization": f"Bearer {self.token}"} if self.token else {},
            timeout=3 * PATIENCE,
            trust_env=False,
        ) as client:
            yield client

    def ask(self, method: str, path: str, body: Any = None, /, **query: Any) -> httpx.Response:
        content = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        with self.connection() as client:
            answer = client.request(method, path, content=content, params=query or None)
        key = operation_for(method, path.partition("?")[0])
        check_against_description(key, answer)
        if key and answer.status_code == 200:
            self.served.add(key)
        return answer

    def __call__(self, method: str, path: str, body: Any = None, /, **query: Any) -> Any:
        answer = self.ask(method, path, body, **query)
        assert answer.status_code == 200, f"{method} {path}: {answer.status_code} {answer.text}"
        return (
            answer.json()
            if answer.headers["content-type"] == "application/json"
            else answer.content
        )

    def refusal(
        self, method: str, path: str, body: Any = None, /, **query: Any
    ) -> tuple[int, str | None]:
        """The status, and the field that the error names."""
        answer = self.ask(method, path, body, **query)
        assert answer.status_code != 200, answer.text
        return answer.status_code, answer.json()["error"].get("field")

    def as_role(self, address: str, role: str, *options: str) -> "Api":
        token = self.exeat.run("token", "create", role, "--role", role, *options).stdout.strip()
        return Api(self.exeat, address, token)

    def waiting(self, count: int = 1) -> list[Any]:
        """The held requests, once there are that many."""
        wait_until(lambda: len(self("GET", "/v1/approvals")) == count, f"{count} held requests")
        return list(self("GET", "/v1/approvals"))


def listeners(lab: Lab, mode: str, **keys: str) -> tuple[str, list[dict[str, str]]]:
    """A free address, and a config's `listen` with the lab's proxy and one more listener there."""
    address = address_text(free_address())
    proxy = {"mode": "proxy", "address": address_text(lab.gateway.proxy)}
    return address, [proxy, {"mode": mode, "address": address, **keys}]
