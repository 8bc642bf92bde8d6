"""The event streams of the model APIs, with the members that the SDKs need."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple


class Api(NamedTuple):
    preset: str
    host: str
    path: str
    # The events before the first text.
    opening: bytes
    say: Callable[[str], bytes]
    closing: bytes


def _data(end: str = "\n\n", **members: Any) -> bytes:
    return f"data: {json.dumps(members)}{end}".encode()


def _typed(kind: str, key: str = "type", **members: Any) -> bytes:
    return f"event: {kind}\n".encode() + _data(**{key: kind}, **members)


_USAGE = {"input_tokens": 1, "output_tokens": 3}
_MESSAGE = {"id": "msg_1", "type": "message", "role": "assistant", "content": []}
_GOOGLE = "generativelanguage.googleapis.com"

ANTHROPIC = Api(
    "anthropic",
    "api.anthropic.com",
    "/v1/messages",
    _typed("message_start", message=_MESSAGE | {"usage": _USAGE})
    + _typed("content_block_start", index=0, content_block={"type": "text", "text": ""}),
    lambda text: _typed("content_block_delta", index=0, delta={"type": "text_delta", "text": text}),
    _typed("content_block_stop", index=0)
    + _typed("message_delta", delta={"stop_reason": "end_turn"}, usage=_USAGE)
    + _typed("message_stop"),
)
CHAT = Api(
    "openai",
    "api.openai.com",
    "/v1/chat/completions",
    b"",
    lambda text: _data(
        object="chat.completion.chunk", choices=[{"index": 0, "delta": {"content": text}}]
    ),
    b"data: [DONE]\n\n",
)
RESPONSES = Api(
    "openai",
    "api.openai.com",
    "/v1/responses",
    _typed("response.created", response={"id": "resp_1", "output": []}),
    lambda text: _typed("response.output_text.delta", output_index=0, content_index=0, delta=text),
    _typed("response.completed", response={"id": "resp_1", "output": []}),
)
GEMINI = Api(
    "gemini",
    _GOOGLE,
    "/v1beta/models/demo:streamGenerateContent",
    b"",
    lambda text: _data("\r\n\r\n", candidates=[{"content": {"parts": [{"text": text}]}}]),
    b"",
)
INTERACTIONS = Api(
    "gemini",
    _GOOGLE,
    "/v1beta/interactions",
    b"",
    lambda text: _typed("step.delta", "event_type", index=0, delta={"type": "text", "text": text}),
    _typed("step.stop", "event_type", index=0),
)
