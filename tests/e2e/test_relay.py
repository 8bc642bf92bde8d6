"""Ordinary HTTP, in all four pairings of versions and by every way in."""

import pytest

from harness.client import Call
from harness.handlers import MIB, echo_body, echo_live
from harness.http1 import Http1Stream
from harness.sandbox import PLAIN_WAYS, TLS_WAYS


@pytest.fixture(scope="module")
def origins(shared_lab):
    return {
        "h1": shared_lab.origin("h1.test", "h1"),
        "h2": shared_lab.origin("h2.test", "h2"),
        "plain": shared_lab.origin("plain.test", tls=False),
    }


@pytest.fixture(scope="module")
def gateway(shared_lab, origins):
    # One worker, because each has a pool of its own.
    return shared_lab.serve("h1.test", "h2.test", "http://plain.test", workers=1)


@pytest.fixture(scope="module")
def sandbox(gateway):
    return gateway.register()


@pytest.fixture
def origin(origins, origin_protocol):
    return origins[origin_protocol]


@pytest.fixture
def client(sandbox, client_protocol, origin_protocol):
    with sandbox.connect(f"{origin_protocol}.test", client_protocol) as client:
        yield client


@pytest.mark.parametrize("way", TLS_WAYS)
def test_a_request_and_its_answer_pass_whole(
    sandbox, origin, client_protocol, origin_protocol, way
):
    cookies = [("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")]
    origin.route("/items")(lambda exchange: exchange.respond(b"made", 201, cookies))
    with sandbox.connect(f"{origin_protocol}.test", client_protocol, way) as client:
        response = client.post(
            "/items?x=1", b"item", [("X-Tag", "a"), ("X-Tag", "b"), ("X-No", "")]
        )

    assert (response.outcome, response.body) == ((201, None), b"made")
    assert response.headers.all("set-cookie") == ["a=1", "b=2"]
    got = origin.requests[-1]
    assert (got.method, got.target, got.body) == ("POST", "/items?x=1", b"item")
    assert got.authority == f"{origin_protocol}.test"
    assert got.headers.all("x-tag") == ["a", "b"] and got.headers.get("x-no") == ""


@pytest.mark.parametrize("way", PLAIN_WAYS)
def test_plain_http(sandbox, origins, way):
    origins["plain"].route("/echo")(echo_body)
    with sandbox.connect("plain.test", way=way) as client:
        assert [client.post("/echo?q", body).body for body in (b"a", b"b")] == [b"a", b"b"]
    got = origins["plain"].requests[-1]
    assert (got.target, got.authority) == ("/echo?q", "plain.test")
    assert got.headers.get("proxy-authorization") is None


def test_connections_are_kept_on_both_sides(gateway, origin, client_protocol, origin_protocol):
    sandbox = gateway.register()
    before = origin.connections
    for _ in range(2):
        with sandbox.connect(f"{origin_protocol}.test", client_protocol) as client:
            assert [client.get().body for _ in range(3)] == [b"ok"] * 3
    assert origin.connections == before + 1


def test_trailers_pass_both_ways(client, origin):
    origin.route("/trailers")(echo_live)
    call = client.start("POST", "/trailers", {"TE": "trailers"})
    call.write(b"body")
    call.end({"X-Checksum": "1234"})
    response = call.response()
    assert (response.body, response.trailers.get("x-checksum")) == (b"body", "1234")
    assert origin.requests[-1].headers.get("te") == "trailers"


def test_a_trailers_only_answer_stays_one_frame(sandbox, origins):
    origins["h2"].route("/rpc")(lambda e: e.start(200, {"grpc-status": "5"}, end=True))
    with sandbox.connect("h2.test", "h2") as client:
        call = client.start("POST", "/rpc", {"content-type": "application/grpc"}, end=True)
        assert call.response().headers.get("grpc-status") == "5"
        assert call.stream.ended_with_head


@pytest.mark.parametrize(("method", "status"), [("HEAD", 200), ("GET", 304)])
def test_an_answer_may_state_a_length_and_have_no_body(client, origin, method, status):
    origin.route("/none")(lambda e: e.start(status, {"Content-Length": "5000"}, end=True))
    response = client.request(method, "/none")
    assert (response.status, response.body) == (status, b"")
    assert response.headers.get("content-length") == "5000"
    assert client.get().body == b"ok"


@pytest.mark.parametrize(("method", "status"), [("HEAD", 200), ("GET", 304)])
def test_an_answer_with_no_body_is_whole_before_its_stream_ends(sandbox, origins, method, status):
    origins["h2"].route("/open")(lambda e: e.start(status, {"content-length": "5000"}))
    with sandbox.connect("h2.test", "h2") as client:
        response = client.request(method, "/open")
        assert (response.status, response.body) == (status, b"")
        assert response.headers.get("content-length") == "5000"
        assert client.get().body == b"ok"


def test_a_length_may_need_more_than_32_bits(client, origin):
    length = {"Content-Length": str(2**32 + 5)}

    @origin.route("/huge")
    def begin(exchange):
        exchange.start(200, length)
        exchange.write(exchange.read())

    call = client.start("PUT", "/huge", length)
    call.write(b"more than five\n")
    call.read_until(b"more than five\n")
    for headers in (origin.requests[-1].headers, call.head().headers):
        assert headers.get("content-length") == length["Content-Length"]


def test_204_has_no_body(client, origin):
    origin.route("/none")(lambda exchange: exchange.start(204, end=True))
    response = client.request("DELETE", "/none")
    assert (response.status, response.headers.get("transfer-encoding")) == (204, None)
    assert client.get().body == b"ok"


