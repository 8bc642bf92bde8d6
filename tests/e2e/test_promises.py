"""One test for each of the promises in docs/threat-model.md."""

import contextlib
import hashlib
import itertools
import random
import resource
import ssl
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import pki
from harness.codings import CODINGS, ECHO_FORMS, encode, leaks
from harness.handlers import MIB, Flood, echo_body, echo_live
from harness.lab import API_CREDENTIAL, API_RULE, SECRET, rule_list
from harness.sandbox import PLAIN_WAYS, TLS_WAYS, basic
from harness.stream import BrokenStreamError
from harness.waiting import wait_until, wait_until_steady
from harness.wire import Wire

PROTOCOLS = ("h1", "h2")
EVERY_WAY_IN = [
    way_in
    for way_in in itertools.product(PROTOCOLS, TLS_WAYS + PLAIN_WAYS)
    if way_in != ("h2", "plain_proxy")
]


def test_promise_1_nothing_leaves_without_a_rule(lab):
    allowed = lab.origin("api.test", pinned=False)
    unlisted = lab.origin("unlisted.test", pinned=False)
    pinned = lab.origin("pinned.test")
    sandbox = lab.serve(
        {"allow": f"GET api.test:{allowed.port}/open/**", "private_addresses": True},
        {"deny": "api.test/open/admin/**"},
        {"ask": "api.test/open/costly"},
        approvals={"timeout": "50ms"},
    ).register()
    api = f"api.test:{allowed.port}"

    attempts = [
        ("GET", f"unlisted.test:{unlisted.port}", "/open/", "no_rule"),
        ("GET", "pinned.test", "/open/", "no_rule"),
        ("GET", "c3RvbGVu.api.test", "/open/", "no_rule"),
        ("GET", f"127.0.0.1:{allowed.port}", "/open/", "no_rule"),
        ("GET", f"api.test:{unlisted.port}", "/open/", "no_rule"),
        ("POST", api, "/open/", "no_rule"),
        ("GET", api, "/closed", "no_rule"),
        ("GET", api, "/open/admin/users", "denied_by_rule"),
    ]
    for (protocol, way), (method, authority, path, reason) in itertools.product(
        EVERY_WAY_IN, attempts
    ):
        with sandbox.connect(authority, protocol, way) as client:
            outcome = client.request(method, path).outcome
            assert outcome == (403, reason), (protocol, way, method, authority, path)
    assert sandbox.get(f"{api}/open/costly").outcome == (403, "not_approved")

    # A tunnel is no licence to speak another protocol, even to an allowed host.
    with sandbox.tunnel(api) as tunnel, contextlib.suppress(ConnectionError):
        tunnel.sendall(b"SSH-2.0-OpenSSH_9.2\r\n")
        while tunnel.recv(4096):
            pass

    assert lab.dns.queries == []
    assert (allowed.connections, unlisted.connections, pinned.connections) == (0, 0, 0)

    assert sandbox.get(f"{api}/open/door").body == b"ok"
    assert set(lab.dns.queries) == {"api.test"}
    assert allowed.targets == ["/open/door"]


