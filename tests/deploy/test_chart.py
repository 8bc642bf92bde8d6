"""What the chart renders, as Helm, a real API server and `exeat check` judge it."""

import functools
import json
import re

import pytest
import yaml

from harness import pki
from harness.program import Exeat
from tests.deploy.api_server import RefusedError
from tests.deploy.chart import CHART, helm, only, pod_of, render
from tests.deploy.programs import ToolError, run

KEY = {"name": "mine", "key": "value"}
PEER = {"namespaceSelector": {"matchLabels": {"team": "platform"}}}
AGENTS = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "agents"}}}
PLACEMENT = {
    "imagePullSecrets": [{"name": "registry"}],
    "nodeSelector": {"pool": "egress"},
    "tolerations": [{"key": "egress", "operator": "Exists"}],
    "podAnnotations": {"team": "platform"},
    "extraVolumes": [{"name": "more", "emptyDir": {}}],
}
VARIANTS = {
    "sidecar": ("sidecar", {}),
    "sidecar-options": (
        "sidecar",
        PLACEMENT
        | {
            "replicas": 4,
            "masterKey": KEY,
            "persistence": {"enabled": False},
            "shutdown": {"drainSeconds": 600},
            "sidecar": {
                "agent": {
                    "runAsUser": 1000000,
                    "env": [{"name": "TASK", "value": "tidy"}],
                    "volumeMounts": [{"name": "more", "mountPath": "/more"}],
                }
            },
        },
    ),
    "central": ("central", {}),
    "central-bare": (
        "",
        {"central": {"agents": {"agents": {}}, "bindAddress": "[::]", "api": {"enabled": True}}},
    ),
    "central-options": (
        "central",
        PLACEMENT
        | {
            "persistence": {"storageClass": "fast", "size": "5Gi"},
            "config": {"timeouts": {"idle": "1m"}, "origins": {"resolvers": ["192.0.2.53"]}},
            "central": {
                "api": {"enabled": True, "tlsSecret": "api", "from": [PEER]},
                "metrics": {"from": [PEER]},
                "proxy": {"from": [{"ipBlock": {"cidr": "192.0.2.0/24"}}]},
                "service": {"type": "LoadBalancer", "clusterIP": "198.51.100.80"},
            },
        },
    ),
    "fleet": ("central fleet", {}),
    "fleet-tls": (
        "central fleet",
        {"shutdown": {"noticeSeconds": 60}, "central": {"proxy": {"tls": True}}},
    ),
    "fleet-balanced": (
        "central fleet",
        {
            "central": {
                "proxy": {"tlsSecret": "proxy", "clientCa": KEY, "proxyProtocol": ["192.0.2.0/24"]}
            }
        },
    ),
}
each_variant = pytest.mark.parametrize("variant", VARIANTS)


@functools.cache
def rendered(variant):
    return render(*VARIANTS[variant])


def config_text(variant):
    return only(rendered(variant), "ConfigMap")["data"]["exeat.yaml"]


def pod(variant):
    return pod_of(only(rendered(variant), "StatefulSet"))


@pytest.fixture(scope="module")
def cluster(api):
    for namespace, level in (("exeat", "privileged"), ("strict", "restricted")):
        api.add_namespace(namespace, level)
        api.add("ServiceAccount", namespace, "exeat")
    return api


@each_variant
def test_helm_lint_passes(variant):
    examples, values = VARIANTS[variant]
    assert " 0 chart(s) failed" in helm("lint", "--strict", examples=examples, values=values)


@each_variant
def test_the_api_server_accepts_every_object(cluster, variant):
    first = pod(variant)
    if variant.startswith(("central", "fleet")):
        first["metadata"]["namespace"] = "strict"
    for each in (*rendered(variant), first):
        # One account is there already, for the pod.
        name = {"name": "other"} if each["kind"] == "ServiceAccount" else {}
        stored = cluster.create(each | {"metadata": each["metadata"] | name}, dry_run=True)
        assert stored["metadata"]["uid"]


