"""What is refused, and how a client is told."""

import json

import pytest

from harness.client import Client
from harness.handlers import MIB
from harness.sandbox import basic
from harness.wire import Wire


@pytest.fixture(scope="module")
def origins(shared_lab):
    return {host: shared_lab.origin(host) for host in ("api.test", "docs.wild.test", "other.test")}


@pytest.fixture
def nothing_is_sent(origins):
    before = [len(origin.requests) for origin in origins.values()]
    yield
    assert [len(origin.requests) for origin in origins.values()] == before


@pytest.fixture(scope="module")
def sandbox(shared_lab, origins):
    return shared_lab.serve(
        "api.test/open/**",
        "GET,HEAD api.test/one/*/file",
        "*.wild.test",
        "other.test",
        {"deny": "api.test/open/keys/**"},
        {"ask": "DELETE api.test/open/**"},
        approvals={"timeout": "50ms"},
    ).register()


def test_a_denial_explains_itself(shared_lab, sandbox, client_protocol):
    with sandbox.connect("unlisted.test", client_protocol) as client:
        response = client.get("/page?private=hunter2")
    assert response.outcome == (403, "no_rule")
    assert response.headers.get("content-type").startswith("application/json")
    error = response.json()["error"]
    assert error["type"] == "no_rule"
    assert "GET unlisted.test/page" in error["message"] and "hunter2" not in error["message"]

    record = shared_lab.exeat.record("request", id=response.headers.get("exeat-request-id"))
    assert (record["decision"], record["reason"]) == ("deny", "no_rule")


def test_the_reason_phrase_names_the_cause(sandbox):
    phrases = {sandbox.get(url).phrase for url in ("unlisted.test/", "api.test/open/keys/1")}
    assert len(phrases - {"Forbidden", ""}) == 2


def test_curl_shows_the_denial(sandbox):
    assert '"no_rule"' in sandbox.curl("https://unlisted.test/")


def test_git_shows_the_denial(sandbox):
    done = sandbox.run("git", "ls-remote", "https://unlisted.test/repo.git", status=128)
    assert "remote: " in done.stderr and "not allowed" in done.stderr


def test_npm_gets_its_error_as_a_string(sandbox):
    response = sandbox.get("unlisted.test/left-pad", {"User-Agent": "npm/10.8.2 node/v20.20.2"})
    assert "not allowed" in response.json()["error"]


def test_text_from_the_sandbox_stays_text(sandbox):
    path = '/"},"x":"\\%0d%0aX-Forged:1'
    response = sandbox.get(f"unlisted.test{path}")
    assert response.status in (400, 403) and response.headers.get("x-forged") is None
    assert set(response.json()) == {"error"}


def test_a_connection_outlives_a_denial(sandbox, client_protocol):
    with sandbox.connect(protocol=client_protocol) as client:
        assert client.get("/closed").status == 403
        assert client.request("HEAD", "/closed").body == b""
        assert client.get("/open/").body == b"ok"


def test_a_denied_upload_still_gets_its_answer(sandbox, client_protocol):
    with sandbox.connect(protocol=client_protocol) as client:
        assert client.post("/closed", b"." * (8 * MIB)).outcome == (403, "no_rule")


def test_a_denied_upload_is_not_invited(sandbox):
    with sandbox.connect() as client:
        call = client.start("PUT", "/closed", {"Expect": "100-continue", "Content-Length": "9"})
        assert call.stream.read_head().status == 403


@pytest.mark.parametrize(
    ("method", "url", "reason"),
    [
        ("GET", "api.test/open", None),
        ("GET", "API.Test/open/a/b?keys", None),
        ("GET", "api.test/opened", "no_rule"),
        ("GET", "api.test/OPEN/a", "no_rule"),
        ("GET", "api.test:8443/open/a", "no_rule"),
        ("GET", "api.test/one/a/file", None),
        ("GET", "api.test/one/a/b/file", "no_rule"),
        ("PUT", "api.test/one/a/file", "no_rule"),
        ("GET", "docs.wild.test/", None),
        ("GET", "wild.test/", "no_rule"),
        ("GET", "xwild.test/", "no_rule"),
        ("GET", "docs.wild.test.evil.test/", "no_rule"),
        ("GET", "api.test/open/keys", "denied_by_rule"),
        ("GET", "api.test/open/KEYS/1", "denied_by_rule"),
        ("GET", "api.test/open/%6beys/1", "denied_by_rule"),
        ("DELETE", "api.test/open/a", "not_approved"),
        ("DELETE", "api.test/open/keys/1", "denied_by_rule"),
    ],
)
def test_the_gateway_and_explain_agree(shared_lab, sandbox, method, url, reason):
    assert sandbox.request(method, url).outcome == (403 if reason else 200, reason)
    shared_lab.exeat.run(
        "explain", "--profile", "agent", method, f"https://{url}", status=1 if reason else 0
    )


