"""What calls take and give. `exeat schema api` describes every member."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

# "90s", "1h30m", or a number of seconds.
Span = str | float
Mark = Literal["private", "untrusted"]
# A record of the audit log. Its members depend on its "type".
Record = dict[str, Any]


@dataclass(frozen=True)
class Secret:
    """A key for one sandbox, which finds a placeholder in the variable `env`."""

    env: str
    value: str | bytes = field(repr=False)
    # Where it may go. None are needed for the key of a preset.
    hosts: Sequence[str] = ()


@dataclass(frozen=True)
class Output:
    stream: Literal["stdout", "stderr"]
    data: bytes


@dataclass(frozen=True)
class Exit:
    # 125 if exeat had to end the command.
    status: int
    # "exited", or the limit that it met, such as "timeout".
    reason: str


@dataclass(frozen=True)
class Result:
    status: int
    reason: str
    # Bytes that are not UTF-8 become U+FFFD.
    stdout: str
    stderr: str


class CreateOptions(TypedDict, total=False):
    """The flags of `exeat sandbox create`."""

    profile: str
    name: str
    user: str
    allow: Sequence[str]
    presets: Sequence[str]
    marks: Sequence[Mark]
    labels: Mapping[str, str]
    env: Mapping[str, str]
    isolation: Literal["vm", "gvisor", "process"]
    require_kvm: bool
    image: str
    cpus: int
    memory: str
    disk: str
    processes: int
    workspace: str
    snapshot: str
    timeout: Span
    output: str
    lifetime: Span
    idle_timeout: Span


class RunOptions(TypedDict, total=False):
    env: Mapping[str, str]
    workdir: str
    # Credentials that the sandbox may use while the command runs.
    grants: Sequence[str]
    timeout: Span
    output: str
    stdin: str | bytes


class LogFilter(TypedDict, total=False):
    host: str
    decision: Literal["allow", "deny", "observed"]
    type: str
    id: str
    text: str
    since: str
    until: str
    on: str
    user: str
    credential: str
    # NAME=VALUE, or NAME for any value.
    label: str


class Grant(TypedDict):
    id: str
    credential: str
    sandbox: str
    expires: str | None
    uses: int | None


class Rule(TypedDict):
    id: str
    rule: str
    profile: str
    sandbox: str | None
    expires: str | None


class Preview(TypedDict):
    headers: list[dict[str, str]]
    body: str
    is_cut: bool
    opens_a_stream: bool


class Approval(TypedDict):
    id: str
    sandbox: str
    sandbox_name: str
    method: str
    url: str
    rules: list[str]
    expires: str
    preview: Preview


class SandboxInfo(TypedDict):
    id: str
    name: str
    state: str
    profile: str
    user: str | None
    marks: list[Mark]
    labels: dict[str, str]
