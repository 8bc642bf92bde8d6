"""Secrets, token shapes and patterns, in both directions."""

import base64
import hashlib
import json
import random
import re
import uuid

import pytest

from harness.codings import (
    CODINGS,
    ECHO_FORMS,
    coding_header,
    decode,
    encode,
    encode_pieces,
    leaks,
)
from harness.handlers import MIB, echo_body
from harness.lab import SECRET, rule_list
from harness.made_up import FILLER, TOKENS

PATTERNS = [
    {"name": "customer", "pattern": r"CUST-\d{8}", "direction": "request", "action": "block"},
    {"name": "phone", "pattern": r"555-\d{4}", "direction": "both", "action": "redact"},
    {"name": "ticket", "pattern": r"TICKET-\d{4}", "direction": "request", "action": "log"},
    {"name": "poison", "pattern": r"POISON-\d{4}", "direction": "response", "action": "block"},
]
KEY = SECRET.encode()
BLOCKED = (403, "sensitive_data")


@pytest.fixture(scope="module")
def origin(shared_lab):
    origin = shared_lab.origin()
    origin.route("/echo")(echo_body)
    return origin


@pytest.fixture(scope="module")
def other(shared_lab):
    """An HTTP/2 origin that gets no credential."""
    return shared_lab.origin("other.test", "h2")


@pytest.fixture(scope="module")
def gateway(shared_lab, origin, other):
    shared_lab.origin("api.github.com")
    return shared_lab.serve_with_key(
        "other.test",
        "api.github.com",
        profile={"inspect": PATTERNS},
        profiles={"lenient": {"rules": rule_list(["api.test"]), "uninspectable": "log"}},
    )


@pytest.fixture(scope="module")
def sandbox(gateway):
    return gateway.register()


def answer_with(origin, path, pieces, headers=()):
    @origin.route(path)
    def send(exchange):
        exchange.start(200, headers)
        for piece in pieces:
            exchange.write(piece)
        exchange.end()


def test_a_secret_is_blocked_in_any_part_of_a_request(sandbox, other, client_protocol):
    before = len(other.requests)
    for form in ECHO_FORMS.values():
        text = form(SECRET)
        for path, headers, body in [
            (f"/?q={ECHO_FORMS['percent'](SECRET)}", {}, None),
            ("/", {"X-Note": text}, None),
            ("/", {"Authorization": f"Basic {text}"}, None),
            ("/", {}, f'{{"note": "{text}"}}'.encode()),
        ]:
            with sandbox.connect("other.test", client_protocol) as client:
                response = client.request("POST", path, headers, body)
            assert response.outcome == BLOCKED, (path, headers, body)
            assert not leaks(SECRET, response.body)
    assert len(other.requests) == before


@pytest.mark.parametrize("detector", TOKENS)
def test_a_well_known_token_is_blocked_and_named(shared_lab, sandbox, detector):
    response = sandbox.post("other.test/", f"TOKEN={TOKENS[detector]} ok".encode())
    assert response.outcome == BLOCKED
    record = shared_lab.exeat.record("request", id=response.headers.get("exeat-request-id"))
    assert [finding["detector"] for finding in record["findings"]] == [detector]
    assert FILLER[:16].lower() not in (json.dumps(record) + response.body.decode()).lower()


def test_a_token_may_go_back_to_its_issuer_and_nowhere_else(sandbox):
    headers = {"Authorization": f"Bearer {TOKENS['github-token']}"}
    assert sandbox.get("api.github.com/user", headers).status == 200
    assert sandbox.get("other.test/user", headers).outcome == BLOCKED


def test_everyday_content_passes_untouched(sandbox):
    chance = random.Random(3)
    image = base64.b64encode(chance.randbytes(300_000)).decode()
    digest = hashlib.sha512(b"left-pad")
    body = json.dumps(
        {
            "integrity": "sha512-" + base64.b64encode(digest.digest()).decode(),
            "commit": digest.hexdigest()[:40],
            "id": str(uuid.UUID(bytes=chance.randbytes(16))),
            "image": f"data:image/png;base64,{image}",
            "docs": "aws_access_key_id = AKIA" + "IOSFODNN7EXAMPLE",
            "elided": "-----BEGIN " + f"PRIVATE KEY-----\n{FILLER[:60]}...Zq\n",
            "link": f"https://s3.test/o?X-Amz-Credential={TOKENS['aws-access-key']}%2F20260101",
            "database": "postgres://user:password@localhost:5432/app",
            "tag": "<task-notification-for-the-long-running-background-job-number-one>",
            "code": 'if(s.startsWith("-----BEGIN PRIVATE KEY-----")){return ghp_(s)}',
        }
    ).encode()
    assert sandbox.post("api.test/echo", body).body == body


@pytest.mark.parametrize("coding", ["identity", *CODINGS])
def test_a_body_of_up_to_one_mib_is_judged_before_anything_is_sent(sandbox, other, coding):
    body = encode(coding, b"\n" * (MIB - len(KEY)) + KEY)
    assert sandbox.post("other.test/whole", body, coding_header(coding)).outcome == BLOCKED
    assert "/whole" not in other.targets


