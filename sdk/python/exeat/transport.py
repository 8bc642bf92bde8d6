"""HTTP to the gateway: on its Unix socket, or over TLS with a token."""

import base64
import contextlib
import http.client
import json
import os
import socket
import ssl
from collections.abc import Generator, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

CONNECT_SECONDS = 30
SPANS = ("timeout", "lifetime", "idle_timeout", "for", "ttl")


class ExeatError(Exception):
    """`status` is None if the gateway gave no answer. `field` names the argument at fault."""

    def __init__(self, message: str, status: int | None = None, field: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.field = field


def in_base64(data: str | bytes) -> str:
    return base64.b64encode(data.encode() if isinstance(data, str) else data).decode()


def segment(name: str) -> str:
    return quote(name, safe="")


def default_home() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    return Path(os.environ.get("EXEAT_HOME") or Path(state) / "exeat")


class _UnixConnection(http.client.HTTPConnection):
    def __init__(self, home: Path) -> None:
        super().__init__("exeat")
        self._home = home

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        # The home's path may be longer than a socket's can be.
        folder = os.open(self._home, os.O_PATH)
        try:
            self.sock.connect(f"/proc/self/fd/{folder}/admin.sock")
        finally:
            os.close(folder)


def _encoded(members: Mapping[str, object]) -> dict[str, object]:
    def value_of(key: str, value: object) -> object:
        is_seconds = key in SPANS and isinstance(value, int | float)
        return f"{value:.3f}s" if is_seconds else value

    return {key: value_of(key, value) for key, value in members.items() if value is not None}


class Transport:
    """Each call has a connection of its own, so threads can share one."""

    def __init__(
        self, url: str | None, token: str | None, ca_file: str | Path | None, home: Path
    ) -> None:
        self._url = urlsplit(url) if url else None
        if self._url and self._url.scheme != "https":
            raise ExeatError(
                "the API is served only over TLS; start the url with https://", field="url"
            )
        if self._url and not token:
            raise ExeatError(
                "a url needs a token; make one with `exeat token create`", field="token"
            )
        self._headers = {"Authorization": f"Bearer {token.strip()}"} if url and token else {}
        self._context = ssl.create_default_context(cafile=ca_file) if url else None
        self._home = home

    def json(
        self,
        method: str,
        path: str,
        body: Mapping[str, object] | bytes | None = None,
        query: Mapping[str, object] | None = None,
    ) -> Any:
        with self.open(method, path, body, query) as answer:
            return json.loads(answer.read())

    def lines(
        self,
        method: str,
        path: str,
        body: Mapping[str, object] | None = None,
        query: Mapping[str, object] | None = None,
    ) -> Generator[Any, None, None]:
        """Closing the iterator hangs up."""
        with self.open(method, path, body, query) as answer:
            unread = b""
            # Unlike readline, this tells a stream that is broken off from one that has ended.
            while piece := answer.read1():
                *whole, unread = (unread + piece).split(b"\n")
                yield from map(json.loads, whole)

    @contextlib.contextmanager
    def open(
        self,
        method: str,
        path: str,
        body: Mapping[str, object] | bytes | None = None,
        query: Mapping[str, object] | None = None,
    ) -> Iterator[http.client.HTTPResponse]:
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(_encoded(body), default=_plain).encode()
        target = f"/v1/{path}?{urlencode(_encoded(query or {}), doseq=True)}"
        with contextlib.closing(self._connect()) as connection:
            try:
                # A body that is too large is refused before it has all been sent.
                with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                    connection.request(method, target, body, self._headers)
                answer = connection.getresponse()
                if answer.status != 200:
                    raise _refusal(answer)
                yield answer
            except (OSError, http.client.HTTPException) as error:
                raise ExeatError(f"the gateway broke off its answer: {error!r}") from error

    def _connect(self) -> http.client.HTTPConnection:
        connection: http.client.HTTPConnection = _UnixConnection(self._home)
        place, cure = str(self._home), "start one with `exeat serve`"
        if self._url:
            connection = http.client.HTTPSConnection(
                self._url.netloc, context=self._context, timeout=CONNECT_SECONDS
            )
            place, cure = self._url.netloc, "check the url, and that ca_file has its CA"
        try:
            connection.connect()
        except OSError as error:
            connection.close()
            raise ExeatError(f"cannot reach a gateway at {place}: {error}; {cure}") from error
        # A command may be silent for hours.
        connection.sock.settimeout(None)
        return connection


def _plain(value: Any) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return dict(value) if isinstance(value, Mapping) else list(value)


def _refusal(answer: http.client.HTTPResponse) -> ExeatError:
    text = answer.read()
    try:
        error = json.loads(text)["error"]
        return ExeatError(error["message"], answer.status, error.get("field"))
    except (ValueError, KeyError, TypeError):
        return ExeatError(f"the answer {answer.status} is not the gateway's", answer.status)
