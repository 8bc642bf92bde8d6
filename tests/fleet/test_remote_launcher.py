"""A launcher with no gateway and no vault, whose sandboxes go through HAProxy to the fleet."""

import contextlib
import hashlib
import json
import os
import signal
from types import SimpleNamespace

import pytest
from test_sharing import WITH_KEY

from harness import pki
from harness.api import Api
from harness.box import CURL, Box
from harness.lab import API_RULE, SECRET, address_text
from harness.launch import GUEST_PATIENCE, gateway_pid, is_running, stop_on_demand_gateway
from harness.program import Exeat
from harness.waiting import wait_until

LAUNCHERS = pki.authority("Launchers")


@pytest.fixture
def remote(lab, fleet):
    origin = lab.origin()
    lab.origin("plain.test", tls=False), lab.origin("other.test"), lab.tcp_server()
    (lab.folder / "launchers.pem").write_text(LAUNCHERS.certificate_pem)
    listener = {"client_ca": str(lab.folder / "launchers.pem"), "proxy_protocol": "127.0.0.1"}
    rules = (API_RULE, "http://plain.test", "tcp://db.test:5432")
    a, _ = fleet.serve(*rules, size=2, listener=listener, **WITH_KEY)
    proxy, api = fleet.balancer("send-proxy-v2")

    (lab.folder / "launcher").mkdir()
    exeat = Exeat(lab.folder / "launcher")
    exeat.home.mkdir(mode=0o700)
    identity = pki.leaf("host-7", LAUNCHERS)
    files = {
        "token": a.exeat.run("token", "create", "host-7", "--role", "launcher").stdout,
        "ca.pem": a.exeat.run("ca").stdout,
        "host.pem": identity.certificate_pem,
        "host.key": identity.key_pem,
    }
    for name, text in files.items():
        (exeat.home / name).write_text(text)
    central = {
        "api": f"https://exeat.test:{api[1]}",
        "proxy": f"https://exeat.test:{proxy[1]}",
        "token_file": "token",
        "certificate": "host.pem",
        "key": "host.key",
    }
    origins = {"ca_files": ["ca.pem"], "addresses": {"exeat.test": "127.0.0.1"}}
    exeat.config.write_text(json.dumps({"central": central, "origins": origins}))
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(stop_on_demand_gateway, exeat)

        def create(*options):
            box = Box(exeat, "--profile", "agent", "--isolation", "process", *options)
            cleanup.callback(box.close)
            return box

        yield SimpleNamespace(exeat=exeat, create=create, origin=origin, central=a)
    assert not exeat.sanitizer_reports()


@pytest.mark.parametrize("isolation", ["vm", "process"])
def test_a_run_goes_through_the_fleet_and_the_launcher_holds_no_secret(fleet, remote, isolation):
    script = f"""
        {CURL} -H "x-api-key: $API_KEY" https://api.test/ && echo
        {CURL} http://plain.test/ && echo
        {CURL} https://other.test/ | grep -o no_rule
        python3 -c 'import socket; s = socket.create_connection(("db.test", 5432))
s.sendall(b"ping"); s.shutdown(1); print(s.makefile().read())'
        exit 3"""
    command = ("run", "--profile", "agent", "--isolation", isolation, "--", "sh", "-c", script)
    done = remote.exeat.run(*command, status=3, timeout=GUEST_PATIENCE)
    assert done.stdout.split() == ["ok", "ok", "no_rule", "ping"]
    assert remote.origin.requests[0].headers.get("x-api-key") == SECRET

    [launched] = fleet.records("sandbox", action="launched")
    assert (launched["kind"], launched["actor"]) == ("remote", "token host-7")
    assert {record["sandbox"] for record in fleet.records("request")} == {launched["sandbox"]}
    assert fleet.records("command_result")[0]["exit_status"] == 3
    assert fleet.records("sandbox", action="exited")
    assert remote.central.exeat.json("sandbox", "list") == []
    kept = remote.exeat.files()
    assert not {"vault.db", "master.key", "audit"} & {p.name for p in remote.exeat.home.iterdir()}
    assert not any(SECRET.encode() in content for content in kept.values())
    assert "central gateway" in remote.exeat.run("log", status=1).stderr
    assert "may not" in remote.exeat.run("secret", "list", status=1).stderr