@pytest.mark.parametrize(
    "odd", ["/a/../{}/1", "/a/%2e%2e/{}/1", "/{}%2f1", "//{}/1", "/{};v=1/1", "/{}\\1"]
)
def test_an_odd_path_is_refused_only_where_its_readings_disagree(
    sandbox, origins, client_protocol, odd
):
    harmless, doubtful = ("/open" + odd.format(folder) for folder in ("docs", "keys"))
    with sandbox.connect(protocol=client_protocol) as client:
        assert client.get(harmless).status == 200
        assert client.get(doubtful).outcome == (400, "bad_request")
    assert origins["api.test"].targets[-1] == harmless


@pytest.mark.parametrize("way", ["connect", "transparent"])
@pytest.mark.parametrize("claimed", ["other.test", "unlisted.test"])
def test_a_connection_serves_one_host(sandbox, origins, client_protocol, way, claimed):
    with sandbox.connect("api.test", client_protocol, way) as client:
        assert client.get("/open/").status == 200
        assert client.request("GET", "/open/2", authority=claimed).outcome == (421, "host_mismatch")
    assert not any("/open/2" in origin.targets for origin in origins.values())


@pytest.mark.usefixtures("nothing_is_sent")
def test_host_must_have_the_port_of_connect(sandbox, client_protocol):
    with sandbox.connect("api.test:8443", client_protocol) as client:
        response = client.request("GET", "/open/", authority="api.test:443")
    assert response.outcome == (421, "host_mismatch")


@pytest.mark.parametrize("claimed", ["api.test", "other.test"])
@pytest.mark.usefixtures("nothing_is_sent")
def test_sni_must_agree_with_connect(sandbox, claimed):
    context = sandbox.tls_context()
    context.check_hostname = False
    secured = context.wrap_socket(sandbox.tunnel("api.test:443"), server_hostname="other.test")
    with Client(Wire(secured), claimed, "h1") as client:
        assert client.get("/open/").outcome == (421, "host_mismatch")


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Proxy-Authorization": basic("sandbox", "wrong")},
        {"Proxy-Authorization": basic("sandbox", "")},
        {"Proxy-Authorization": "Basic !!!"},
    ],
    ids=["none", "wrong", "empty", "garbled"],
)
def test_the_proxy_asks_for_a_token_and_stays_open(sandbox, headers):
    with Client(Wire(sandbox.dial(sandbox.proxy)), "api.test:443", "h1") as client:
        response = client.request("CONNECT", "api.test:443", headers)
        assert response.outcome == (407, "unknown_sandbox")
        assert response.headers.get("proxy-authenticate").startswith("Basic")
        if not headers:
            assert client.request("CONNECT", "api.test:443", sandbox.proxy_headers).status == 200


def test_a_plain_request_needs_a_token_too(sandbox):
    with Client(Wire(sandbox.dial(sandbox.proxy)), "api.test", "h1") as client:
        assert client.get("http://api.test/open/").outcome == (407, "unknown_sandbox")


def test_a_sandbox_can_ask_for_its_own_latest_denials(lab):
    gateway = lab.serve("*")
    sandbox, neighbour = gateway.register(), gateway.register()
    with sandbox.connect("pypi.test", way="plain_proxy") as client:
        ids = [client.get(f"/simple/{n}/?q=1").headers.get("exeat-request-id") for n in range(25)]

    denials = json.loads(sandbox.curl("http://exeat.internal/"))["denials"]
    assert [denial["id"] for denial in denials] == ids[:4:-1]
    assert denials[0]["type"] == "no_rule"
    assert denials[0]["message"].startswith("GET http://pypi.test/simple/24/ is not allowed")
    assert neighbour.get("exeat.internal/").json()["denials"] == []
    assert lab.dns.queries == []