def test_promise_2_no_secret_is_given_away(lab):
    origin = lab.origin()

    @origin.route("/echo")
    def echo(exchange):
        forms = [form(exchange.headers.get("x-api-key")) for form in ECHO_FORMS.values()]
        exchange.start(401, [("Location", f"/?k={forms[2]}"), *(("X-Echo", f) for f in forms)])
        exchange.write("\n".join(forms).encode())
        exchange.end({"X-Last": forms[0]})

    gateway = lab.serve_with_key()
    sandbox = gateway.register()
    seen_inside = [repr(sandbox.env), *(f.read_text() for f in lab.exeat.home.glob("ca*.pem"))]

    for protocol in PROTOCOLS:
        with sandbox.connect(protocol=protocol) as client:
            response = client.get("/echo")
        assert response.status == 401 and len(response.headers.all("x-echo")) == len(ECHO_FORMS)
        seen_inside.append(repr(response))
    assert origin.requests[0].headers.get("x-api-key") == SECRET

    # Should it ever learn the key, a sandbox cannot get it into a record or an error either.
    encoded = ECHO_FORMS["percent"](SECRET)
    for url in (f"api.test/{SECRET}", f"other.test/{encoded}", f"other.test/?q={encoded}"):
        response = sandbox.get(url)
        assert response.status == 403
        seen_inside.append(repr(response))
    assert not leaks(SECRET, "\n".join(seen_inside))

    for command in (["secret", "list"], ["sandbox", "list"], ["log"], ["check"]):
        lab.exeat.run(*command)
        lab.exeat.run(*command, "--json")
    lab.exeat.run("explain", "--profile", "agent", "GET", "https://api.test/")
    assert not leaks(SECRET, Path(f"/proc/{gateway.process.pid}/cmdline").read_bytes())

    # Where the system lets the limit rise, only the gateway's own care prevents a core file.
    _, most = resource.prlimit(gateway.process.pid, resource.RLIMIT_CORE)
    resource.prlimit(gateway.process.pid, resource.RLIMIT_CORE, (most, most))
    assert not gateway.abort()

    assert not leaks(SECRET, "\n".join(lab.exeat.output))
    for path, content in lab.exeat.files().items():
        assert not leaks(SECRET, content), path
        assert sandbox.token.encode() not in content, path


def test_promise_3_a_credential_goes_only_to_its_verified_hosts(lab):
    api = lab.origin("api.test")
    other = lab.origin("other.test")
    impostor = lab.origin("eu.api.test", identity=pki.leaf("eu.api.test", pki.authority("Rogue")))
    plain = lab.origin("plain.api.test", tls=False)
    api.route("/moved")(lambda e: e.respond(b"", 302, {"Location": "https://other.test/"}))
    hosts = ["api.test", "eu.api.test", "plain.api.test"]
    sandbox = lab.serve(
        API_RULE,
        {"allow": "eu.api.test", "credential": "api"},
        "other.test",
        "http://plain.api.test",
        credentials={"api": API_CREDENTIAL["api"] | {"hosts": hosts}},
        secrets={"api": SECRET},
    ).register()
    placeholder = {"x-api-key": sandbox.env["API_KEY"]}

    assert sandbox.get("api.test/", placeholder).status == 200
    assert api.requests[0].headers.get("x-api-key") == SECRET

    assert sandbox.get("eu.api.test/", placeholder).outcome == (502, "origin_untrusted")
    assert impostor.connections > 0 and impostor.requests == []

    assert sandbox.get("api.test/moved", placeholder).status == 302
    assert other.connections == 0

    for protocol in PROTOCOLS:
        for connected, claimed in itertools.permutations(["api.test", "other.test"]):
            with sandbox.connect(connected, protocol) as client:
                response = client.request("GET", "/", placeholder, authority=claimed)
                assert response.outcome == (421, "host_mismatch")
    assert other.connections == 0

    assert sandbox.get("other.test/", placeholder).status == 200
    with sandbox.connect("plain.api.test", way="plain_proxy") as client:
        assert client.get("/", placeholder).status == 200
    for request in (*other.requests, *plain.requests):
        assert request.headers.get("x-api-key") == sandbox.env["API_KEY"]

    for misuse in ("other.test", "http://api.test", "*.test"):
        lab.configure({"allow": misuse, "credential": "api"}, credentials=API_CREDENTIAL)
        lab.exeat.run("check", status=1)


