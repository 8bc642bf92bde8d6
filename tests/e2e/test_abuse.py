"""A sandbox or its origin misbehaves. `./dev bench abuse` measures the neighbour's delay."""

import json
import socket

import pytest

from harness import pki
from harness.abuse import ABUSES, UNREAD_CONNECTIONS, Abuser, going_on
from harness.lab import ORIGIN_CA
from harness.waiting import wait_until

# These move allowed bytes, so they may only have to take turns. That shows only in time.
ALLOWED = ("unread", "origin-chunks")
SLOWED = "limits.overhead_percent"
# What the log comes to say of each, if not that it is slowed.
EVIDENCE = {
    "resets": "HTTP/2",
    "continuations": "CONTINUATION",
    "denials": '"denials"',
    "origin-interim": "origin_unreachable",
    "origin-continuations": "origin_unreachable",
    "origin-bomb": "uninspectable",
}


@pytest.fixture
def abuse(lab):
    """Gives a function that starts the gateway, and one of the abuses."""
    lab.origin()
    hostile = pki.leaf("hostile.test", ORIGIN_CA)
    (identity := lab.folder / "hostile.pem").write_text(hostile.certificate_pem + hostile.key_pem)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        lab.addresses["hostile.test"] = f"127.0.0.1:{listener.getsockname()[1]}"

        def start(name, **limits):
            gateway = lab.serve(
                "api.test",
                "hostile.test",
                workers=1,
                profile={"limits": limits},
                timeouts={"drain": "1s"},
            )
            neighbour = gateway.register()
            roots = neighbour.ca_file
            abuser = Abuser(gateway.transparent, "127.0.0.9", roots, "api.test", "hostile.test")
            return neighbour, going_on(name, abuser, listener, identity)

        yield start


def log_says(lab, words):
    return any(words in file.read_text() for file in lab.exeat.audit_files())


@pytest.mark.parametrize("name", [name for name in ABUSES if name not in ALLOWED])
def test_an_abuser_is_slowed_or_refused_and_its_neighbour_is_served(lab, abuse, name):
    neighbour, abusing = abuse(name)
    client = neighbour.connect()

    def served_until_noticed():
        assert client.get().status == 200
        return log_says(lab, EVIDENCE.get(name, SLOWED))

    with abusing:
        wait_until(served_until_noticed, "the abuse to be noticed")
        for protocol in ("h1", "h2") * 5:
            assert neighbour.connect(protocol=protocol).get().status == 200

    lab.gateway.stop()
    lab.exeat.run("audit", "verify")
    own = [record for record in lab.exeat.records() if record.get("sandbox") == neighbour.id]
    assert "deny" not in json.dumps(own)


@pytest.mark.usefixtures("measured_memory")
def test_endless_answers_that_are_never_read_take_bounded_memory(lab, abuse):
    neighbour, abusing = abuse("unread", overhead_percent=100)
    client = neighbour.connect()
    assert client.get().status == 200
    before = lab.gateway.peak_memory()
    with abusing:
        wait_until(lambda: log_says(lab, "client_left"), "it to have opened all its connections")
        assert client.get().status == 200
    assert lab.gateway.peak_memory() - before < UNREAD_CONNECTIONS * (2 << 20)


@pytest.mark.parametrize(
    ("has_neighbour", "percent"), [(False, 2), (True, 100)], ids=["alone", "unlimited"]
)
def test_nobody_is_slowed_who_is_alone_or_has_no_limit(lab, abuse, has_neighbour, percent):
    neighbour, abusing = abuse("pings", overhead_percent=percent)
    if has_neighbour:
        assert neighbour.get("api.test/").status == 200
    before = lab.gateway.cpu_seconds()
    with abusing:
        wait_until(lambda: lab.gateway.cpu_seconds() > before + 1.2, "twice the credit to be spent")
    assert not log_says(lab, SLOWED)


def test_costly_bytes_that_are_taken_in_bites_all_arrive(lab, client_protocol):
    """Chunks of one byte make the bites small, so that the end finds much of them still waiting."""
    body = b"line of text\n" * 3000

    @lab.origin().route("/chunks")
    def chunks(exchange):
        head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
        exchange.stream.wire.send(head + b"".join(b"1\r\n%c\r\n" % c for c in body) + b"0\r\n\r\n")
        exchange.stream.wire.close_cleanly()

    gateway = lab.serve("api.test", workers=1)
    assert gateway.register().get("api.test/").status == 200
    assert gateway.register().connect(protocol=client_protocol).get("/chunks").body == body
