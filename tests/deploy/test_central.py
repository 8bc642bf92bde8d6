"""A central gateway and the example agent, named by tokens that a real API server signs."""

import json

import yaml

from harness.lab import SECRET
from tests.deploy import api_server
from tests.deploy.chart import EXAMPLES
from tests.deploy.kubelet import Pod

NAMESPACE = "agents"


def test_a_pod_is_known_by_its_account(api, install, start, network, world, tmp_path):
    central = {
        "identity": {"jwksUrl": f"https://{api_server.NAME}:{api_server.PORT}/openid/v1/jwks"},
        "api": {"enabled": True},
    }
    values = {"central": central, "masterKey": {"name": "master", "key": "key"}}
    pod, link = install("central", values, "restricted")
    gateway = start(pod.spec("gateway"))
    container = pod.containers["gateway"]
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        get = container[probe]["httpGet"]
        gateway.wait_for("curl", "--fail", f"{link.address}:{ports[get['port']]}{get['path']}")
    assert not (pod.volume("exeat-home") / "home/master.key").exists()

    # As docs/deploy.md says.
    bundle = gateway.execute("cat", "/var/lib/exeat/home/ca-bundle.pem").stdout
    options = ("--profile", "coder", "--format", "docker", "--ca-path", "/mnt/exeat/ca-bundle.pem")
    lines = gateway.execute("exeat", "sandbox", "env", *options).stdout.splitlines()
    variables = dict(line.split("=", 1) for line in lines) | {"EXEAT_ADDRESS": link.address}
    api.add("ConfigMap", NAMESPACE, "exeat-ca", data={"ca-bundle.pem": bundle})
    api.add("ConfigMap", NAMESPACE, "exeat-env", data=variables)

    example = yaml.safe_load((EXAMPLES / "agent-pod.yaml").read_text())
    command = example["spec"]["containers"][0]["args"]

    def agent(account):
        api.add("ServiceAccount", NAMESPACE, account)
        spec = example["spec"] | {"serviceAccountName": account}
        created = api.add("Pod", NAMESPACE, f"{account}-pod", spec=spec)
        own = network.container()
        own.write("/etc/resolv.conf", f"nameserver {spec['dnsConfig']['nameservers'][0]}\n")
        return Pod(api, created, own, tmp_path).spec("agent")

    coder = agent("coder")
    assert coder.run(*command).stdout == "ok"
    assert "no_rule" in coder.run("curl", "https://other.test/").stdout
    assert "407" in agent("stranger").run(*command).stdout
    listener = f"https://{link.address}:{ports['api']}/metrics"
    assert "401" in coder.run("curl", "--noproxy", "*", "--insecure", "--include", listener).stdout

    assert [each.headers.get("authorization") for each in world.origin.requests] == [
        f"Bearer {SECRET}"
    ]
    (sandbox,) = json.loads(gateway.execute("exeat", "sandbox", "list", "--json").stdout)
    assert sandbox["labels"] == {"namespace": NAMESPACE, "pod": "coder-pod"}
    assert gateway.stop() == 0
