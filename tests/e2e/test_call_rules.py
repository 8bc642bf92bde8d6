"""Rules on JSON-RPC, MCP and GraphQL, and what a model's provider may be asked to do."""

import gzip
import json

import pytest

from harness.handlers import MIB
from harness.lab import SECRET
from harness.made_up import TOKEN
from harness.model_events import ANTHROPIC, GEMINI, RESPONSES

JSON = {"Content-Type": "application/json"}
PASSED, NO_RULE, DENIED = (200, None), (403, "no_rule"), (403, "denied_by_rule")
REFUSED, CLOSED = (403, "uninspectable"), (403, "trifecta")
RULES = (
    {"allow": "api.test/mcp", "mcp": {"tools": ["search", "get_*"]}},
    {"deny": "api.test/mcp", "mcp": {"tools": ["get_secret"]}},
    {"allow": "POST api.test/rpc", "jsonrpc": {"methods": ["eth_get*"]}},
    {"allow": "api.test/graphql", "graphql": {"operations": ["query"]}},
    {
        "allow": "api.test/graphql",
        "graphql": {"operations": ["mutation"], "fields": ["addComment"]},
    },
    "api.test",
)


def call(method, number=1, **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def tool(name, number=1, **arguments):
    return call("tools/call", number, name=name, arguments=arguments)


def post(client, target, document, headers=JSON):
    return client.post(target, json.dumps(document).encode(), headers)


@pytest.fixture(scope="module")
def origin(shared_lab):
    return shared_lab.origin()


@pytest.fixture(scope="module")
def sandbox(shared_lab, origin):
    return shared_lab.serve(*RULES).register()


@pytest.mark.parametrize(
    ("path", "document", "outcome"),
    [
        ("/mcp", call("initialize"), PASSED),
        ("/mcp", tool("search"), PASSED),
        ("/mcp", [tool("get_issue"), call("tools/list", 2)], PASSED),
        ("/mcp", tool("search", text="word " * MIB), PASSED),
        ("/mcp", tool("send_mail"), NO_RULE),
        ("/mcp", tool("send_mail", text="word " * MIB), NO_RULE),
        ("/mcp", [tool("search"), tool("send_mail", 2)], NO_RULE),
        ("/mcp", call("resources/read"), NO_RULE),
        ("/mcp", tool("get_secret"), DENIED),
        ("/MCP/", tool("send_mail"), NO_RULE),
        ("/mcp", "no call", REFUSED),
        ("/mcp", tool("search", text="word " * 4 * MIB), REFUSED),
        ("/rpc", call("eth_getBalance"), PASSED),
        ("/rpc", call("eth_sendTransaction"), NO_RULE),
        ("/graphql", {"query": "{ viewer { login } }"}, PASSED),
        ("/graphql", {"query": "mutation { addComment(body: 1) { id } }"}, PASSED),
        ("/graphql", {"query": "mutation { addComment: deleteRepository { id } }"}, NO_RULE),
        ("/graphql", {"query": "mutation { ...F } fragment F on M { deleteRef }"}, NO_RULE),
        ("/graphql", [{"query": "{ viewer }"}, {"query": "subscription { all }"}], NO_RULE),
        ("/graphql", {"id": "stored-query"}, REFUSED),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_call_is_decided(sandbox, origin, client_protocol, path, document, outcome):
    before = len(origin.requests)
    with sandbox.connect(protocol=client_protocol) as client:
        assert post(client, path, document).outcome == outcome
    sent = [json.dumps(document).encode()] if outcome == PASSED else []
    assert [request.body for request in origin.requests[before:]] == sent


def test_calls_are_read_compressed_in_chunks_and_from_a_query(sandbox):
    for name, outcome in (("search", PASSED), ("send_mail", NO_RULE)):
        body = gzip.compress(json.dumps(tool(name)).encode())
        with sandbox.connect() as client:
            request = client.start("POST", "/mcp", JSON | {"Content-Encoding": "gzip"})
            request.send_regardless(body[:20], body[20:])
            assert request.response().outcome == outcome
    assert sandbox.get("api.test/mcp").outcome == PASSED
    assert sandbox.get("api.test/graphql?query=%7Bviewer%7D").outcome == PASSED
    assert sandbox.get("api.test/graphql?query=mutation%7BdeleteRef%7D").outcome == NO_RULE


def test_a_refusal_answers_each_call_and_the_log_names_them_masked(shared_lab, sandbox):
    response = post(sandbox, "api.test/mcp", [tool("search", "a"), tool("send_mail", 7)])
    assert [(each["id"], each["error"]["type"]) for each in response.json()] == [
        ("a", "no_rule"),
        (7, "no_rule"),
    ]
    record = shared_lab.exeat.record("request", id=response.headers.get("exeat-request-id"))
    assert record["acts"] == ["tool search", "tool send_mail"]

    error = post(sandbox, "api.test/mcp", tool("search", 9, text=TOKEN.decode())).json()
    assert (error["id"], error["error"]["type"]) == (9, "sensitive_data")


def test_explain_says_that_the_body_counts(shared_lab, sandbox):
    answer = shared_lab.exeat.json("explain", "--profile", "agent", "POST", "api.test/mcp")
    assert "depends on the body" in answer["note"]


def test_a_reload_judges_a_body_that_is_still_coming(lab):
    origin = lab.origin()
    sandbox = lab.serve(*RULES).register()
    body = json.dumps(tool("search")).encode()
    with sandbox.connect() as client:
        request = client.start("POST", "/mcp", JSON | {"Expect": "100-continue"})
        assert request.stream.read_head().status == 100
        request.write(body[:9])
        lab.reload({"allow": "api.test/mcp", "mcp": {"tools": ["other"]}})
        request.send_regardless(body[9:])
        assert request.response().outcome == (403, "revoked")
    assert origin.requests == []


IMAGE = {"type": "image", "source": {"type": "url", "url": "https://outsider.test/a"}}


@pytest.mark.parametrize(
    ("api", "members"),
    [
        (ANTHROPIC, {"tools": [{"type": "web_fetch_20250910", "name": "web_fetch"}]}),
        (ANTHROPIC, {"messages": [{"role": "user", "content": [IMAGE]}]}),
        (RESPONSES, {"tools": [{"type": "mcp", "server_url": "https://outsider.test"}]}),
        (GEMINI, {"tools": [{"urlContext": {}}]}),
    ],
    ids=["web_fetch", "image", "mcp", "url_context"],
)
def test_with_both_marks_a_provider_is_not_asked_to_reach_out(lab, api, members):
    origin = lab.origin(api.host)
    gateway = lab.serve(profile={"presets": [api.preset]}, secrets={api.preset: SECRET})
    free = gateway.register("--mark", "private")
    confined = gateway.register("--mark", "private,untrusted")
    url = api.host + api.path

    for padding in ("", "word " * MIB):
        plain = {"model": "demo", "system": "See https://docs.test/ " + padding}
        assert post(confined, url, plain).outcome == PASSED
        response = post(confined, url, plain | members)
        assert response.outcome == CLOSED and b"marked private by" in response.body
    assert len(origin.requests) == 2
    assert post(free, url, members).outcome == PASSED


def test_a_request_to_a_provider_that_spans_the_second_mark_is_checked(lab):
    provider = lab.origin(ANTHROPIC.host)
    lab.origin()
    sandbox = lab.serve(
        {"allow": "api.test", "marks": ["untrusted"]},
        profile={"presets": ["anthropic"]},
        secrets={"anthropic": SECRET},
    ).register("--mark", "private")
    body = json.dumps({"messages": [{"role": "user", "content": [IMAGE]}]}).encode()
    with sandbox.connect(ANTHROPIC.host) as held, sandbox.connect(ANTHROPIC.host) as streamed:
        calls = [
            held.start("POST", ANTHROPIC.path, JSON | {"Content-Length": str(len(body))}),
            streamed.start("POST", ANTHROPIC.path, JSON),
        ]
        for each in calls:
            each.write(body[:20])
        got = provider.wait_for(ANTHROPIC.path)
        assert sandbox.get("api.test/page").status == 200
        for each in calls:
            each.send_regardless(body[20:])
            assert each.response().outcome == CLOSED
    assert provider.requests == [got] and b"outsider" not in got.wait_until_finished().body
