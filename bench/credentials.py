"""`./dev bench credentials`: what each kind of credential costs, beside a static key."""

import argparse
import base64
import hashlib
import http.client
import json
import socket
import ssl
import sys
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from statistics import median
from typing import Any, ClassVar

from bench import client, report
from bench.origin import ADDRESS, HOST, KEY, TOKEN_HOST, TOKENS, Origin, spelled
from bench.proxies import Exeat, Job, Running
from bench.runner import Runner, run_isolated
from bench.system import Command, expect, reserve_cpu, wait_until
from bench.workloads import CPU, Workload, small_requests

USERS = 1000
SECRETS_EACH = 10
REQUESTS_EACH = 4
HEADER = {"header": "x-api-key"}


class Static(Exeat):
    name = "static"
    title = "a static key"
    # The most that it may cost, as a multiple of the first of its job.
    limit = 1.0
    credential: ClassVar[dict[str, Any]] = HEADER
    listener: ClassVar[dict[str, str]] = {"mode": "transparent", "profile": "bench"}

    def render(self, config: str) -> Path:
        rules = [{"allow": HOST, "credential": "bench"}]
        addresses = {HOST: spelled(ADDRESS), TOKEN_HOST: spelled(TOKENS)}
        settings = {
            "workers": 1,
            "listen": [self.listener | {"address": spelled(self.address)}],
            "origins": {"ca_files": [str(self.origin.ca)], "addresses": addresses},
            "credentials": {"bench": self.credential | {"hosts": [HOST]}},
            "profiles": {"bench": {"rules": rules}},
        }
        (self.folder / config).write_text(json.dumps(settings))
        return self.folder / config


class Token(Static):
    name = "token"
    title = "a cached OAuth token"
    limit = 1.05
    address = ("127.0.0.3", 443)
    credential = HEADER | {
        "type": "oauth2",
        "client_id": "bench",
        "token_url": f"https://{TOKEN_HOST}/",
    }
    secret = KEY[::-1]


class Signed(Static):
    name = "sigv4"
    title = "SigV4"
    limit = 1.25
    address = ("127.0.0.4", 443)
    credential: ClassVar[dict[str, Any]] = {"type": "aws"}
    secret = f"BENCHKEYID:{KEY}"

    def prepare(self) -> Command:
        command = super().prepare()
        variables = json.loads(self._call("sandbox", "env", "--profile", "bench"))["env"]
        scope = f"{variables['AWS_ACCESS_KEY_ID']}/20260101/eu-west-1/s3/aws4_request"
        signed = "content-type;host;x-amz-content-sha256;x-amz-date"
        empty = hashlib.sha256().hexdigest()
        self.extra_headers = [
            f"authorization: AWS4-HMAC-SHA256 Credential={scope}, "
            f"SignedHeaders={signed}, Signature={empty}",
            f"x-amz-content-sha256: {empty}",
            "x-amz-date: 20260101T000000Z",
        ]
        return command


class SignedBySession(Signed):
    name = "session"
    title = "SigV4, with a session token of 768 bytes"
    address = ("127.0.0.5", 443)
    secret = f"{Signed.secret}:{base64.b64encode(hashlib.shake_128().digest(576)).decode()}"


class Crowd(Static):
    name = "shared"
    title = f"{USERS:,} sandboxes, one secret"
    listener: ClassVar[dict[str, str]] = {"mode": "proxy"}

    def post(self, path: str, body: object) -> Any:
        address = str(self.folder / "home/admin.sock")
        with socket.socket(socket.AF_UNIX) as control:
            # It opens a moment after the listeners.
            wait_until("the control socket", lambda: control.connect_ex(address) == 0)
            api = http.client.HTTPConnection("exeat")
            api.sock = control
            api.request("POST", path, json.dumps(body))
            with api.getresponse() as answer:
                expect(f"the status of {path}", answer.status, 200)
                return json.load(answer)

    def enrol(self, user: str) -> str:
        return str(self.post("/v1/sandboxes", {"profile": "bench", "user": user})["token"])

    @cached_property
    def connections(self) -> list[ssl.SSLSocket]:
        """One for each user, opened by the warm-up."""
        context = client.tls_context(str(self.roots), client.H1)
        tokens = [self.enrol(f"user-{number}") for number in range(USERS)]
        tunnels = (client.dial_by_connect(self.address, 443, token) for token in tokens)
        return [context.wrap_socket(tunnel, server_hostname=HOST) for tunnel in tunnels]


class PersonalCrowd(Crowd):
    name = "personal"
    title = f"{USERS:,} users, {USERS * SECRETS_EACH:,} secrets"
    limit = 1.05
    address = ("127.0.0.3", 443)
    credential = HEADER | {"scope": "personal"}

    def enrol(self, user: str) -> str:
        value = base64.b64encode(KEY.encode()).decode()
        names = ["bench", *(f"other-{number}" for number in range(1, SECRETS_EACH))]
        self.post(
            "/v1/secrets",
            {"user": user, "secrets": [{"name": name, "value": value} for name in names]},
        )
        return super().enrol(user)


def requests_in_turn(running: Running, scale: float) -> float:
    crowd = running.proxy
    assert isinstance(crowd, Crowd)
    turns = crowd.connections * max(1, round(REQUESTS_EACH * scale))
    with crowd.origin.expecting(len(turns), download=len(crowd.origin.small)):
        before = running.process.cpu_ns()
        for connection in turns:
            expect(
                "the body",
                b"".join(client.fetch(connection, "/small", client.H1)),
                crowd.origin.small,
            )
        spent = running.process.cpu_us_since(before)
    crowd.requests_made += len(turns)
    return spent / len(turns)


KINDS = {kind.name: kind for kind in (Static, Token, Signed, SignedBySession, Crowd, PersonalCrowd)}


def job_of(*kinds: type[Static]) -> Job:
    return Job({kind.name: kind for kind in kinds}, ADDRESS)


WORKLOADS = (
    Workload(
        "kinds",
        "",
        CPU,
        partial(small_requests, client.H1),
        job_of(Static, Token, Signed, SignedBySession),
    ),
    Workload("users", "", CPU, requests_in_turn, job_of(Crowd, PersonalCrowd)),
)


def rows_of(figures: dict[str, list[float]]) -> Iterator[list[str]]:
    """Each round is compared with the same round of the first, since the machine drifts."""
    baseline = next(iter(figures.values()))
    for name, rounds in figures.items():
        kind = KINDS[name]
        row = [kind.title, report.number(median(rounds))]
        ratio = median(own / base for own, base in zip(rounds, baseline, strict=True))
        verdict = [f"{ratio:.2f}", f"under {kind.limit}", "met" if ratio < kind.limit else "MISSED"]
        yield row + (["", "", ""] if rounds is baseline else verdict)


def benchmark(rounds: int, folder: Path) -> str:
    origin = Origin(folder / "origin")
    runner = Runner(origin, folder, reserve_cpu(), list(KINDS), rounds, 1, None)
    with origin.serving():
        rows = [row for workload in WORKLOADS for row in rows_of(runner.measure(workload))]
    head = ["1 KiB request with", CPU, "Ratio", "Target", "Verdict"]
    return "\n".join(
        [f"{report.machine()}; medians of {rounds} rounds.", *report.table(head, rows)]
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench credentials", description=__doc__)
    parser.add_argument("--rounds", type=int, choices=range(1, 1000), default=31, metavar="N")
    return run_isolated(partial(benchmark, parser.parse_args().rounds))


if __name__ == "__main__":
    sys.exit(main())
