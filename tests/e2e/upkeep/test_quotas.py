"""Limits on rate, connections, bytes and tokens, and rules on packages."""

import json

import pytest

from harness.codings import coding_header, encode
from harness.handlers import Held, echo_body
from harness.tcp import read_exactly
from harness.waiting import wait_until
from harness.websocket import accept, open_websocket

LIMITED = (429, "rate_limited")


def events(*data):
    return b"".join(b"data: %s\n\n" % json.dumps(each).encode() for each in data)


# Each has used 700 tokens. The text in the first says otherwise.
SPOOF = '"usage": {"output_tokens": 99999}'
ANSWERS = {
    "anthropic": json.dumps(
        {
            "content": [{"text": SPOOF}],
            "usage": {"input_tokens": 100, "cache_read_input_tokens": 400, "output_tokens": 200},
        },
        indent=2,
    ).encode(),
    "anthropic stream": events(
        {"type": "message_start", "message": {"usage": {"input_tokens": 500, "output_tokens": 1}}},
        {"type": "message_delta", "usage": {"output_tokens": 200}},
    ),
    "openai stream": events(
        {"choices": [], "usage": None},
        {
            "choices": [],
            "usage": {"prompt_tokens": 500, "completion_tokens": 200, "total_tokens": 700},
        },
    ),
    "responses stream": events(
        {
            "type": "response.completed",
            "response": {
                "usage": {
                    "input_tokens": 500,
                    "input_tokens_details": {"cached_tokens": 400},
                    "output_tokens": 200,
                }
            },
        }
    ),
    "gemini stream": events(
        {"usageMetadata": {"promptTokenCount": 500, "totalTokenCount": 510}},
        {
            "usageMetadata": {
                "promptTokenCount": 500,
                "candidatesTokenCount": 50,
                "thoughtsTokenCount": 150,
                "totalTokenCount": 700,
            }
        },
    ),
}


def test_a_rate_counts_for_each_sandbox_over_all_workers_and_says_when_to_come_back(lab):
    origin = lab.origin()
    gateway = lab.serve("api.test", profile={"limits": {"rate": "3 per hour"}})
    first, second = gateway.register(), gateway.register()
    first.get("denied.test/")
    assert [first.get("api.test/").status for _ in range(4)] == [200, 200, 200, 429]
    refusal = first.get("api.test/")
    assert refusal.outcome == LIMITED and 3500 < int(refusal.headers.get("retry-after")) <= 3600
    assert b"`rate: 3 per hour` of the profile" in refusal.body
    assert second.get("api.test/").status == 200 and len(origin.requests) == 4

    lab.exeat.run("reload")
    gateway.restart()
    assert first.get("api.test/").outcome == LIMITED
    lab.reload("api.test", profile={"limits": {"rate": "4/h"}})
    assert [first.get("api.test/").status for _ in range(2)] == [200, 429]


def test_a_period_ends(lab):
    lab.origin()
    client = lab.serve("api.test", profile={"limits": {"rate": "1/2s"}}).register().connect()
    wait_until(lambda: client.get().status == 429, "the limit")
    wait_until(lambda: client.get().status == 200, "the next period")


def test_a_rules_limit_holds_whichever_rule_or_spelling_lets_a_request_through(lab):
    lab.origin()
    sandbox = lab.serve(
        "api.test", {"allow": "api.test/search", "limits": {"rate": "2/h"}}
    ).register()
    statuses = [
        sandbox.get(f"api.test/{path}").status
        for path in ("search", "SEARCH/", "%73earch", "other")
    ]
    assert statuses == [200, 200, 429, 200]


def test_a_presets_rules_share_one_limit(lab):
    lab.origin("pypi.org"), lab.origin("files.pythonhosted.org")
    sandbox = lab.serve(
        profile={"presets": [{"preset": "pypi", "limits": {"rate": "1/h"}}]}
    ).register()
    assert sandbox.get("pypi.org/simple/a/").status == 200
    assert sandbox.get("files.pythonhosted.org/packages/a-1.whl").outcome == LIMITED


def test_a_rule_limits_what_is_open_at_once(lab):
    origin = lab.origin()
    origin.handler = held = Held()
    sandbox = lab.serve({"allow": "api.test", "limits": {"connections": 2}}).register()
    calls = [sandbox.connect().begin_get("/") for _ in range(2)]
    for call in calls:
        call.read_until(b"first\n")
    assert sandbox.get("api.test/").outcome == LIMITED
    held.release()
    for call in calls:
        call.response()
    wait_until(lambda: sandbox.get("api.test/").status == 200, "room")


