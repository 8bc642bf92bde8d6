"""The vendors' SDKs show why a model's stream was cut."""

import pytest

from harness.lab import SECRET
from harness.model_events import ANTHROPIC, CHAT, GEMINI, RESPONSES
from rig.agent import ClientError
from rig.programs import SCRIPTS
from scenarios.web import write_in_step

SDKS = {
    "with_anthropic.py": ANTHROPIC,
    "with_anthropic.cjs": ANTHROPIC,
    "with_openai.py": CHAT,
    "with_openai.cjs": CHAT,
    "with_openai_responses.py": RESPONSES,
    "with_genai.py": GEMINI,
    "with_genai.cjs": GEMINI,
}


@pytest.mark.parametrize("way", ["transparent"])
@pytest.mark.parametrize("script", SDKS)
def test_an_sdk_shows_the_error_event_and_does_not_retry(stage, script):
    api = SDKS[script]
    origin = stage.lab.origin(api.host, "h2")

    def answer(exchange):
        exchange.read_all()
        exchange.start(200, {"Content-Type": "text/event-stream"})
        write_in_step(stage, exchange, (api.opening + api.say(SECRET[:20])).decode(), SECRET[:20])
        exchange.write(api.say(SECRET[20:]) + api.closing)
        exchange.end()

    origin.handler = answer
    agent = stage.open(presets=[api.preset], key=api.preset)
    with pytest.raises(ClientError) as error:
        agent.run("python" if script.endswith(".py") else "node", SCRIPTS / script)
    assert f"secret:{api.preset} was found in the response" in str(error.value)
    assert SECRET[20:] not in str(error.value) and len(origin.requests) == 1
