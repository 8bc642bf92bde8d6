"""Mixed traffic for a long time, after which the gateway holds no more than it did early on."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import pytest

from harness.churn import KINDS, Churn
from harness.lab import Lab

SECONDS = 60 * float(os.environ.get("EXEAT_SOAK_MINUTES", "20"))
CLIENTS = 4
PAUSE = 0.1
BETWEEN_UPSETS = 2
# Each upset ends a sandbox, of which both processes remember the latest 100,000.
KIB_FOR_EACH_ENDED = 3
SLACK = 1.05


@pytest.mark.timeout(SECONDS + 600)
def test_memory_and_descriptors_stay_flat():
    with Lab() as lab, ThreadPoolExecutor(CLIENTS) as pool:
        churn, over, samples = Churn(lab), threading.Event(), []
        clients = [
            pool.submit(churn.ask, seed, iter(lambda: over.wait(PAUSE), True))
            for seed in range(CLIENTS)
        ]
        end = time.monotonic() + SECONDS
        try:
            while time.monotonic() < end and not any(client.done() for client in clients):
                time.sleep(BETWEEN_UPSETS)
                churn.upset()
                samples.append([*lab.gateway.memory_kib(), *lab.gateway.descriptors()])
        finally:
            over.set()
        assert set().union(*(client.result() for client in clients)) == set(KINDS)
        allowed = churn.check_log()

    # The first of five stretches fills the caches.
    size = len(samples) // 5
    stretches = [
        [median(column) for column in zip(*samples[at : at + size], strict=True)]
        for at in range(0, 5 * size, size)
    ]
    print(f"\n{allowed} allowed requests, {len(samples)} upsets. Medians of each fifth:")
    print("KiB of the key holder and of the traffic process; descriptors of each")
    print(*stretches, sep="\n")
    early, late = stretches[1], stretches[-1]
    allowances = [3 * size * KIB_FOR_EACH_ENDED] * 2 + [CLIENTS] * 2
    for before, after, allowance in zip(early, late, allowances, strict=True):
        assert after <= before * SLACK + allowance
