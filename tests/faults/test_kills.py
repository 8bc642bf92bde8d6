"""The gateway is killed at random moments under load, while it seals, compresses and ships."""

import contextlib
import itertools
import json
import os
import random
import threading
import time

import pytest

from harness.receivers import OtlpReceiver, without_repeats
from harness.waiting import wait_until

ROUNDS = 201


@pytest.mark.timeout(1200)
def test_every_request_that_the_origin_saw_is_in_a_log_that_verifies(lab):
    origin, receiver, exeat = lab.origin(), OtlpReceiver(lab), lab.exeat
    settings = {
        "segment_size": "32KiB",
        "compress_after": "0s",
        "sinks": {"siem": {"type": "otlp", "url": "https://otel.test"}},
    }
    gateway = lab.serve("api.test", audit=settings)
    sandbox = gateway.register()
    numbers, chance = itertools.count(), random.Random(os.environ.get("EXEAT_TEST_SEED", "1"))

    def load(protocol):
        # It ends with its connection, in whichever way.
        with contextlib.suppress(Exception), sandbox.connect(protocol=protocol) as client:
            while client.get(f"/{next(numbers)}").status == 200:
                pass

    for round_number in range(ROUNDS):
        before = len(origin.requests)
        clients = [threading.Thread(target=load, args=(p,)) for p in ("h1", "h2") * 3]
        for client in clients:
            client.start()
        wait_until(lambda n=before: len(origin.requests) > n + 10, "traffic")
        # Some live until the first sync and upkeep, and die around then.
        time.sleep(chance.uniform(0.4, 0.9) if round_number % 4 == 0 else chance.uniform(0, 0.05))
        gateway.kill()
        for client in clients:
            client.join()
        if round_number % 10 == 0:
            exeat.run("audit", "verify")
        lab.configure("api.test", audit=settings | {"sync": chance.choice(["periodic", "always"])})
        gateway.start()
    wait_until(lambda: exeat.json("audit", "status")["sinks"][0]["behind"] == 0, "the sink")
    gateway.stop()

    lines = exeat.audit_lines()
    records = list(map(json.loads, lines))
    allowed = {r["id"]: r["path"] for r in records if r.get("decision") == "allow"}
    assert set(origin.targets) <= set(allowed.values())
    verdict = exeat.json("audit", "verify")
    assert verdict["closed"] and verdict["restart_count"] == ROUNDS
    ended = {record["id"] for record in records if record["type"] == "result"}
    assert 0 < verdict["unfinished_request_count"] == len(allowed.keys() - ended)
    assert without_repeats(receiver.bodies()) == lines
    print(f"{len(origin.targets)} requests in {verdict['segments']} segments")
