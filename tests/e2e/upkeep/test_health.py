"""Metrics, health and readiness. tests/interfaces gives the metrics to promtool."""

import httpx
import pytest

from harness.api import listeners
from harness.handlers import Held
from harness.made_up import TOKEN
from harness.waiting import wait_until


@pytest.fixture
def probe(lab):
    lab.origin().route("/held")(Held())
    address, listen = listeners(lab, "metrics")
    lab.serve("api.test", listen=listen)
    with httpx.Client(base_url=f"http://{address}", trust_env=False, verify=False) as client:
        yield client


def samples(probe):
    lines = (
        line.rpartition(" ") for line in probe.get("/metrics").text.splitlines() if line[0] != "#"
    )
    return {name.removeprefix("exeat_"): float(value) for name, _, value in lines}


def test_metrics_count_what_happened_and_no_sandbox_adds_a_series(lab, probe):
    before = samples(probe)
    sandbox = lab.gateway.register()
    for number in range(5):
        sandbox.get(f"host-{number}.test/{number}")
    sandbox.post("api.test/", b"12345")
    sandbox.post("api.test/", TOKEN)
    lab.exeat.record("result")
    sandbox.connect().begin_get("/held").read_until(b"first\n")

    after = samples(probe)
    assert after.keys() == before.keys()
    expected = {
        'requests_total{decision="allow",reason="rule"}': 2,
        'requests_total{decision="deny",reason="no_rule"}': 5,
        'findings_total{action="block"}': 1,
        'responses_total{class="2xx"}': 1,
        'request_duration_seconds_bucket{le="+Inf"}': 1,
        "sent_bytes_total": 5,
        "received_bytes_total": 2,
        "requests_in_flight": 1,
        "sandboxes": 1,
        "ready": 1,
    }
    assert {name: after[name] for name in expected} == expected
    assert probe.get("/v1/sandboxes").status_code == probe.get("/").status_code == 404

    lab.exeat.config.write_text("nonsense: 1")
    lab.exeat.run("reload", status=1)
    assert samples(probe)["config_last_reload_successful"] == 0
    sandbox.close()


def test_it_is_not_ready_while_the_log_cannot_be_written(lab, probe):
    sandbox = lab.gateway.register()
    assert probe.head("/readyz").status_code == 200
    with lab.gateway.log_full():
        assert sandbox.get("api.test/").status == 503
        answer = probe.get("/readyz")
        assert (answer.status_code, probe.get("/healthz").status_code) == (503, 200)
        assert "audit log" in answer.text and samples(probe)["audit_writable"] == 0
    wait_until(
        lambda: probe.get("/readyz").status_code == 200, "readiness, with no traffic to bring it"
    )


@pytest.mark.sqlite
def test_it_is_not_ready_without_its_vault_or_while_it_drains(lab, probe):
    vault = lab.exeat.home / "vault.db"
    moved = vault.rename(lab.folder / "moved")
    assert "vault" in probe.get("/readyz").text
    moved.rename(vault)

    sandbox = lab.gateway.register()
    sandbox.connect().begin_get("/held").read_until(b"first\n")
    lab.gateway.process.terminate()
    wait_until(lambda: "shutting down" in probe.get("/readyz").text, "the drain")
    assert probe.get("/healthz").status_code == 200
    sandbox.close()
    assert lab.gateway.wait() == 0
