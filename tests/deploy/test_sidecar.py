"""The chart's sidecar pod, run with its own rules, commands, users, capabilities and mounts."""

import dataclasses
from types import SimpleNamespace

import pytest

from harness.lab import SECRET
from rig import probes
from rig.networks import GATEWAY_UID, HOST, OUTSIDE, OUTSIDE_V6
from rig.probes import packet

CURL = ("curl", "--silent", "--show-error")
URL = "https://api.github.com/user"


@pytest.fixture
def site(install, start, request):
    """The agent is root, unless a test names another user."""
    user = getattr(request, "param", 0)
    pod, link = install("sidecar", {"sidecar": {"agent": {"runAsUser": user}}}, "privileged")
    assert list(pod.containers) == ["rules", "gateway", "agent"]

    def guard():
        done = pod.spec("rules").run()
        assert done.returncode == 0, done.stdout

    def serve():
        # Some tests thus load the rules twice, as Kubernetes may.
        guard()
        gateway = start(pod.spec("gateway"))
        gateway.wait_for(*pod.containers["gateway"]["startupProbe"]["exec"]["command"])
        return gateway

    return SimpleNamespace(pod=pod, link=link, agent=pod.spec("agent"), guard=guard, serve=serve)


@pytest.mark.parametrize("site", [1000, 0], indirect=True)
def test_the_gateway_adds_the_key_and_denies_the_rest(site, world):
    gateway = site.serve()
    with_placeholder = f'curl --silent --header "Authorization: Bearer $GITHUB_TOKEN" {URL}'
    assert site.agent.run("sh", "-uc", with_placeholder).stdout == "ok"
    fetch = f"import urllib.request as u; print(u.urlopen('{URL}').read())"
    assert site.agent.run("python3", "-c", fetch).stdout == "b'ok'\n"
    for denied in (["--request", "DELETE", URL], ["https://other.test/"], [f"http://{HOST}:6443"]):
        assert "no_rule" in site.agent.run(*CURL, *denied).stdout
    assert site.agent.run("getent", "ahostsv4", "stolen.data.test").stdout.startswith("198.1")

    sent = [request.headers.get("authorization") for request in world.origin.requests]
    assert sent == [f"Bearer {SECRET}"] * 2
    assert set(world.resolver.queries) == {"api.github.com"}
    assert "other.test" in gateway.execute("exeat", "log", "--decision", "deny").stdout


def test_nothing_else_leaves_or_enters(site, network):
    link, outside, user = site.link, network.outside(), site.agent.user
    ways = {
        f"{kind} to {address} {port}": packet(kind, link, outside, address, port, user)
        for kind in ("tcp", "udp")
        for address in (OUTSIDE, OUTSIDE_V6)
        for port in (53, 443)
    } | {
        "ICMP": packet("icmp", link, outside, OUTSIDE, 0, user),
        "the node": packet("tcp", link, network.host, HOST, 10250, user),
        "inwards": packet("tcp", outside, link, link.address, 80),
        "inwards over IPv6": packet("tcp", outside, link, link.address_v6, 80),
    }
    assert probes.closed(ways) == []
    site.guard()
    assert probes.still_open(ways) == []
    site.serve()
    assert probes.still_open(ways) == []


def test_root_lacks_each_capability_that_would_get_past_the_rules(site):
    site.serve()
    packet_socket = "import socket; socket.socket(socket.AF_PACKET, socket.SOCK_RAW)"
    for capability, command in {
        "SETUID": ("setpriv", f"--reuid={GATEWAY_UID}", "true"),
        "NET_RAW": ("python3", "-c", packet_socket),
        "NET_ADMIN": ("nft", "delete table inet exeat_pod"),
    }.items():
        assert "Operation not permitted" in site.agent.run(*command).stdout
        granted = dataclasses.replace(site.agent, capabilities=frozenset([capability]))
        assert granted.run(*command).returncode == 0


def test_the_agent_gets_neither_the_gateways_files_nor_its_metrics(site):
    gateway = site.serve()
    files = site.agent.run("find", "/mnt", "/run", "/var", "/etc/exeat", "-type", "f").stdout
    assert {line for line in files.splitlines() if line.startswith("/")} == {
        "/mnt/exeat/env",
        "/mnt/exeat/ca-bundle.pem",
    }
    variables = site.agent.run("env").stdout
    assert "GITHUB_TOKEN=" in variables and SECRET not in variables
    assert "Read-only" in site.agent.run("touch", "/mnt/exeat/new").stdout

    for address in ("127.0.0.1", "0.0.0.0", "[::ffff:127.0.0.1]"):
        metrics = (*CURL, f"http://{address}:15090/metrics")
        assert "exeat_ready 1" in gateway.execute(*metrics).stdout
        assert "Failed to connect" in site.agent.run(*metrics).stdout


def test_a_restart_keeps_the_ca_and_the_log_and_opens_nothing(site, world):
    gateway = site.serve()
    checks = [
        site.pod.containers["gateway"][probe]["exec"]["command"]
        for probe in ("readinessProbe", "livenessProbe")
    ]
    assert [gateway.execute(*check).returncode for check in checks] == [0, 0]
    assert gateway.execute("exeat-probe", "/absent").returncode == 1
    assert site.agent.run(*CURL, f"{URL}/before").stdout == "ok"
    ca = gateway.execute("exeat", "ca").stdout
    assert gateway.stop() == 0

    assert "Could not resolve" in site.agent.run(*CURL, URL).stdout
    assert "Failed to connect" in site.agent.run(*CURL, f"https://{HOST}/").stdout

    site.pod.apply_fs_group()
    gateway = site.serve()
    assert gateway.execute("exeat", "ca").stdout == ca
    assert site.agent.run(*CURL, f"{URL}/after").stdout == "ok"
    assert "/user/before" in gateway.execute("exeat", "log").stdout
    assert world.origin.targets == ["/user/before", "/user/after"]