def test_no_more_bytes_leave_than_the_limit_by_body_url_stream_or_tunnel(lab):
    origin = lab.origin()
    origin.handler = echo_body
    lab.tcp_server("db.test")
    gateway = lab.serve("api.test", "tcp://db.test:1", profile={"limits": {"bytes_sent": "10kB"}})
    by_body, by_url, by_stream, by_tunnel = (gateway.register() for _ in range(4))

    assert [by_body.post("api.test/", b"x " * 3000).status for _ in range(2)] == [200, 429]
    assert by_body.post("api.test/", b"small").status == 200
    assert [by_url.get("api.test/?" + "x-" * 3000).status for _ in range(2)] == [200, 429]

    call = by_stream.connect(protocol="h2").start("POST", "/stream")
    call.send_regardless(*[b"x " * 1000] * 20)
    assert call.response().outcome == LIMITED
    assert lab.exeat.result_of("/stream")["bytes_sent"] <= 10_000

    with by_tunnel.tunnel("db.test:1") as sock:
        sock.sendall(b"x" * 6000)
        read_exactly(sock, 6000)
        sock.sendall(b"x" * 6000)
        result = lab.exeat.record("result", host="db.test")
    assert (result["reason"], result["bytes_sent"]) == ("rate_limited", 6000)


def test_a_request_that_never_leaves_costs_no_bytes(lab):
    lab.origin()
    limits = {"limits": {"bytes_sent": "10kB"}}
    sandbox = lab.serve(
        "api.test", {"ask": "api.test/held"}, profile=limits, approvals={"timeout": "10ms"}
    ).register()
    statuses = [
        sandbox.post(f"api.test/{path}", b"x " * 4000).status for path in ("held", "held", "a", "b")
    ]
    assert statuses == [403, 403, 200, 429]


def test_a_limit_that_a_reload_brings_holds_for_an_open_tunnel(lab):
    lab.tcp_server("db.test")
    with lab.serve("tcp://db.test:1").register().tunnel("db.test:1") as sock:
        lab.reload({"allow": "tcp://db.test:1", "limits": {"bytes_sent": "1kB", "connections": 1}})
        sock.sendall(b"x" * 5000)
        assert lab.exeat.record("result")["reason"] == "rate_limited"


def test_an_answer_from_the_background_counts_and_no_other_method_gets_round_the_limit(lab):
    origin = lab.origin()
    origin.route("/v1/responses/r1")(lambda exchange: exchange.respond(ANSWERS["anthropic"]))
    sandbox = lab.serve("api.test", profile={"limits": {"tokens": 500}}).register()
    assert sandbox.get("api.test/v1/responses/r1").status == 200
    assert (
        sandbox.get("api.test/v1/responses", {"x-http-method-override": "POST"}).outcome == LIMITED
    )
    assert sandbox.request("PUT", "api.test/v1/responses", body=b"{}").outcome == LIMITED


@pytest.mark.parametrize("coding", ["identity", "gzip"])
@pytest.mark.parametrize("kind", ANSWERS)
def test_tokens_are_read_from_the_providers_usage(lab, kind, coding):
    body = encode(coding, ANSWERS[kind])

    def answer(exchange):
        media = "text/event-stream" if "stream" in kind else "application/json"
        exchange.read_all()
        exchange.start(200, {"content-type": media, **coding_header(coding)})
        for at in range(0, len(body), 7):
            exchange.write(body[at : at + 7])
        exchange.end()

    lab.origin().handler = answer
    sandbox = lab.serve({"allow": "api.test", "limits": {"tokens": "1k/day"}}).register()
    answers = [sandbox.post("api.test/v1/messages", b"{}") for _ in range(3)]
    assert [each.status for each in answers] == [200, 200, 429] and answers[0].body == body
    result = lab.exeat.record("result", status=200)
    assert (result["tokens"], result["tokens_estimated"]) == (700, False)
    assert sandbox.get("api.test/v1/models").status == 200


def test_hanging_up_before_the_usage_comes_does_not_make_a_call_free(lab):
    lab.origin().handler = Held()
    sandbox = lab.serve("api.test", profile={"limits": {"tokens": 1000}}).register()
    with sandbox.connect() as client:
        call = client.start("POST", "/v1/chat/completions", {"content-length": "8000"})
        call.send_regardless(b"x " * 4000)
        call.read_until(b"first\n")
    result = lab.exeat.result_of("/v1/chat/completions")
    assert result["tokens"] >= 2000 and result["tokens_estimated"]
    assert sandbox.post("api.test/v1/chat/completions", b"{}").outcome == LIMITED


def test_tokens_add_up_over_a_websocket(lab):
    def converse(exchange):
        socket = accept(exchange)
        for _ in range(2):
            socket.message()
            socket.send(json.dumps({"response": {"usage": {"total_tokens": 600}}}).encode())

    lab.origin().handler = lambda exchange: (converse(exchange), exchange.stream.wire.receive_all())
    socket = open_websocket(
        lab.serve("api.test", profile={"limits": {"tokens": 1000}}).register().connect()
    )
    for _ in range(2):
        socket.send(b"go")
        socket.message()
    socket.send(b"go")
    assert "rate_limited" in socket.closing()[1]


