"""A model's deltas are judged reassembled, and a stream that is cut says why."""

import json

import pytest

from harness.codings import CODINGS, coding_header, decode, encode_pieces
from harness.lab import SECRET
from harness.model_events import ANTHROPIC, CHAT, GEMINI, INTERACTIONS, RESPONSES
from harness.program import findings

SSE = {"Content-Type": "text/event-stream; charset=utf-8"}
START, REST = SECRET[:20], SECRET[20:]


class Model:
    """An origin whose answers the test writes itself."""

    def __init__(self, lab, client_protocol="h1", origin_protocol="h1", **settings):
        self.origin = lab.origin(protocol=origin_protocol)
        self.origin.handler = lambda exchange: None
        self.sandbox = lab.serve_with_key(**settings).register()
        self.protocol = client_protocol

    def ask(self, target="/any", headers=SSE):
        self.call = self.sandbox.connect(protocol=self.protocol).begin_get(target)
        self.exchange = self.origin.wait_for(target)
        self.exchange.start(200, headers)
        self.call.head()
        return self

    def passes(self, *events):
        """Each reaches the client before the next is written."""
        for event in events:
            self.exchange.write(event)
            self.call.read_until(event)
        return self

    def last_bytes(self, event=b""):
        """What the client gets from now on, before the stream breaks."""
        known = len(self.call.body)
        if event:
            self.exchange.write(event)
        assert self.call.response_or_none() is None
        return bytes(self.call.body[known:])


def message_in(event):
    assert event.endswith((b"\n\n", b"\r\n\r\n"))
    (data,) = (line[6:] for line in event.splitlines() if line.startswith(b"data: "))
    return json.loads(data)["error"]["message"]


def test_a_split_secret_cuts_the_stream_with_an_error(lab, client_protocol, origin_protocol):
    model = Model(lab, client_protocol, origin_protocol)
    for number, api in enumerate((ANTHROPIC, CHAT, RESPONSES, GEMINI, INTERACTIONS)):
        model.ask(f"/{number}").passes(api.opening + api.say("It is "), api.say(START))
        message = message_in(model.last_bytes(api.say(REST)))

        result = lab.exeat.result_of(f"/{number}")
        assert message == f"exeat: sensitive_data: GET api.test/{number} {result['message']}"
        assert (result["end"], findings(result)) == ("cut", [("secret:api", "block", 1)])


def test_a_whole_secret_and_a_split_pattern_are_masked(lab):
    patterns = [
        {"name": "id", "pattern": r"CUST-\d+", "direction": "response", "action": "redact"},
        {"name": "plan", "pattern": "the plan", "direction": "response", "action": "log"},
    ]
    model = Model(lab, profile={"inspect": patterns}).ask()
    model.passes(CHAT.say("the pl"), CHAT.say("an of CUST"))
    model.exchange.write(CHAT.say("-12") + CHAT.say(f"34 is {SECRET}") + CHAT.closing)
    model.exchange.end()

    masked = CHAT.say("***") + CHAT.say("** is " + "*" * len(SECRET)) + CHAT.closing
    assert model.call.response().body.endswith(masked)
    assert findings(lab.exeat.result_of("/any")) == [
        ("plan", "log", 1),
        ("id", "redact", 1),
        ("secret:api", "redact", 1),
    ]


def test_a_compressed_stream_is_cut_too(lab):
    model = Model(lab)
    for coding in CODINGS:
        first, second, _ = encode_pieces(coding, [ANTHROPIC.say(START), ANTHROPIC.say(REST)])
        model.ask(f"/{coding}", SSE | coding_header(coding)).passes(first)
        rest = decode(coding, first + model.last_bytes(second)).removeprefix(ANTHROPIC.say(START))

        assert lab.exeat.result_of(f"/{coding}")["reason"] == "sensitive_data"
        assert not rest if coding in ("br", "zstd") else "secret:api" in message_in(rest)


def test_the_array_of_gemini_ends_with_an_error(lab):
    first, second = (GEMINI.say(text).removeprefix(b"data: ").strip() for text in (START, REST))
    model = Model(lab).ask(f"{GEMINI.path}?prettyPrint=false", {"Content-Type": "application/json"})
    model.passes(b"[" + first).last_bytes(b",\r\n" + second)

    _, last = json.loads(model.call.body + b"]")
    assert last["error"]["status"] == "PERMISSION_DENIED"


@pytest.mark.parametrize("ended", ["rule", "sandbox"])
def test_a_revocation_is_told_after_the_last_whole_event(lab, client_protocol, ended):
    model = Model(lab, client_protocol).ask()
    model.exchange.write(CHAT.say("Hello") + CHAT.say("and goodbye")[:-10])
    model.call.read_until(CHAT.say("Hello"))
    if ended == "rule":
        lab.reload("other.test")
    else:
        lab.exeat.run("sandbox", "revoke", model.sandbox.id)

    assert message_in(model.last_bytes()).startswith("exeat: revoked: GET api.test/any was stopped")
    assert lab.exeat.result_of("/any")["end"] == "cut"


def test_a_silent_model_is_reported_even_before_its_first_event(lab):
    model = Model(lab, timeouts={"silence": "1s"}).ask(RESPONSES.path)
    assert message_in(model.last_bytes()).startswith("exeat: origin_timeout: ")


def test_an_error_never_fills_a_declared_length(lab, client_protocol):
    model = Model(lab, client_protocol)

    def last_bytes(target, room):
        length = len(CHAT.say(START)) + room
        model.ask(target, SSE | {"Content-Length": str(length)}).passes(CHAT.say(START))
        return model.last_bytes(CHAT.say(REST))

    error = last_bytes("/roomy", 1000)
    assert "secret:api" in message_in(error)
    assert last_bytes("/exact", len(error)) == b""


def test_no_error_is_added_for_a_broken_origin_or_to_another_stream(lab, client_protocol):
    model = Model(lab, client_protocol).ask("/model").passes(CHAT.say("Hello"))
    model.exchange.stream.abort()
    assert model.last_bytes() == b""

    model.ask("/other").passes(b'data: {"progress": 1}\n\n', b"data: half of ", b"an event\n\n")
    lab.reload("other.test")
    assert model.last_bytes() == b""


def test_an_event_that_cannot_be_read_is_refused(lab):
    model = Model(lab).ask().passes(CHAT.say("Hello"))
    assert "is not JSON" in message_in(model.last_bytes(b"data: {choices}\n\n"))
    result = lab.exeat.result_of("/any")
    assert (result["reason"], result["inspected"]) == ("uninspectable", False)