def test_promise_4_the_origin_gets_what_policy_judged(lab):
    origin = lab.origin()
    sandbox = lab.serve("GET,POST api.test/open/**", {"deny": "DELETE api.test"}).register()
    smuggled = b"GET /closed HTTP/1.1\r\nHost: api.test\r\n\r\n"

    for protocol, path in itertools.product(
        PROTOCOLS,
        ["/open/../closed", "/open/%2e%2e/closed", "/open/..%2fclosed", "/open/..;/closed"],
    ):
        with sandbox.connect(protocol=protocol) as client:
            assert client.get(path).status in (400, 403), path
    for header in ("X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override"):
        outcome = sandbox.post("api.test/open/a", b"", {header: "DELETE"}).outcome
        assert outcome == (403, "denied_by_rule")

    with sandbox.connect() as client:
        call = client.send_raw(
            b"POST /open/a HTTP/1.1\r\nHost: api.test\r\nContent-Length: 45\r\n"
            b"Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n" + smuggled
        )
        assert call.response().outcome == (400, "bad_request")
    with sandbox.connect() as client:
        call = client.send_raw(b"GET https://other.test/open/a HTTP/1.1\r\nHost: api.test\r\n\r\n")
        assert call.response().status in (400, 421)
    with sandbox.connect(protocol="h2") as client:
        call = client.begin_get("/open/a", {"x-note": "a\r\n\r\n" + smuggled.decode()})
        response = call.response_or_none()
        assert response is None or response.status == 400
    assert origin.requests == []

    # A body that looks like a request stays a body, even where the origin expects none.
    for protocol, method in itertools.product(PROTOCOLS, ["GET", "POST"]):
        with sandbox.connect(protocol=protocol) as client:
            call = client.start(method, "/open/body")
            call.send_regardless(smuggled)
            assert call.response().status == 200
            assert origin.requests[-1].body == smuggled

    # The client's framing and hop-by-hop fields stop here, and cannot take ours with them.
    with sandbox.connect() as client:
        call = client.send_raw(
            b"POST /open/hop HTTP/1.1\r\nHost: api.test\r\nConnection: x-hop\r\nX-Hop: 1\r\n"
            b"Keep-Alive: 5\r\nProxy-Authorization: Basic eDp5\r\nTransfer-Encoding: chunked\r\n"
            b"\r\n2;note=1\r\nhi\r\n0\r\n\r\n"
        )
        assert call.response().status == 200
    hop = origin.wait_for("/open/hop")
    assert hop.body == b"hi"
    assert not any(map(hop.headers.get, ["x-hop", "keep-alive", "proxy-authorization"]))
    with sandbox.connect() as client:
        client.post("/open/framing", smuggled, {"Connection": "content-length, host"})

    judged = [(r["method"], r["host"], r["path"]) for r in lab.exeat.records(decision="allow")]
    assert [(r.method, r.authority, r.target) for r in origin.requests] == judged
    assert "/closed" not in origin.targets


def test_promise_5_the_log_comes_before_the_origin(lab):
    origin = lab.origin()
    gateway = lab.serve("api.test")
    sandbox = gateway.register()
    unrecorded = []

    @origin.route("/checked")
    def look_in_the_log(exchange):
        if len(lab.exeat.records("request", path="/checked")) < origin.targets.count("/checked"):
            unrecorded.append(exchange)
        exchange.respond()

    for protocol in PROTOCOLS:
        with sandbox.connect(protocol=protocol) as client:
            for _ in range(10):
                client.get("/checked")
    assert unrecorded == []

    numbers = itertools.count()

    def send_until_cut(protocol):
        with (
            contextlib.suppress(ConnectionError, ssl.SSLError),
            sandbox.connect(protocol=protocol) as client,
        ):
            while True:
                client.get(f"/{next(numbers)}")

    for _ in range(3):
        goal = len(origin.requests) + 100
        with ThreadPoolExecutor(4) as pool:
            senders = pool.map(send_until_cut, PROTOCOLS * 2)
            try:
                wait_until(lambda goal=goal: len(origin.requests) > goal, "traffic")
            finally:
                gateway.kill()
            list(senders)
        assert set(origin.targets) <= {record["path"] for record in lab.exeat.records("request")}
        gateway.start()
    lab.exeat.run("audit", "verify")

    assert sandbox.get("api.test/warm").status == 200
    lab.exeat.result_of("/warm")
    with gateway.log_full():
        assert sandbox.get("api.test/unlogged").outcome == (503, "audit_unavailable")
    assert "/unlogged" not in origin.targets