def test_large_bodies_arrive_whole_and_a_cut_one_does_not_look_so(remote):
    body = os.urandom(8 << 20)
    remote.origin.route("/echo")(lambda exchange: exchange.respond(exchange.read_all()))
    remote.origin.route("/large")(lambda exchange: exchange.respond(body))

    @remote.origin.route("/cut")
    def _(exchange):
        exchange.start()
        exchange.write(b"half\n")
        exchange.wire.close()

    box = remote.create()
    echoed = f"{CURL} https://api.test/large | {CURL} --data-binary @- https://api.test/echo"
    assert box.sh(f"{echoed} | sha256sum").split()[0] == hashlib.sha256(body).hexdigest()
    for protocol in ("--http1.1", "--http2"):
        assert "broken" in box.sh(f"{CURL} {protocol} https://api.test/cut || echo broken")


def test_a_workspace_marks_it_everywhere_and_a_revocation_cuts_it_off(lab, fleet, remote):
    project = lab.folder / "project"
    project.mkdir()
    (project / "notes").write_text("before\n")
    box = remote.create("--workspace", str(project), "--allow", "other.test")
    for member in fleet.members:
        assert member.exeat.json("sandbox", "list")[0]["marks"] == ["private"]
    assert box.sh(f"{CURL} https://other.test/ >notes") == ""
    remote.central.exeat.run("sandbox", "revoke", box.id)
    assert "revoked" in box.sh(f"{CURL} https://api.test/")
    box.do("rm")
    assert (project / "notes").read_text() == "ok"


def test_a_sandbox_outlasts_the_outpost_and_each_gateway(fleet, remote):
    box = remote.create()
    pid = gateway_pid(remote.exeat)
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not is_running(pid), "the outpost to end")
    for member in fleet.members:
        member.gateway.restart()
        wait_until(lambda: box.sh(f"{CURL} https://api.test/", status=None) == "ok", "its network")
    os.kill(box.supervisor, signal.SIGKILL)
    [exited] = wait_until(lambda: fleet.records("sandbox", action="exited"), "its end")
    assert exited["reason"] == "abandoned"


def test_a_sandbox_that_ends_while_the_database_is_away_is_recorded_once(fleet, remote):
    box = remote.create()
    fleet.postgres.stop()
    try:
        os.kill(box.supervisor, signal.SIGKILL)
        wait_until(lambda: fleet.records("sandbox", action="exited"), "its end")
    finally:
        fleet.postgres.start()
    wait_until(lambda: fleet.sql("SELECT count(*) FROM sandboxes") == "0", "its row to go")
    assert len(fleet.records("sandbox", action="exited")) == 1


def test_a_launchers_token_speaks_for_no_other_kind_of_sandbox(remote):
    central = remote.central
    api = Api(
        central.exeat, address_text(central.api), (remote.exeat.home / "token").read_text().strip()
    )
    sandbox = central.gateway.register()
    for action in ("commands", "command-results", "events", "screen", "cut-off", "end"):
        assert api.refusal("POST", f"/v1/sandboxes/{sandbox.id}/{action}", {}) == (403, "sandbox")
    assert api("GET", "/v1/launching")["private_paths"] == []


def test_what_is_wrong_is_named(remote):
    exeat = remote.exeat
    (exeat.home / "token").write_text("exeat_api_made_up\n")
    assert "token is missing, unknown or expired" in exeat.run("sandbox", "list", status=1).stderr
    stop_on_demand_gateway(exeat)
    (exeat.home / "ca.pem").write_text(LAUNCHERS.certificate_pem)
    assert "check `central`" in exeat.run("sandbox", "list", status=1).stderr
    exeat.config.write_text(json.dumps(json.loads(exeat.config.read_text()) | {"profiles": {}}))
    assert "would do nothing" in exeat.run("check", status=1).stderr