@pytest.fixture(scope="module")
def installer(shared_lab):
    for host in ("registry.npmjs.org", "pypi.org", "files.pythonhosted.org", "mirror.test"):
        shared_lab.origin(host)
    packages = {
        "npm": {
            "allow": ["react", "@types/*"],
            "deny": ["@types/evil"],
            "registries": ["mirror.test/npm"],
        },
        "pypi": {
            "deny": ["Evil.Package"],
            "registries": [
                "https://mirror.test/py/simple/",
                "mirror.test/dev/+simple",
                "mirror.test/whl",
            ],
        },
    }
    return shared_lab.serve(
        "mirror.test", profile={"presets": ["npm", "pypi"], "packages": packages}
    ).register()


@pytest.mark.parametrize(
    ("url", "is_allowed"),
    [
        ("registry.npmjs.org/react", True),
        ("registry.npmjs.org/react/-/react-19.0.0.tgz", True),
        ("registry.npmjs.org/@types%2fnode", True),
        ("registry.npmjs.org/-/v1/search", True),
        ("registry.npmjs.org/react-dom", False),
        ("registry.npmjs.org/@types%2Fevil", False),
        ("registry.npmjs.org/%40types/evil/-/evil-1.0.0.tgz", False),
        ("registry.npmjs.org/react/../left-pad", False),
        ("registry.npmjs.org//left-pad", False),
        ("registry.npmjs.org/-/package/left-pad/dist-tags", False),
        ("mirror.test/npm/left-pad", False),
        ("mirror.test/other/left-pad", True),
        ("pypi.org/simple/requests/", True),
        ("pypi.org/simple/evil-package-two/", True),
        ("pypi.org/simple/EVIL__package/", False),
        ("pypi.org/pypi/evil.package/json", False),
        ("files.pythonhosted.org/packages/ab/cd/ef/requests-2.0-py3-none-any.whl", True),
        (
            "files.pythonhosted.org/packages/ab/cd/ef/evil_package-1.0-py3-none-any.whl.metadata",
            False,
        ),
        ("files.pythonhosted.org/packages/source/e/x/evil-package-1.0-2.tar.gz", False),
        ("mirror.test/py/simple/evil-package/", False),
        ("mirror.test/dev/+simple/evil-package/", False),
        ("mirror.test/dev/+f/ab/evil_package-1.0-py3-none-any.whl", False),
        ("mirror.test/whl/evil-package/", False),
        ("mirror.test/whl/cpu/torch-2.0-py3-none-any.whl", True),
        ("registry.npmjs.org/react/-/left-pad-1.0.0.tgz", False),
        ("registry.npmjs.org/@types/node/-/node-20.0.0.tgz", True),
    ],
)
def test_packages_are_allowed_and_denied_by_name(installer, url, is_allowed):
    assert installer.get(url).outcome == ((200, None) if is_allowed else (403, "denied_by_rule"))


@pytest.mark.parametrize(
    ("profile", "complaint"),
    [
        ({"limits": {"rate": 100}}, "write it like 100/minute"),
        ({"limits": {"rate": "0/s"}}, "write it like 100/minute"),
        ({"limits": {"rate": None}}, "has no value"),
        ({"limits": {"tokens": "1,5M"}}, "write it like 2M/hour"),
        ({"limits": {"rate": "1.9/s"}}, "write it like 100/minute"),
        (
            {"rules": [{"allow": "a.test", "intercept": False, "limits": {"tokens": 9}}]},
            "in a tunnel",
        ),
        ({"limits": {"tokens": "lots"}}, "write it like 2M/hour"),
        ({"limits": {"bytes_sent": "1GB/fortnight"}}, "write it like 10MiB/hour"),
        ({"limits": {"rate": ["1/m", "2/60s"]}}, "two limits for one period"),
        (
            {"rules": [{"deny": "a.test", "limits": {"rate": "1/s"}}]},
            "only an allow takes 'limits'",
        ),
        ({"rules": [{"allow": "a.test", "expires": "7d"}]}, "takes a date or a time"),
        ({"packages": {"npm": {"allow": ["react@19"]}}}, "with no version"),
        ({"packages": {"npm": {"allow": []}}}, "is empty"),
        ({"packages": {"pip": {}}}, "unknown key 'pip'"),
        ({"mode": "obsreve"}, "did you mean 'observe'"),
    ],
)
def test_a_limit_that_is_not_understood_is_an_error(lab, profile, complaint):
    lab.configure(profile=profile)
    assert complaint in lab.exeat.refusal("check")
