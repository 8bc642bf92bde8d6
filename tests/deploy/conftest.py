"""Fixtures for the tests of the image, the Compose example and the chart: ./dev check deploy."""

import contextlib
import os
import sys
from types import SimpleNamespace

import pytest

from harness.dns import DnsServer
from harness.lab import ORIGIN_CA, SECRET, Lab
from harness.program import ROOT

sys.path.append(str(ROOT / "tests/clients"))
pytest.register_assert_rewrite("rig")

from rig.networks import HOST, Network  # noqa: E402
from tests.deploy import api_server  # noqa: E402
from tests.deploy.containers import Running  # noqa: E402
from tests.deploy.kubelet import Pod  # noqa: E402


def pytest_configure():
    if os.geteuid() != 0:
        raise pytest.UsageError("these tests make containers, and need root: ./dev check deploy")
    # The folders made here stand for those of an image, which every user can enter.
    os.umask(0o022)


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    with contextlib.ExitStack() as cleanup:
        api = api_server.ApiServer(tmp_path_factory.mktemp("api"), cleanup)
        api.add_namespace("agents", "restricted")
        yield api


@pytest.fixture
def network():
    with Network() as network:
        yield network


@pytest.fixture
def world(network):
    """What the examples' gateways dial: a resolver, and the one host that they have a key for."""
    with Lab() as lab, contextlib.closing(DnsServer((HOST, 53))) as resolver:
        resolver.names = {"api.github.com": [HOST], api_server.NAME: [HOST]}
        origin = lab.origin("api.github.com", address=(HOST, 443), pinned=False)
        yield SimpleNamespace(resolver=resolver, origin=origin)


@pytest.fixture
def start(world):
    with contextlib.ExitStack() as cleanup:
        yield lambda spec: cleanup.enter_context(contextlib.closing(Running(spec)))


@pytest.fixture
def install(api, network, tmp_path):
    """Installs an example, so changed that it trusts and may dial the test's origin."""

    def install(example, values, pod_security):
        namespace = tmp_path.name.replace("_", "-")
        api.add_namespace(namespace, pod_security)
        api.add("Secret", namespace, "github", stringData={"token": SECRET})
        api.add("Secret", namespace, "master", stringData={"key": os.urandom(32).hex()})
        api.add("ConfigMap", namespace, "roots", data={"ca.crt": ORIGIN_CA.certificate_pem})
        rule = {"allow": "GET api.github.com", "credential": "github", "private_addresses": True}
        changes = {
            "extraVolumes": [{"name": "roots", "configMap": {"name": "roots"}}],
            "extraVolumeMounts": [{"name": "roots", "mountPath": "/mnt/roots"}],
            "config": {
                "origins": {"ca_files": ["/mnt/roots/ca.crt"]},
                "profiles": {"coder": {"rules": [rule]}},
            },
        }
        link = network.container()
        link.write("/etc/resolv.conf", f"nameserver {HOST}\n")
        return Pod(api, api.install(namespace, example, changes | values), link, tmp_path), link

    return install
