"""A proxy listener that speaks TLS, checks client certificates, or stands behind a balancer."""

import hashlib
import os
import socket
import ssl
import struct

import pytest

from harness import pki
from harness.client import Client
from harness.lab import ORIGIN_CA, SECRET, address_text
from harness.tcp import read_to_end
from harness.waiting import wait_until
from harness.wire import Wire

CLIENTS = pki.authority("Clients")
BINARY_START = b"\r\n\r\n\0\r\nQUIT\n"


def serve(lab, *rules, **keys):
    listener = {"address": address_text(lab.gateway.proxy), **keys}
    return lab.serve_with_key(*rules, listen=[listener])


def files_of(lab, name, identity):
    (lab.folder / f"{name}.pem").write_text(identity.certificate_pem)
    (lab.folder / f"{name}.key").write_text(identity.key_pem)
    return str(lab.folder / f"{name}.pem"), str(lab.folder / f"{name}.key")


def curl(sandbox, *arguments, status=0, proxy_ca=None):
    trust = ("--proxy-cacert", proxy_ca or sandbox.ca_file)
    return sandbox.run("curl", "-qsS", *trust, *arguments, status=status).stdout


def binary_header(source, command=0x21, more=b""):
    addresses = socket.inet_aton(source) + socket.inet_aton("192.0.2.1") + struct.pack(">HH", 9, 80)
    return (
        BINARY_START + struct.pack(">BBH", command, 0x11, len(addresses + more)) + addresses + more
    )


@pytest.mark.parametrize("protocol", ["--http1.1", "--http2"])
def test_tls_inside_tls_carries_large_bodies_both_ways(lab, protocol):
    origin = lab.origin()
    origin.handler = lambda exchange: exchange.respond(exchange.read_all())
    lab.origin("plain.test", tls=False)
    sandbox = serve(lab, "http://plain.test", tls=True).register()
    assert sandbox.env["HTTPS_PROXY"].startswith("https://")
    body, sent, back = os.urandom(12 << 20), lab.folder / "sent", lab.folder / "back"
    sent.write_bytes(body)
    curl(sandbox, protocol, "--data-binary", f"@{sent}", "-o", back, "https://api.test/")
    assert hashlib.sha256(back.read_bytes()).digest() == hashlib.sha256(body).digest()
    assert origin.requests[0].headers.get("x-api-key") == SECRET
    assert curl(sandbox, "http://plain.test/") == "ok"
    assert "no_rule" in curl(sandbox, protocol, "https://other.test/")


def test_a_tunnel_keeps_its_half_close_inside_tls(lab):
    def answer_at_the_end(sock):
        sock.sendall(read_to_end(sock).upper())

    lab.tcp_server(service=answer_at_the_end)
    sandbox = serve(lab, "tcp://db.test:5432", tls=True).register()
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    tls = sandbox.tls_context().wrap_bio(incoming, outgoing, server_hostname="gateway.test")
    received = b""
    with sandbox.dial(sandbox.proxy) as sock:

        def drive(step):
            while True:
                try:
                    return step()
                except ssl.SSLWantReadError:
                    sock.sendall(outgoing.read())
                    incoming.write(sock.recv(65536) or pytest.fail("it hung up"))

        drive(tls.do_handshake)
        login = f"Proxy-Authorization: Bearer {sandbox.token}"
        tls.write(f"CONNECT db.test:5432 HTTP/1.1\r\n{login}\r\n\r\n".encode())
        assert drive(tls.read).startswith(b"HTTP/1.1 200")
        tls.write(b"ping")
        with pytest.raises(ssl.SSLWantReadError):
            tls.unwrap()
        while len(received) < 4:
            received += drive(tls.read)
    assert received == b"PING"


def test_a_client_needs_its_certificate_and_its_token(lab):
    origin = lab.origin()
    certificate, key = files_of(lab, "gateway", pki.leaf("127.0.0.1", ORIGIN_CA))
    roots, _ = files_of(lab, "clients", CLIENTS)
    sandbox = serve(lab, certificate=certificate, key=key, client_ca=roots).register()

    def ask(identity, *more, status):
        pair = files_of(lab, "client", identity) if identity else None
        shown = ("--proxy-cert", pair[0], "--proxy-key", pair[1]) if pair else ()
        proxy_ca = lab.exeat.home / "origins.pem"
        return curl(sandbox, *shown, *more, "https://api.test/", status=status, proxy_ca=proxy_ca)

    good = pki.leaf("host-7", CLIENTS)
    strangers = (None, pki.leaf("host-7", ORIGIN_CA), pki.leaf("host-7", CLIENTS, expired=True))
    assert [ask(each, status=None) for each in strangers] == [""] * 3
    ask(good, "--proxy", f"https://{address_text(sandbox.proxy)}", status=56)
    assert not origin.requests
    assert ask(good, status=0) == "ok"
    details = [record["detail"] for record in lab.exeat.records("connection")]
    assert len(details) == 3 and all("certificate" in detail for detail in details), details