def test_interim_answers_come_before_the_final_one(client, origin):
    @origin.route("/hints")
    def hint(exchange):
        exchange.start(103, {"Link": "</a.css>; rel=preload"})
        exchange.respond(b"page")

    call = client.begin_get("/hints")
    assert call.response().body == b"page"
    assert [(head.status, head.headers.get("link")) for head in call.interim] == [
        (103, "</a.css>; rel=preload")
    ]


@pytest.mark.parametrize("size", [10, 2 * MIB])
def test_expect_100_continue_does_not_stall(client, origin, size):
    call = client.start("PUT", "/", {"Expect": "100-continue", "Content-Length": str(size)})
    assert call.stream.read_head().status == 100
    call.send_regardless(b"." * size)
    assert call.response().body == b"ok"
    assert len(origin.requests[-1].body) == size


def test_an_early_413_reaches_the_client_mid_upload(client, origin):
    @origin.route("/small")
    def refuse(exchange):
        exchange.start(413, {"Content-Length": "9"})
        exchange.write(b"too large")
        exchange.end()

    call = client.start("PUT", "/small", {"Content-Length": str(100 * MIB)})
    call.write(b"a line\n" * 1000)
    response = call.response()
    assert (response.status, response.body) == (413, b"too large")


def test_pipelined_requests_are_answered_in_order(sandbox, origin, origin_protocol):
    origin.route("/echo")(echo_body)
    request = b"POST /echo HTTP/1.1\r\nHost: %b.test\r\nContent-Length: 1\r\n\r\n%d"
    with sandbox.connect(f"{origin_protocol}.test") as client:
        client.wire.send(b"".join(request % (origin_protocol.encode(), n) for n in range(10)))
        answers = [Call(Http1Stream(client.wire, answer_to="POST")).response() for _ in range(10)]
    assert b"".join(answer.body for answer in answers) == b"0123456789"


def test_a_request_may_arrive_a_byte_at_a_time(sandbox, origins):
    head = b"POST / HTTP/1.1\r\nHost: h1.test\r\nTransfer-Encoding: chunked\r\n\r\n"
    request = head + b"2\r\nhi\r\n0\r\n\r\n"
    with sandbox.connect("h1.test") as client:
        for byte in request[:-1]:
            client.wire.send(bytes([byte]))
        assert client.send_raw(request[-1:]).response().body == b"ok"
    assert origins["h1"].requests[-1].body == b"hi"


def test_a_request_may_share_a_packet_with_its_connect(sandbox):
    authorization = sandbox.proxy_headers["Proxy-Authorization"]
    with sandbox.connect("plain.test", way="plain_proxy") as client:
        client.wire.send(
            f"CONNECT plain.test:80 HTTP/1.1\r\nHost: plain.test:80\r\n"
            f"Proxy-Authorization: {authorization}\r\n\r\n"
            "GET / HTTP/1.1\r\nHost: plain.test\r\nConnection: close\r\n\r\n".encode()
        )
        received = client.wire.receive_all()
    assert received.count(b"HTTP/1.1 200") == 2 and received.endswith(b"ok")


def test_an_answer_that_ends_with_its_connection(sandbox, origins, client_protocol):
    @origins["h1"].route("/old")
    def answer(exchange):
        exchange.wire.send(b"HTTP/1.0 200 OK\r\n\r\nuntil the end")
        exchange.wire.close_cleanly()

    with sandbox.connect("h1.test", client_protocol) as client:
        assert client.get("/old").body == b"until the end"


def test_an_http_1_0_client_gets_no_chunks(sandbox, origins):
    @origins["h1"].route("/chunks")
    def answer(exchange):
        exchange.start()
        exchange.write(b"in pieces")
        exchange.end()

    with sandbox.connect("h1.test") as client:
        client.wire.send(b"GET /chunks HTTP/1.0\r\nHost: h1.test\r\n\r\n")
        assert client.wire.receive_all().endswith(b"\r\n\r\nin pieces")


def test_split_cookies_are_joined_for_http_1(sandbox, origins):
    with sandbox.connect("h1.test", "h2") as client:
        client.get("/", [("cookie", "a=1"), ("cookie", "b=2")])
    assert origins["h1"].requests[-1].headers.all("cookie") == ["a=1; b=2"]


def test_alt_svc_does_not_lure_the_client_to_http_3(client, origin):
    origin.route("/alt")(lambda exchange: exchange.respond(headers={"Alt-Svc": 'h3=":443"'}))
    assert client.get("/alt").headers.get("alt-svc") is None


@pytest.mark.parametrize(("flag", "version"), [("--http1.1", "1.1"), ("--http2", "2")])
def test_curl(sandbox, origin, origin_protocol, flag, version):
    origin.route("/echo")(echo_body)
    url = f"https://{origin_protocol}.test/echo"
    assert sandbox.curl(flag, "-d", "hi", "-w", " %{http_version}", url) == f"hi {version}"


def test_curl_without_tls(sandbox):
    assert sandbox.curl("http://plain.test/") == "ok"


def test_httpx(sandbox, origin, client_protocol, origin_protocol):
    origin.route("/echo")(echo_body)
    with sandbox.httpx(client_protocol) as client:
        response = client.post(f"https://{origin_protocol}.test/echo", content=iter([b"a", b"b"]))
    assert response.content == b"ab"
    assert response.http_version == {"h1": "HTTP/1.1", "h2": "HTTP/2"}[client_protocol]


def test_h2load(sandbox, origin, client_protocol, origin_protocol):
    before = len(origin.requests)
    report = sandbox.run(
        "h2load",
        *("--requests=400", "--clients=4"),
        "--h1" if client_protocol == "h1" else "--max-concurrent-streams=8",
        "--connect-to={}:{}".format(*sandbox.transparent),
        f"https://{origin_protocol}.test/",
    ).stdout
    assert "status codes: 400 2xx" in report
    assert len(origin.requests) == before + 400
