"""The main job, from an empty home to a verified log."""

import json
from collections.abc import Sequence
from pathlib import Path

from harness.lab import SECRET, Lab


def do_main_job(lab: Lab, entrance: Sequence[str | Path] = ()) -> None:
    """Uses `lab.exeat.program`. curl runs behind `entrance`."""
    origin = lab.origin("api.test")
    origin.route("/echo")(lambda e: e.respond(f"key {e.headers.get('x-api-key')}".encode()))
    sandbox = lab.serve_with_key().register()

    def curl(url: str) -> str:
        header = f"x-api-key: {sandbox.env['API_KEY']}"
        return sandbox.run(*entrance, "curl", "-q", "-sS", "--header", header, url).stdout

    answer = curl("https://api.test/echo")
    assert [request.headers.get("x-api-key") for request in origin.requests] == [SECRET]
    assert answer.startswith("key ") and SECRET not in answer + str(sandbox.env)
    assert json.loads(curl("https://other.test/"))["error"]["type"] == "no_rule"

    lab.gateway.stop()
    decisions = [(each["host"], each["decision"]) for each in lab.exeat.records("request")]
    assert decisions == [("api.test", "allow"), ("other.test", "deny")]
    lab.exeat.run("audit", "verify")