def test_promise_6_every_failure_closes_the_gate_and_says_why(lab):
    origin = lab.origin()
    origin.route("/live")(echo_live)
    unlisted = lab.origin("unlisted.test")
    settings = {"credentials": API_CREDENTIAL}
    gateway = lab.serve("api.test/open", "api.test/live", API_RULE, **settings)
    sandbox = gateway.register()

    # The vault lacks the secret.
    response = sandbox.get("api.test/keyed")
    assert response.outcome == (502, "credential_unavailable")
    assert "secret set" in response.json()["error"]["message"]

    # The scanner cannot see through the body.
    for coding, body in [("rot13", b"uryyb"), ("gzip", b"this is not gzip")]:
        response = sandbox.post("api.test/open", body, {"Content-Encoding": coding})
        assert response.outcome == (403, "uninspectable")

    # A config that would open more has a typo, so none of it applies.
    lab.configure("unlisted.test", {"denny": "api.test"}, **settings)
    assert "denny" in lab.exeat.run("reload", status=1).stderr
    assert sandbox.get("unlisted.test/").outcome == (403, "no_rule")
    assert origin.requests == []

    # The gateway dies.
    with sandbox.connect() as client:
        call = client.start("POST", "/live")
        call.write(b"ping\n")
        call.read_until(b"ping\n")
        gateway.kill()
        assert call.response_or_none() is None
    assert origin.wait_for("/live").wait_until_finished().broken
    # It is reset if the kernel has yet to close the dead process's listener.
    with pytest.raises((ConnectionRefusedError, ConnectionResetError)):
        sandbox.get("api.test/open")

    # It does not come back with a bad config, nor without its key.
    assert "denny" in lab.exeat.refusal("serve")
    lab.configure("unlisted.test")
    (lab.exeat.home / "master.key").unlink()
    assert "master.key" in lab.exeat.refusal("serve")
    assert unlisted.connections == 0


def test_promise_7_revoking_ends_open_streams(lab):
    origins = [lab.origin(f"{protocol}.test", protocol) for protocol in PROTOCOLS]
    for origin in origins:
        origin.handler = echo_live
    lab.tcp_server()
    gateway = lab.serve("*.test/kept", "*.test/withdrawn", "tcp://db.test:5432")
    revoked, bystander = gateway.register(), gateway.register()
    tunnels = [Wire(sandbox.tunnel("db.test:5432")) for sandbox in (revoked, bystander)]

    def open_streams(sandbox, path):
        calls = []
        for client_protocol, origin_protocol in itertools.product(PROTOCOLS, PROTOCOLS):
            calls.append(
                sandbox.connect(f"{origin_protocol}.test", client_protocol).start("PUT", path)
            )
            calls[-1].write(b"ping\n")
            calls[-1].read_until(b"ping\n")
        return calls

    def assert_cut(calls, ended):
        # No wait is allowed here: they have ended by the time that the command returns.
        assert len(lab.exeat.records("result", reason="revoked")) == ended
        # No byte is sent to provoke it: a silent stream must end too.
        for call in calls:
            with pytest.raises(BrokenStreamError):
                call.response()

    of_revoked = open_streams(revoked, "/kept")
    withdrawn = open_streams(bystander, "/withdrawn")
    kept = open_streams(bystander, "/kept")
    idle = revoked.connect("h1.test")

    lab.exeat.run("sandbox", "revoke", revoked.id)
    assert_cut(of_revoked, ended=5)
    assert tunnels[0].receive_all() == b""
    tunnels[1].send(b"ping")
    assert tunnels[1].receive_exactly(4) == b"ping"
    with contextlib.suppress(ConnectionError):
        assert idle.get("/kept").outcome == (403, "revoked")
    assert revoked.get("h1.test/kept").outcome == (403, "revoked")

    lab.reload("*.test/kept")
    assert_cut(withdrawn, ended=10)
    assert tunnels[1].receive_all() == b""
    assert bystander.get("h1.test/withdrawn").outcome == (403, "no_rule")

    for call in kept:
        call.send_regardless(b"pong\n")
        assert call.response().body == b"ping\npong\n"
    requests = [r.wait_until_finished() for origin in origins for r in origin.requests]
    assert sorted(request.complete for request in requests) == [False] * 8 + [True] * 4


