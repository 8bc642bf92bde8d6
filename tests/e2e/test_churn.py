"""Everything at once. Under the sanitizers, this is where a lifetime mistake or a race shows."""

from concurrent.futures import ThreadPoolExecutor

from harness.churn import KINDS, Churn

CLIENTS = 6
REQUESTS_EACH = 120


def test_traffic_stays_right_through_reloads_rotations_revocations_and_dropped_connections(lab):
    churn = Churn(lab)
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(churn.ask, seed, range(REQUESTS_EACH)) for seed in range(CLIENTS)]
        while not all(client.done() for client in clients):
            churn.upset()
    assert set().union(*(client.result() for client in clients)) == set(KINDS)
    churn.check_log()