def test_a_reload_reads_the_certificate_again(lab):
    certificate, key = files_of(lab, "gateway", pki.leaf("old.test", ORIGIN_CA))
    gateway = serve(lab, certificate=certificate, key=key)
    renewed = pki.leaf("new.test", ORIGIN_CA)
    files_of(lab, "gateway", renewed)
    lab.exeat.run("reload")
    assert ssl.get_server_certificate(gateway.proxy) == renewed.certificate_pem
    (lab.folder / "gateway.key").write_text(CLIENTS.key_pem)
    assert "the pair of" in lab.exeat.run("reload", status=1).stderr
    assert ssl.get_server_certificate(gateway.proxy) == renewed.certificate_pem


@pytest.mark.parametrize("mode", ["proxy", "transparent"])
def test_only_a_named_balancer_says_whose_a_connection_is(lab, mode):
    origin = lab.origin("plain.test", tls=False)
    gateway = serve(
        lab, "http://plain.test", mode=mode, profile="agent", proxy_protocol=["127.0.0.2"]
    )

    def dial(source, header):
        sock = socket.create_connection(gateway.proxy, source_address=(source, 0))
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in header[:-1]:
            sock.sendall(bytes([byte]))
        return sock

    def ask(source, header):
        with Client(Wire(dial(source, header)), "plain.test", "h1") as client:
            request = b"GET http://plain.test/ HTTP/1.1\r\nHost: plain.test\r\n\r\n"
            answer = client.send_raw(header[-1:] + request).response_or_none()
        return answer and answer.status

    # A check for health makes neither a sandbox nor a record.
    dial("127.0.0.2", binary_header("0.0.0.0", command=0x20) + b"?").close()
    assert ask("127.0.0.2", b"PROXY TCP4 10.1.2.3 192.0.2.1 9 80\r\n") == 200
    assert ask("127.0.0.2", b"PROXY TCP6 2001:db8::7 2001:db8::1 9 80\r\n") == 200
    assert ask("127.0.0.2", binary_header("10.4.5.6", more=b"\4\0\2ab")) == 200
    assert ask("127.0.0.2", b"") is None
    assert ask("127.0.0.3", b"") == 200
    assert ask("127.0.0.3", b"PROXY TCP4 10.1.2.3 192.0.2.1 9 80\r\n") == 400
    sources = [each["source"] for each in lab.exeat.json("sandbox", "list")]
    assert sorted(sources) == ["10.1.2.3", "10.4.5.6", "127.0.0.3", "2001:db8::7"]
    assert len(origin.requests) == 4
    [refused] = lab.exeat.records("connection")
    assert refused["source"] == "127.0.0.2" and "no PROXY header" in refused["detail"]


def test_after_sigterm_it_serves_through_its_notice_and_asks_clients_to_leave(lab):
    lab.origin()
    gateway = lab.serve("api.test", timeouts={"notice": "1h"})
    sandbox = gateway.register()
    kept = sandbox.connect()
    assert kept.get().headers.get("connection") is None
    gateway.process.terminate()
    wait_until(lambda: sandbox.get("api.test/").headers.get("connection") == "close", "the notice")
    assert kept.get().headers.get("connection") == "close"
    gateway.stop()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"proxy_protocol": True}, "name the balancers"),
        ({"proxy_protocol": ["0.0.0.0/0"]}, "can pose as any address"),
        ({"certificate": "a.pem"}, "key"),
        ({"tls": False, "certificate": "a.pem", "key": "a.key"}, "need TLS"),
        ({"tls": True, "mode": "transparent", "profile": "agent"}, "mode: proxy"),
        ({"client_ca": "absent.pem"}, "absent.pem"),
    ],
)
def test_a_listener_that_cannot_work_is_refused(lab, keys, words):
    lab.configure(listen=[{"address": "127.0.0.1:1", **keys}])
    assert words in lab.exeat.refusal("check")
