"""One sandbox that the gateway's machine has booted."""

import base64
import contextlib
from collections.abc import Callable, Generator, Sequence
from typing import Self, Unpack, cast

from exeat.transport import ExeatError, Transport, in_base64, segment
from exeat.types import (
    Exit,
    Grant,
    LogFilter,
    Output,
    Record,
    Result,
    RunOptions,
    SandboxInfo,
    Span,
)


class Sandbox:
    """As a context manager, it is removed at the end."""

    def __init__(self, transport: Transport, id: str, name: str, notes: Sequence[str] = ()) -> None:
        self.id = id
        self.name = name
        # What its launch warned of, such as that it is only emulated.
        self.notes = list(notes)
        self._transport = transport
        self._path = f"sandboxes/{segment(id)}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.remove()
        except ExeatError as error:
            if error.status != 404:
                raise

    def __repr__(self) -> str:
        return f"<Sandbox {self.name} {self.id}>"

    def stream(
        self, command: str | Sequence[str], **options: Unpack[RunOptions]
    ) -> Generator[Output | Exit, None, None]:
        """Yields output as it comes, and the Exit last. A string is run by sh.

        Closing the generator before then kills the command.
        """
        words = ["sh", "-c", command] if isinstance(command, str) else command
        body = {**options, "command": words, "stdin": in_base64(options.get("stdin", b""))}
        with contextlib.closing(
            self._transport.lines("POST", f"{self._path}/exec", body)
        ) as events:
            for event in events:
                if event["type"] == "exit":
                    yield Exit(event["status"], event["reason"])
                    return
                yield Output(event["type"], base64.b64decode(event["data"]))
        raise ExeatError("the gateway broke off before the command had ended")

    def run(
        self,
        command: str | Sequence[str],
        *,
        on_output: Callable[[Output], object] | None = None,
        **options: Unpack[RunOptions],
    ) -> Result:
        """Waits for its end, and keeps all that it prints: up to `output`, 64MiB by default."""
        options.setdefault("output", "64MiB")
        kept = {"stdout": bytearray(), "stderr": bytearray()}
        with contextlib.closing(self.stream(command, **options)) as events:
            while isinstance(event := next(events), Output):
                kept[event.stream] += event.data
                if on_output:
                    on_output(event)
        texts = (data.decode(errors="replace") for data in kept.values())
        return Result(event.status, event.reason, *texts)

    def read(self, path: str, limit: int = 256 << 20) -> bytes:
        with self._transport.open("GET", f"{self._path}/file", query={"path": path}) as answer:
            data = answer.read(limit + 1)
        if len(data) > limit:
            raise ExeatError(f"{path} is over {limit} bytes; raise the limit", field="limit")
        return data

    def read_text(self, path: str) -> str:
        return self.read(path).decode()

    def write(self, path: str, data: str | bytes, *, executable: bool = False) -> None:
        """As any file that is brought in, it marks the sandbox private."""
        body = data.encode() if isinstance(data, str) else data
        self._transport.json(
            "PUT", f"{self._path}/file", body, {"path": path, "executable": executable}
        )

    def grant(
        self, credential: str, *, duration: Span | None = None, uses: int | None = None
    ) -> Grant:
        body = {"sandbox": self.id, "credential": credential, "for": duration, "uses": uses}
        return cast(Grant, self._transport.json("POST", "grants", body))

    def snapshot(self, name: str) -> None:
        """For `Client.create(snapshot=name)`. Only a VM has snapshots."""
        self._transport.json("POST", f"{self._path}/snapshots", {"name": name})

    def log(
        self, *, follow: bool = False, **conditions: Unpack[LogFilter]
    ) -> Generator[Record, None, None]:
        """Its records, oldest first."""
        query = {**conditions, "sandbox": self.id, "follow": follow}
        return self._transport.lines("GET", "log/stream", query=query)

    def info(self) -> SandboxInfo:
        return cast(SandboxInfo, self._transport.json("GET", self._path))

    def pause(self) -> None:
        self._transport.json("POST", f"{self._path}/pause")

    def resume(self) -> None:
        self._transport.json("POST", f"{self._path}/resume")

    def revoke(self) -> None:
        """Takes its network away for good."""
        self._transport.json("POST", f"{self._path}/revoke")

    def remove(self, *, discard: bool = False) -> None:
        """Ends it, and applies the changes to its workspace unless told to `discard` them."""
        self._transport.json("DELETE", self._path, query={"discard": discard})