def test_promise_8_bytes_arrive_untouched_and_streams_stay_streams(
    lab, client_protocol, origin_protocol
):
    origin = lab.origin(protocol=origin_protocol)
    origin.handler = echo_body
    origin.route("/live")(echo_live)
    client = lab.serve_with_key().register().connect(protocol=client_protocol)

    targets = [
        "/@scope%2fname",
        "/a%2Fb//c/./d;v=1/%7e~?",
        "/Caf%C3%A9?b=2&a=1&a=%zz&sig=aB%2B%2f%3D+&&empty=",
        "/q?" + "x=1&" * 2000,
    ]
    for target in targets:
        assert client.get(target).status == 200
    assert origin.targets == targets

    noise = random.Random(8).randbytes(3 * MIB)
    for size in (1, 16384, 16385, MIB, MIB + 1, 3 * MIB):
        response = client.post("/sized", noise[:size])
        assert hashlib.sha256(response.body).digest() == hashlib.sha256(noise[:size]).digest()
        assert origin.requests[-1].headers.get("content-length") == str(size)
        assert response.headers.get("content-length") == str(size)

    for coding in CODINGS:
        body = encode(coding, b"some ordinary text\n" * 5000)
        assert client.post("/coded", body, {"Content-Encoding": coding}).body == body
        assert origin.requests[-1].headers.get("content-encoding") == coding

    # Each event exists only once the one before has made the round trip.
    call = client.start("POST", "/live")
    for number in range(20):
        event = b'data: {"n": %d}\n\n' % number
        call.write(event)
        call.read_until(event)
    call.end()
    assert call.response().body == origin.requests[-1].body


def test_promise_9_sandboxes_cannot_see_starve_or_pose_as_each_other(lab):
    origin = lab.origin(protocol="h2")
    flood = origin.route("/flood")(Flood(256 * MIB))
    gateway = lab.serve_with_key(
        workers=1,
        profiles={
            "guest": {
                "rules": rule_list(["api.test/shared", "api.test/flood"]),
                "limits": {"connections": 4},
            }
        },
    )
    owner, guest = gateway.register(), gateway.register(profile="guest")

    # Posing: neither the owner's placeholder, its name nor its id carries authority.
    claims = {"x-api-key": owner.env["API_KEY"], "Proxy-Authorization": basic(owner.name, owner.id)}
    assert guest.get("api.test/private", claims).outcome == (403, "no_rule")
    assert guest.get("api.test/shared", claims).status == 200
    assert origin.requests[-1].headers.get("x-api-key") == owner.env["API_KEY"]
    assert {record["sandbox"] for record in lab.exeat.records("request")} == {guest.id}
    with guest.connect(way="plain_proxy") as client:
        line = "CONNECT api.test:443 HTTP/1.1\r\nHost: api.test:443\r\n"
        forged = f"{line}Proxy-Authorization: {claims['Proxy-Authorization']}\r\n\r\n"
        assert client.send_raw(forged.encode()).head().status == 407

    # Seeing: no shared origin connection, and no verdict that confirms a guess at the owner's key.
    assert owner.get("api.test/shared").status == 200
    assert origin.requests[-1].connection != origin.requests[-2].connection
    assert guest.post("api.test/shared", SECRET.encode()).status == 200
    assert owner.post("api.test/shared", SECRET.encode()).outcome == (403, "sensitive_data")

    # Starving: the guest stalls downloads on all the connections that it may have.
    hoard = [guest.connect_when_admitted("/shared", protocol) for protocol in PROTOCOLS * 2]
    for client in hoard:
        client.begin_get("/flood").head()
    assert wait_until_steady(lambda: flood.sent, "the floods to stall") < flood.size
    assert guest.get("api.test/shared").outcome == (429, "rate_limited")
    assert owner.get("api.test/shared").status == 200