def test_the_api_server_refuses_a_wrong_field_and_a_sidecar_among_restricted_pods(cluster):
    sidecar = pod("sidecar")
    with pytest.raises(RefusedError, match="unknown field"):
        cluster.create(sidecar | {"spec": sidecar["spec"] | {"hostNetwrok": True}}, dry_run=True)
    sidecar["metadata"]["namespace"] = "strict"
    with pytest.raises(RefusedError, match="NET_ADMIN"):
        cluster.create(sidecar, dry_run=True)


def test_the_longest_release_name_fits(cluster):
    for each in render("central fleet", {"central": {"api": {"enabled": True}}}, "a" * 53):
        assert cluster.create(each, dry_run=True)["metadata"]["name"].startswith("aaa")


@each_variant
def test_exeat_accepts_the_config(variant, tmp_path):
    """With a file at each path that the pod mounts, and at no other."""
    identity = pki.authority("Mounted")
    volumes = {volume["name"]: volume for volume in pod(variant)["spec"]["volumes"]}
    mounted = set()
    for source in volumes.get("exeat-secrets", {}).get("projected", {}).get("sources", []):
        (settings,) = source.values()
        mounted |= {item["path"] for item in settings.get("items", [settings])}
    text = config_text(variant)
    assert set(re.findall(r"/run/secrets/exeat/([\w./-]+)", text)) == mounted

    for name in mounted:
        (file := tmp_path / name).parent.mkdir(exist_ok=True)
        contents = {".crt": identity.certificate_pem, ".key": identity.key_pem}
        file.write_text(contents.get(file.suffix, "made-up"))
        file.chmod(volumes["exeat-secrets"]["projected"]["defaultMode"])
    (config := tmp_path / "exeat.yaml").write_text(
        text.replace("/run/secrets/exeat", str(tmp_path))
    )
    done = Exeat(tmp_path).run("check", "--json", "--config", config, status=None)
    assert json.loads(done.stdout).get("warnings") == [], done.stdout


@each_variant
def test_the_grace_covers_notice_and_drain(variant):
    timeouts = yaml.safe_load(config_text(variant))["timeouts"]
    needed = sum(int(timeouts.get(key, "0s").removesuffix("s")) for key in ("notice", "drain"))
    assert pod(variant)["spec"]["terminationGracePeriodSeconds"] > needed


@each_variant
def test_every_container_is_confined(variant):
    spec = pod(variant)["spec"]
    assert spec["automountServiceAccountToken"] is False
    assert not any(map(spec.get, ("shareProcessNamespace", "hostNetwork", "hostPID", "hostIPC")))
    assert spec["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
    for container in spec.get("initContainers", []) + spec["containers"]:
        context = container["securityContext"]
        added = {"add": ["NET_ADMIN"]} if container["name"] == "rules" else {}
        assert context["capabilities"] == {"drop": ["ALL"]} | added
        assert context["allowPrivilegeEscalation"] is False and context["readOnlyRootFilesystem"]
        assert (context["runAsUser"] == 15001) == (container["name"] == "gateway")


@pytest.mark.parametrize("variant", ["central", "central-options", "fleet"])
def test_agents_may_reach_the_proxy_port_and_nothing_else(variant):
    gateway = pod(variant)
    labels = only(rendered(variant), "StatefulSet")["spec"]["selector"]["matchLabels"]
    (proxy,) = (p for p in gateway["spec"]["containers"][0]["ports"] if p["name"] == "proxy")
    # One peer with both selectors. As two peers, either would be enough.
    peer = {
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "exeat"}},
        "podSelector": {"matchLabels": labels},
    }
    assert only(rendered(variant), "NetworkPolicy", namespace="agents")["spec"] == {
        "podSelector": {},
        "policyTypes": ["Ingress", "Egress"],
        "egress": [{"to": [peer], "ports": [{"protocol": "TCP", "port": proxy["containerPort"]}]}],
    }


