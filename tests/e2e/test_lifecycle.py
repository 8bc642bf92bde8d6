"""Reloading, draining, and running short of descriptors."""

import signal
import socket
import time

from harness.handlers import Held
from harness.lab import rule_list
from harness.waiting import wait_until


def refuses_connections(address):
    try:
        socket.create_connection(address).close()
    except ConnectionError:
        return True
    return False


def test_a_reload_is_live_when_it_returns_even_on_open_connections(lab):
    lab.origin()
    sandbox = lab.serve().register()
    clients = [sandbox.connect(protocol=protocol) for protocol in ("h1", "h2", "h1", "h2")]
    for number in range(4):
        lab.reload(f"api.test/{number}")
        for client in clients:
            assert client.get(f"/{number}").status == 200
            assert client.get(f"/{number - 1}").status == 403
        revision = lab.exeat.record("config", action="loaded")["revision"]
        assert lab.exeat.record("request")["config"] == revision


def test_sighup_reloads(lab):
    lab.origin()
    gateway = lab.serve()
    sandbox = gateway.register()
    lab.configure("api.test")
    gateway.process.send_signal(signal.SIGHUP)
    wait_until(lambda: sandbox.get("api.test/").status == 200, "the new rule")


def test_a_failed_reload_keeps_the_running_config(lab):
    held = lab.origin().route("/held")(Held())
    gateway = lab.serve("api.test")
    sandbox = gateway.register()
    call = sandbox.connect().begin_get("/held")
    call.head()

    lab.exeat.config.write_text("version: 1\nprofils: {}\n")
    done = lab.exeat.run("reload", status=1)
    assert len(done.stderr.splitlines()) == 1 and "exeat.yaml:2" in done.stderr
    gateway.process.send_signal(signal.SIGHUP)
    gateway.wait_for_line("profils")
    wait_until(lambda: len(lab.exeat.records("config", action="rejected")) == 2, "both records")

    assert sandbox.get("api.test/").status == 200
    held.release()
    assert call.response().body == b"first\nlast\n"


def test_reload_without_a_gateway(lab):
    lab.serve().stop()
    assert "running" in lab.exeat.refusal("reload")


def test_a_reload_that_moves_an_origin_retires_its_pooled_connections(lab, origin_protocol):
    old = lab.origin(protocol=origin_protocol)
    client = lab.serve("api.test").register().connect()
    client.get("/old")
    new = lab.origin(protocol=origin_protocol)
    lab.reload("api.test")
    client.get("/new")
    assert (old.targets, new.targets) == (["/old"], ["/new"])


def test_a_reload_judges_a_request_whose_body_is_still_coming(lab):
    origin = lab.origin()
    client = lab.serve("api.test").register().connect()
    call = client.start("POST", "/", {"Content-Length": "2", "Expect": "100-continue"})
    assert call.stream.read_head().status == 100
    lab.reload()
    call.send_regardless(b"hi")
    assert call.response().status == 403
    assert origin.connections == 0


def test_a_sandbox_whose_profile_is_gone_may_do_nothing(lab):
    lab.origin()
    gateway = lab.serve("api.test", profiles={"brief": {"rules": rule_list(["api.test"])}})
    sandbox = gateway.register(profile="brief")
    assert sandbox.get("api.test/").status == 200
    lab.reload("api.test")
    assert sandbox.get("api.test/").status == 403
    gateway.restart()
    assert sandbox.get("api.test/").status == 403


def test_sigterm_lets_open_exchanges_finish(lab, client_protocol):
    held = lab.origin().route("/held")(Held())
    gateway = lab.serve("api.test")
    sandbox = gateway.register()
    idle = sandbox.connect(protocol=client_protocol)
    idle.get()
    call = sandbox.connect(protocol=client_protocol).begin_get("/held")
    call.read_until(b"first\n")

    gateway.process.terminate()
    idle.wait_until_closed()
    wait_until(lambda: refuses_connections(gateway.proxy), "the listener to close")
    assert gateway.running

    held.release()
    assert call.response().body == b"first\nlast\n"
    assert gateway.wait() == 0
    assert lab.exeat.result_of("/held")["end"] == "complete"
    last = lab.exeat.records()[-1]
    assert (last["type"], last["action"]) == ("gateway", "stopped")
    assert not (lab.exeat.home / "admin.sock").exists()


def test_the_drain_has_a_deadline(lab):
    held = lab.origin().route("/held")(Held())
    gateway = lab.serve("api.test", timeouts={"drain": "200ms"})
    call = gateway.register().connect().begin_get("/held")
    call.read_until(b"first\n")

    gateway.stop()
    assert call.response_or_none() is None
    assert lab.exeat.result_of("/held")["end"] == "cut"
    held.release()


def test_out_of_descriptors_the_gateway_says_so_rests_and_recovers(lab):
    lab.origin()
    gateway = lab.serve("api.test")
    sandbox = gateway.register()
    established = sandbox.connect()
    assert established.get().status == 200

    with gateway.with_descriptors(64):
        crowd = [sandbox.dial(gateway.proxy) for _ in range(100)]
        gateway.wait_for_line("descriptors|open files")
        # Nothing can be awaited here: the point is that nothing happens.
        before = gateway.cpu_seconds()
        time.sleep(1)
        assert gateway.cpu_seconds() - before < 0.25
        assert len(gateway.stderr.splitlines()) < 10
        assert established.get().status == 200

        for sock in crowd:
            sock.close()
        wait_until(lambda: sandbox.get("api.test/").status == 200, "the gateway to recover")
