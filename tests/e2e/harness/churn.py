"""Mixed traffic, while all that it depends on keeps changing."""

import contextlib
import random
import socket
import struct
from collections.abc import Callable, Iterable

from harness.codings import leaks
from harness.handlers import echo_live
from harness.lab import API_CREDENTIAL, SECRET, Lab, Rule
from harness.origin import Exchange
from harness.sandbox import Sandbox
from harness.stream import BrokenStreamError
from harness.tcp import ConnectProxy, read_exactly
from harness.websocket import CLOSE, HANDSHAKE, WebSocket, accept, ask_to_switch

HOSTS = ("h1.test", "h2.test")
CREDENTIALS = {"api": {**API_CREDENTIAL["api"], "hosts": list(HOSTS)}}
RULES: list[Rule] = [
    *({"allow": host, "credential": "api"} for host in HOSTS),
    "tcp://db.test:5432",
]
PATTERN = {"name": "ticket", "pattern": r"TICKET-\d{4}", "action": "log"}


def answer(exchange: Exchange) -> None:
    if exchange.target == "/key":
        exchange.respond((exchange.headers.get("x-api-key") or "").encode())
    elif exchange.target == "/socket":
        far = accept(exchange)
        while True:
            far.send(far.message())
    else:
        echo_live(exchange)


def one_websocket(sandbox: Sandbox, dice: random.Random) -> bool:
    with sandbox.connect(HOSTS[0], way=dice.choice(["connect", "socks"])) as client:
        if ask_to_switch(client, "/socket", HANDSHAKE).status != 101:
            return False
        near = WebSocket(client.wire, is_client=True)
        near.send(text := dice.randbytes(dice.choice([1, 20_000])).hex(" ").encode())
        frame = near.frame()
    assert frame.opcode == CLOSE or frame.payload == text
    return frame.opcode != CLOSE


def one_tunnel(sandbox: Sandbox, dice: random.Random) -> bool:
    data = dice.randbytes(dice.choice([1, 20_000]))
    with sandbox.dial(sandbox.proxy) as sock:
        sock.sendall(sandbox.socks_opening("db.test:5432") + data)
        if dice.random() < 0.3:
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            return False
        if dice.random() < 0.5:
            sock.shutdown(socket.SHUT_WR)
        echoed = read_exactly(sock, 14 + len(data))[14:]
    assert data.startswith(echoed)
    return echoed == data


def one_request(sandbox: Sandbox, dice: random.Random) -> bool:
    """Returns whether it came back whole. What does come back must be right."""
    body = dice.randbytes(dice.choice([1, 100, 20_000])).hex(" ").encode()
    with sandbox.connect(dice.choice(HOSTS), dice.choice(["h1", "h2"])) as client:
        assert not leaks(SECRET, client.get("/key").body)
        call = client.start("POST", "/", dice.choice([{}, {"Content-Length": str(len(body))}]))
        if dice.random() < 0.2:
            call.write(body[:1])
            return False
        call.send_regardless(body)
        response = call.response()
    assert response.status != 200 or response.body == body
    return response.status == 200


def one_denial(sandbox: Sandbox, dice: random.Random) -> bool:
    response = sandbox.get(f"n{dice.randrange(200)}.test/")
    assert response.status != 200
    return response.outcome == (403, "no_rule")


Kind = Callable[[Sandbox, random.Random], bool]
KINDS: dict[Kind, int] = {one_request: 4, one_websocket: 2, one_tunnel: 2, one_denial: 1}


class Churn:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._origins = [lab.origin(host, host[:2]) for host in HOSTS]
        for origin in self._origins:
            origin.handler = answer
        database = lab.tcp_server(None)
        proxy = ConnectProxy()
        proxy.routes["db.test:5432"] = (database.ip, database.port)
        url = f"127.0.0.1:{lab.tcp_server(None, proxy).port}"
        self._route = {"proxy": {"url": url, "user": "exeat", "secret": "api", "bypass": HOSTS}}
        lab.serve(*RULES, secrets={"api": SECRET}, credentials=CREDENTIALS, origins=self._route)
        self._sandbox = lab.gateway.register()
        self._turn = 0

    def ask(self, seed: int, turns: Iterable[object]) -> set[Kind]:
        """One exchange for each turn. Gives the kinds that came back whole."""
        dice = random.Random(seed)
        came_back_whole = set()
        for _ in turns:
            [kind] = dice.choices(list(KINDS), list(KINDS.values()))
            with contextlib.suppress(OSError, BrokenStreamError):
                if kind(self._sandbox, dice):
                    came_back_whole.add(kind)
        return came_back_whole

    def upset(self) -> None:
        """A reload, a rotation, dropped connections and a revocation."""
        lab = self._lab
        self._turn += 1
        profile = {"inspect": [PATTERN] * (self._turn % 2)}
        lab.reload(*RULES, profile=profile, credentials=CREDENTIALS, origins=self._route)
        if self._turn % 10 == 0:  # Every version is scanned for until then, and so takes memory.
            lab.exeat.run("secret", "rm", "api")
        lab.exeat.set_secret("api", SECRET)
        origin = self._origins[self._turn % 2]
        origin.drop_connections()
        origin.requests.clear()
        ended, self._sandbox = self._sandbox, lab.gateway.register()
        lab.exeat.run("sandbox", "revoke", ended.id)

    def check_log(self) -> int:
        """Stops the gateway. Gives how many requests were allowed."""
        exeat = self._lab.exeat
        self._lab.gateway.stop()
        exeat.run("audit", "verify")
        allowed = [record["id"] for record in exeat.records("request", decision="allow")]
        assert sorted(record["id"] for record in exeat.records("result")) == sorted(allowed)
        return len(allowed)
