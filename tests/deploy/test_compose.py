"""deploy/compose, as Compose reads it. Its commands run on networks laid out as it asks."""

import ipaddress
import json
import os
from pathlib import Path

import pytest
import yaml

from harness.lab import ORIGIN_CA, SECRET
from harness.program import Exeat
from rig import probes
from rig.networks import HOST
from tests.deploy import image
from tests.deploy.containers import Mount, Spec, capabilities
from tests.deploy.programs import DEPLOY, run

FOLDER = DEPLOY / "compose"


@pytest.fixture(scope="module")
def project():
    text = run("docker-compose", f"--file={FOLDER}/compose.yaml", "config", "--format=json")
    # Its output is a Compose file too, in which a dollar is doubled.
    return json.loads(text.replace("$$", "$"))


def test_the_agent_is_on_an_internal_network_alone(project):
    agent, gateway = project["services"]["agent"], project["services"]["gateway"]
    (name,) = agent["networks"]
    inside = project["networks"][name]
    assert inside["internal"] and inside["enable_ipv6"] is False
    assert inside["driver_opts"] == {"com.docker.network.bridge.inhibit_ipv4": "true"}
    assert all(ipaddress.ip_address(server).is_loopback for server in agent["dns"])
    assert "ports" not in agent and "ports" not in gateway
    assert Path(gateway["build"]["context"], gateway["build"]["dockerfile"]) == image.CONTAINERFILE


def test_exeat_accepts_the_config(tmp_path):
    assert Exeat(tmp_path).json("check", "--config", str(FOLDER / "exeat.yaml"))["warnings"] == []


def spec_of(service, link, folder, *, is_gateway):
    mounts = [Mount(folder / "image", "/usr/local", True)] * is_gateway
    for volume in service["volumes"]:
        source = folder / Path(volume["source"]).name
        if not source.exists():
            source.mkdir()
            if is_gateway and volume["target"] in image.OWNED:
                os.chown(source, image.USER, image.USER)
        mounts.append(Mount(source, volume["target"], volume.get("read_only", False)))
    for setting, value in service.get("sysctls", {}).items():
        link.run("tee", f"/proc/sys/{setting.replace('.', '/')}", stdin=value)
    user = image.USER if is_gateway else 0
    return Spec(
        network=link,
        user=user,
        groups=[user],
        capabilities=capabilities(service.get("cap_drop", []), service.get("cap_add", [])),
        read_only=service.get("read_only", False),
        mounts=mounts,
        env=image.ENVIRONMENT if is_gateway else service["environment"],
        entrypoint=service["command" if is_gateway else "entrypoint"],
    )


def test_the_agent_gets_out_only_through_the_gateway(project, network, world, start, tmp_path):
    services = project["services"]
    address = ipaddress.ip_address(services["gateway"]["networks"]["inside"]["ipv4_address"])
    between, inside = network.container(), network.namespace()
    between.write("/etc/resolv.conf", f"nameserver {HOST}\n")
    between.ip(
        f"link add inside type veth peer eth0 netns {inside.pid}",
        f"address add {address}/24 dev inside",
        "link set inside up",
    )
    # Docker gives it no such route. With one, only the gateway's sysctl is in the way.
    inside.ip(
        f"address add {address + 128}/24 dev eth0",
        "link set eth0 up",
        f"route add default via {address}",
    )
    between.run("tee", "/proc/sys/net/ipv4/ip_forward", stdin="1")
    routed = probes.packet("udp", inside, network.host, HOST, 443)
    assert routed.arrives()

    # The example's config, but that it trusts and may dial the test's origin.
    config = yaml.safe_load((FOLDER / "exeat.yaml").read_text())
    config["origins"] = {"ca_files": ["/usr/local/ca.crt"], "addresses": {"api.github.com": HOST}}
    (tmp_path / "exeat.yaml").write_text(json.dumps(config))
    image.lay_out(tmp_path / "image")
    (tmp_path / "image/ca.crt").write_text(ORIGIN_CA.certificate_pem)

    gateway = start(spec_of(services["gateway"], between, tmp_path, is_gateway=True))
    gateway.wait_for(*services["gateway"]["healthcheck"]["test"][1:])
    assert gateway.execute("exeat", "secret", "set", "github", stdin=SECRET).returncode == 0
    agent = spec_of(services["agent"], inside, tmp_path, is_gateway=False)

    assert agent.run("curl", "--silent", "https://api.github.com/user").stdout == "ok"
    for url in ("https://other.test/", "http://other.test/"):
        assert "no_rule" in agent.run("curl", url).stdout
    (request,) = world.origin.requests
    assert request.headers.get("authorization") == f"Bearer {SECRET}"
    assert routed.is_stopped()
    metrics = agent.run("curl", "--noproxy", "*", f"http://{address}:15090/metrics")
    assert "Failed to connect" in metrics.stdout
    network.host.run("curl", f"http://{between.address}:8080/", status=7)
    assert gateway.stop() == 0


def test_the_gateway_says_so_if_it_has_no_config(project, network, tmp_path):
    image.lay_out(tmp_path / "image")
    service = project["services"]["gateway"] | {"volumes": []}
    done = spec_of(service, network.namespace(), tmp_path, is_gateway=True).run()
    assert done.returncode == 1 and "mount a config there" in done.stdout