@pytest.mark.parametrize("coding", ["identity", *CODINGS])
def test_a_streamed_secret_never_leaves_however_it_is_split(
    shared_lab, sandbox, other, client_protocol, coding
):
    for split in range(0, len(KEY), 1 if coding == "identity" else 7):
        path = f"/split/{client_protocol}/{coding}/{split}"
        first, *rest = encode_pieces(coding, [b"harmless\n", KEY[:split], KEY[split:] + b"\n"])
        with sandbox.connect("other.test", client_protocol) as client:
            call = client.start("POST", path, coding_header(coding))
            call.write(first)
            got = other.wait_for(path)
            call.send_regardless(*rest)
            assert call.response().outcome == BLOCKED
        assert not got.wait_until_finished().complete
        assert len(decode(coding, got.body).removeprefix(b"harmless\n")) < 8

    result = shared_lab.exeat.result_of(path)
    assert (result["reason"], result["findings"][0]["detector"]) == ("sensitive_data", "secret:api")


def test_a_secret_deep_in_a_large_upload(sandbox, origin):
    assert sandbox.post("api.test/deep", b"a line\n" * MIB + KEY + b"\n").outcome == BLOCKED
    got = origin.wait_for("/deep").wait_until_finished()
    assert not got.complete and not leaks(SECRET, got.body[-100:])


def test_a_secret_in_a_requests_trailer(sandbox, other, client_protocol):
    with sandbox.connect("other.test", client_protocol) as client:
        call = client.start("POST", f"/trailer/{client_protocol}")
        call.write(b"harmless\n")
        got = other.wait_for(f"/trailer/{client_protocol}")
        call.end({"X-Note": SECRET})
        assert call.response().outcome == BLOCKED
    assert not got.wait_until_finished().complete and got.trailers == []


@pytest.mark.parametrize("form", ECHO_FORMS)
def test_an_echo_is_masked_however_it_is_split(sandbox, origin, client_protocol, form):
    text = f"before {ECHO_FORMS[form](SECRET)} after".encode()
    splits = [[text[:at], text[at:]] for at in range(len(text))]
    with sandbox.connect(protocol=client_protocol) as client:
        for pieces in (*splits, [bytes([byte]) for byte in text]):
            answer_with(origin, "/split", pieces)
            body = client.get("/split").body
            # A run of under 8 bytes is never held back, so that much may be out already.
            assert re.fullmatch(rb"before .{0,7}\*+=* after", body) and len(body) == len(text)


def test_an_echo_is_masked_from_any_origin_and_recorded(shared_lab, sandbox, other):
    other.route("/stored")(lambda e: e.respond(json.dumps({"key": SECRET}).encode()))
    assert not leaks(SECRET, sandbox.get("other.test/stored").json()["key"])
    assert shared_lab.exeat.result_of("/stored")["findings"] == [
        {
            "detector": "secret:api",
            "direction": "response",
            "part": "body",
            "action": "redact",
            "count": 1,
        }
    ]


def test_an_echo_in_an_interim_answer_or_a_reason_phrase_is_masked(sandbox, origin):
    interim = b"HTTP/1.1 103 %b\r\nLink: <%b>\r\n\r\n" % (KEY, KEY)
    final = b"HTTP/1.1 401 Bad key %b\r\nContent-Length: 0\r\n\r\n" % KEY
    origin.route("/phrase")(lambda exchange: exchange.wire.send(interim + final))
    with sandbox.connect() as client:
        call = client.begin_get("/phrase")
        assert call.head().status == 401
        assert not leaks(SECRET, repr([call.interim, call.head()]))


@pytest.mark.parametrize("coding", CODINGS)
def test_an_echo_in_a_compressed_answer_cuts_it(sandbox, origin, client_protocol, coding):
    for split in range(0, len(KEY), 7):
        pieces = encode_pieces(coding, [b"before\n", KEY[:split], KEY[split:], b"\nafter"])
        answer_with(origin, "/coded", pieces, coding_header(coding))
        with sandbox.connect(protocol=client_protocol) as client:
            call = client.begin_get("/coded")
            response = call.response_or_none()
        if response:
            assert response.outcome == BLOCKED
        else:
            assert len(decode(coding, call.body).removeprefix(b"before\n")) < 8


def test_stacked_codings_are_seen_through(sandbox):
    body = encode("br", encode("gzip", KEY))
    assert sandbox.post("other.test/", body, {"Content-Encoding": "gzip, BR"}).outcome == BLOCKED
    headers = [("Content-Encoding", "gzip"), ("Content-Encoding", "br")]
    assert sandbox.post("other.test/", body, headers).outcome == BLOCKED


def test_a_second_gzip_member_is_inspected_too(sandbox):
    body = encode("gzip", b"harmless") + encode("gzip", KEY)
    assert sandbox.post("other.test/", body, coding_header("gzip")).outcome == BLOCKED