@pytest.mark.parametrize(
    ("variant", "admitted"),
    [
        ("sidecar", {}),
        ("central", {8080: [AGENTS]}),
        ("central-bare", {8080: [AGENTS]}),
        (
            "central-options",
            {8080: [AGENTS, {"ipBlock": {"cidr": "192.0.2.0/24"}}], 8444: [PEER], 15090: [PEER]},
        ),
    ],
)
def test_a_listener_admits_only_those_who_are_named(variant, admitted):
    policy = only(rendered(variant), "NetworkPolicy", namespace="exeat")["spec"]
    assert "Ingress" in policy["policyTypes"]
    assert (
        policy["podSelector"]["matchLabels"].items() <= pod(variant)["metadata"]["labels"].items()
    )
    rules = policy.get("ingress", [])
    assert {port["port"]: rule["from"] for rule in rules for port in rule["ports"]} == admitted


def test_only_a_fleet_has_a_disruption_budget():
    budget = only(rendered("fleet"), "PodDisruptionBudget")["spec"]
    assert budget["maxUnavailable"] == 1
    assert budget["selector"] == only(rendered("fleet"), "StatefulSet")["spec"]["selector"]
    assert "PodDisruptionBudget" not in [each["kind"] for each in rendered("central")]


def test_a_changed_config_replaces_the_pods():
    before, after = (pod(name)["metadata"]["annotations"] for name in ("fleet", "fleet-tls"))
    assert before["checksum/config"] != after["checksum/config"]


def test_the_chart_is_for_this_version(tmp_path):
    version = yaml.safe_load(run("helm", "show", "chart", CHART))["appVersion"]
    assert Exeat(tmp_path).run("--version").stdout.startswith(f"exeat {version}\n")


def agent(**values):
    return {"sidecar": {"agent": values}}


def store(url):
    return {"central": {"store": {"url": url}}}


@pytest.mark.parametrize(
    ("examples", "values", "reason"),
    [
        ("central", {"image": {}}, "set image.repository"),
        ("", {}, "set central.agents"),
        ("central", {"replica": 2}, "'replica' not allowed"),
        ("central", {"replicas": 2}, "set central.store.url"),
        ("central", store("postgres://me@db.test/exeat"), "set masterKey"),
        ("central fleet", store("postgres://me:word@db.test/exeat"), "holds a password"),
        ("central fleet", store("postgres://db.test/exeat?password=word"), "holds a password"),
        ("central", {"secrets": {"other": "a value"}}, "/secrets/other"),
        ("central", {"masterKey": {"name": "master"}}, "/masterKey"),
        ("central", {"config": {"canaries": {"bait": {"value": "text"}}}}, "in a ConfigMap"),
        ("central", {"config": {"listen": []}}, "the chart writes config.listen"),
        ("central", {"config": {"timeouts": {"drain": "1h"}}}, "under shutdown"),
        ("central", {"central": {"agents": {"exeat": {}}}}, "own namespace"),
        ("central", {"central": {"agents": {"agents": {"ci": "absent"}}}}, "names absent"),
        ("central", {"central": {"proxy": {"clientCa": KEY}}}, "needs central.proxy.tls"),
        ("central", {"central": {"metrics": {"from": [{}]}}}, "/central/metrics/from/0"),
        ("sidecar fleet", {}, "a home of its own"),
        ("sidecar", {"sidecar": {"profile": "absent"}}, "set sidecar.profile"),
        ("sidecar", agent(command=[]), "sidecar.agent.command"),
        ("sidecar", agent(runAsUser=15001), "the gateway's user"),
        ("sidecar", agent(securityContext={"privileged": True}), "'securityContext' not allowed"),
        ("sidecar", agent(volumeMounts=[{"name": "exeat-home"}]), "may not mount exeat-home"),
    ],
)
def test_values_that_are_unsafe_or_cannot_work_are_refused(examples, values, reason):
    with pytest.raises(ToolError, match=reason):
        render(examples, values)