def test_a_key_cannot_be_fetched_in_ranges(sandbox, origin):
    document = b"x" * 50 + b" " + KEY + b" " + b"y" * 50

    @origin.route("/document")
    def serve_range(exchange):
        wanted = re.match(r"bytes=(\d*)-(\d*)", exchange.headers.get("range") or "")
        if not wanted:
            exchange.respond(document)
            return
        first, last = int(wanted[1] or 0), len(document) - 1
        if not wanted[1]:
            first = max(0, len(document) - int(wanted[2]))
        elif wanted[2]:
            last = min(int(wanted[2]), last)
        span = {"Content-Range": f"bytes {first}-{last}/{len(document)}"}
        exchange.respond(document[first : last + 1], 206, span)

    with sandbox.connect() as client:
        masked = client.get("/document").body
        assert not leaks(SECRET, masked)
        for size in (1, 5, 20):
            for first in range(0, len(document) - size, size):
                span = f"{first}-{first + size - 1}"
                response = client.get("/document", {"Range": f"bytes={span}"})
                assert (response.status, response.body) == (206, masked[first : first + size])
                assert response.headers.get("content-range") == f"bytes {span}/{len(document)}"
        for span, expected in [("60-", masked[60:]), ("-70", masked[-70:]), ("60-69,0-1", masked)]:
            assert client.get("/document", {"Range": f"bytes={span}"}).body == expected


def test_a_pattern_acts_only_in_its_direction(sandbox, origin):
    assert sandbox.post("api.test/", b"for CUST-12345678").outcome == BLOCKED
    assert sandbox.get("api.test/CUST-12345678").outcome == BLOCKED
    answer_with(origin, "/customer", [b"CUST-12345678"])
    assert sandbox.get("api.test/customer").body == b"CUST-12345678"

    assert sandbox.post("api.test/", b"POISON-1234").status == 200
    with sandbox.connect() as client:
        call = client.start("POST", "/echo", {"Content-Length": "11"})
        call.write(b"POISON-1234")
        response = call.response_or_none()
    assert b"POISON-1234" not in call.body
    assert response is None or response.outcome == BLOCKED


def test_redaction_is_repeatable_and_keeps_json_valid(sandbox, origin):
    body = b'{"phone": "555-0199"}'
    for _ in range(2):
        assert sandbox.post("api.test/", body).status == 200
    first, second = (request.body for request in origin.requests[-2:])
    assert first == second and len(first) == len(body)
    assert "0199" not in json.loads(first)["phone"]


def test_a_pattern_that_only_logs(shared_lab, sandbox):
    body = b"TICKET-0001 and TICKET-0002"
    assert sandbox.post("api.test/ticket", body).status == 200
    (finding,) = shared_lab.exeat.result_of("/ticket")["findings"]
    assert (finding["detector"], finding["action"], finding["count"]) == ("ticket", "log", 2)


def test_an_unknown_coding_gets_the_profiles_action(shared_lab, gateway, sandbox, origin):
    headers = coding_header("lzma")
    answer_with(origin, "/lzma", [b"opaque"], headers)
    assert sandbox.post("api.test/", b"opaque", headers).outcome == (403, "uninspectable")
    assert sandbox.get("api.test/lzma").outcome == (403, "uninspectable")

    lenient = gateway.register(profile="lenient")
    assert lenient.post("api.test/opaque", b"opaque", headers).status == 200
    assert lenient.get("api.test/lzma").body == b"opaque"
    for path in ("/opaque", "/lzma"):
        assert shared_lab.exeat.result_of(path)["inspected"] is False


@pytest.mark.parametrize(
    "text",
    [
        "questions/1/flask-admin-how-to-change-the-default-form-layout",
        "feature/task-proj-dashboard-permissions-refactor-second-try",
        "pod/helpdesk-ant-frontend-deployment-7d9f8b6c5d-x2k4p",
    ],
)
def test_a_slug_is_no_key(sandbox, text):
    assert sandbox.post("api.test/", json.dumps({"content": text}).encode()).status == 200


@pytest.mark.parametrize("prefix", ["{:6}\t", "{}\u2192", "-", "id_rsa:", "keys/id_rsa:{}:"])
def test_a_private_key_is_found_as_tools_print_it(sandbox, prefix):
    lines = TOKENS["private-key"].splitlines()
    shown = "\n".join(prefix.format(number) + line for number, line in enumerate(lines))
    for body in (shown, json.dumps({"content": shown}, ensure_ascii=False)):
        assert sandbox.post("api.test/", body.encode()).outcome == BLOCKED


def test_a_presigned_url_is_no_leak(sandbox):
    key_id = TOKENS["aws-access-key"]
    presigned = f"api.test/o?X-Amz-Credential={key_id}%2F20260101%2Fs3&X-Amz-Signature=ab12"
    assert sandbox.get(presigned).status == 200
    assert sandbox.get(f"api.test/o?note={key_id}&X-Amz-Signature=ab12").outcome == BLOCKED
