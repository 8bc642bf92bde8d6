"""Makes every call of the control API succeed over TCP, with each answer as it is described."""

import base64
import contextlib
import json

import pytest

from harness.api import OPERATIONS, Api, listeners
from harness.box import Boxes
from harness.lab import API_CREDENTIAL, API_RULE, SECRET
from harness.launch import descendants
from harness.waiting import wait_until

KEY = base64.b64encode(SECRET.encode()).decode()
# These need an OAuth server, a registry or a console, and their commands' tests make them.
ELSEWHERE = {
    "startLogin",
    "describeLogin",
    "answerLogin",
    "importImage",
    "removeImage",
    "openConsole",
    "enterConsole",
    "retireGateway",
}


@pytest.fixture
def admin(lab):
    lab.origin()
    address, listen = listeners(lab, "api")
    deploy = {"hosts": ["deploy.test"], "header": "x-key", "grant": "required"}
    lab.serve(
        API_RULE | {"capture": True},
        {"ask": "DELETE api.test"},
        {"allow": "deploy.test", "credential": "deploy"},
        profile={"sandbox": {"isolation": "process"}},
        profiles={"pooled": {"sandbox": {"isolation": "process", "pool": 1}}},
        credentials=API_CREDENTIAL | {"deploy": deploy},
        secrets={"api": SECRET},
        listen=listen,
    )
    api = Api(lab.exeat).as_role(address, "admin")
    with contextlib.closing(Boxes(lab)):
        yield api
        for sandbox in lab.exeat.json("sandbox", "list"):
            if sandbox["kind"] == "launched":
                lab.exeat.run("sandbox", "rm", "--discard", sandbox["id"])


def run(api, box, *command, **more):
    """Standard output, standard error and the last event."""
    *pieces, end = map(
        json.loads, api("POST", f"{box}/exec", {"command": command, **more}).splitlines()
    )
    streams = [
        b"".join(base64.b64decode(p["data"]) for p in pieces if p["type"] == kind)
        for kind in ("stdout", "stderr")
    ]
    return *streams, (end["status"], end["reason"])


def create(api, **options):
    return (
        "/v1/sandboxes/"
        + api("POST", "/v1/sandboxes/create", {"profile": "agent", **options})["id"]
    )


def tour_vault(api):
    api("PUT", "/v1/secrets/s", {"value": KEY})
    api("POST", "/v1/secrets", {"secrets": [{"name": "s", "value": KEY[:-8]}]})
    assert api("POST", "/v1/secrets/s/rollback", {"version": 1})["version"] == 3
    assert len(api("GET", "/v1/secrets/s/versions")) == 3
    api("DELETE", "/v1/secrets/s")
    assert [secret["name"] for secret in api("GET", "/v1/secrets")] == ["api"]
    api("POST", "/v1/vault/rotate-key", {"value": ""})
    assert api("POST", "/v1/vault/backup", {"value": KEY})["backup"]
    assert api("POST", "/v1/ca/rotate", {"overlap": "1d"})["next"] == api("GET", "/v1/ca")["next"]
    api("POST", "/v1/tokens", {"name": "ci", "role": "launcher", "ttl": "1h"})
    api("DELETE", "/v1/tokens/ci")
    assert [token["name"] for token in api("GET", "/v1/tokens")] == ["admin"]


def tour_policy(api, lab):
    sandbox = lab.gateway.register()
    for verb, status in (("approve", 200), ("deny", 403)):
        call = sandbox.connect().start("DELETE", "/x", end=True)
        path = f"/v1/approvals/{api.waiting()[0]['id']}"
        assert api("GET", path)["method"] == api("POST", f"{path}/{verb}")["method"] == "DELETE"
        assert call.response().status == status
    rule = api(
        "POST", "/v1/rules", {"from": sandbox.get("new.test/").headers.get("exeat-request-id")}
    )
    assert (
        api("GET", "/v1/explain", method="GET", url="new.test/", profile="agent")["decision"]
        == "allow"
    )
    assert api("GET", "/v1/replay")["changed"] == 1
    api("DELETE", f"/v1/rules/{rule['id']}")
    assert api("GET", "/v1/rules") == []
    assert api("GET", "/v1/learn", denied=True)["profiles"][0]["allow"] == [
        "DELETE api.test/x",
        "GET new.test/",
    ]
    grant = api("POST", "/v1/grants", {"credential": "deploy", "sandbox": sandbox.name, "uses": 1})
    assert api("GET", "/v1/grants") == [grant]
    api("DELETE", f"/v1/grants/{grant['id']}")
    assert api("POST", "/v1/sandboxes", {"name": "pod"})["token"]
    assert api("POST", "/v1/sandboxes/pod/revoke")["state"] == "revoked"
    assert api("POST", "/v1/scan", b"nothing here")["results"] == []
    assert api("GET", "/v1/check")["valid"] and api("GET", "/v1/audit/verify")["ok"]
    assert sum(step["denied"] for step in api("GET", "/v1/traffic", step=60)["steps"]) == 2
    assert api("POST", "/v1/gateway/reload") == api("GET", "/v1/gateway")
    for path in ("caller", "presets", "presets/npm", "detectors", "doctor", "images"):
        assert api("GET", f"/v1/{path}")
    for path in ("log", "log/stream", "openapi.json", "schema.json"):
        assert api("GET", f"/v1/{path}")
    for path in ("/metrics", "/healthz", "/readyz"):
        assert api("GET", path)


def tour_audit(api, lab):
    assert api("GET", "/v1/store")["gateway"] == api("GET", "/v1/audit")["gateway"]
    record = lab.exeat.record("body", action="captured")
    assert api("GET", f"/v1/audit/bodies/{record['id']}")["response"]["data"] == "b2s="
    assert lab.exeat.record("body", action="read")["actor"] == "token admin"
    assert [api("POST", "/v1/audit/holds", {"name": "a case"})] == api("GET", "/v1/audit")["holds"]
    erasure = {"sandboxes": [record["sandbox"]]}
    assert api.refusal("POST", "/v1/audit/erase", erasure)[0] == 400
    api("DELETE", "/v1/audit/holds/a%20case")
    assert api("POST", "/v1/audit/erase", erasure)["requests"] == 1
    assert api.refusal("GET", f"/v1/audit/bodies/{record['id']}")[0] == 404
    assert api("GET", "/v1/log/groups", by="host", credential="api")[0]["allowed"] == 1
    assert api("GET", "/v1/log", label=["a=b", "c"], until="now")["records"] == []
    assert api("GET", "/v1/audit/key")["pem"] == (lab.exeat.home / "audit.pub").read_text()
    assert api("GET", "/v1/audit/export").startswith(b'{"bundle":1')
    assert api("GET", "/v1/audit/export", format="csv", decision="deny").count(b"\n") == 3
    assert b"The log verifies" in api("GET", "/v1/audit/report", since="1h")
    assert api("POST", "/v1/audit/reindex") == {"segments": 0}


def tour_sandboxes(api, lab):
    (project := lab.folder / "project").mkdir()
    box = create(api, workspace=str(project))
    api("PUT", f"{box}/file", b"text", path="new.txt")
    assert api("GET", f"{box}/file", path="/workspace/new.txt") == b"text"
    assert [change["path"] for change in api("GET", f"{box}/diff")] == ["new.txt"]
    api(
        "POST",
        f"{box}/copy",
        {"direction": "out", "path": "new.txt", "host_path": str(lab.folder / "out")},
    )
    api("POST", f"{box}/pause")
    assert api("GET", "/v1/sandboxes")[-1]["state"] == "paused"
    assert api.refusal("POST", f"{box}/exec", {"command": ["true"]})[0] == 400
    api("POST", f"{box}/resume")
    api("DELETE", box)
    assert (project / "new.txt").read_text() == (lab.folder / "out").read_text() == "text"

    machine = create(api, isolation="vm", memory="256MiB")
    run(api, machine, "sh", "-c", "echo saved >/root/note")
    api("POST", f"{machine}/snapshots", {"name": "ready"})
    assert run(api, create(api, snapshot="ready"), "cat", "/root/note")[0] == b"saved\n"
    assert [snapshot["name"] for snapshot in api("GET", "/v1/snapshots")] == ["ready"]
    api("DELETE", "/v1/snapshots/ready")
    assert api("GET", machine)["state"] == "active"
    assert api("POST", "/v1/images/build")["digest"]
    assert api("POST", "/v1/pool", {"profile": "pooled"})["ready"] == 1


def test_every_described_call_succeeds(lab, admin):
    tour_vault(admin)
    tour_policy(admin, lab)
    tour_audit(admin, lab)
    tour_sandboxes(admin, lab)
    unserved = {
        op["operationId"]
        for key, op in OPERATIONS.items()
        if key not in admin.served and "x-internal" not in op
    }
    assert unserved == ELSEWHERE


def test_a_command_has_its_streams_its_status_and_its_callers_name(lab, admin):
    box = create(admin, env={"GREETING": "a=b, [c]"}, labels={"team": "search"})
    script = 'cat; echo "$GREETING $MORE" >&2; exit 3'
    stdin = base64.b64encode(bytes(range(256))).decode()
    assert run(admin, box, "sh", "-c", script, stdin=stdin, env={"MORE": "--"}) == (
        bytes(range(256)),
        b"a=b, [c] --\n",
        (3, "exited"),
    )
    assert run(admin, box, "sleep", "60", timeout="200ms")[2] == (125, "timeout")
    assert admin.refusal("POST", f"{box}/exec", {"command": ["true"], "grants": ["nope"]}) == (
        400,
        "grants",
    )
    for kind, members in (("sandbox", {"action": "launched"}), ("command", {})):
        assert lab.exeat.record(kind, **members)["actor"] == "token admin"


def test_output_streams_and_hanging_up_kills_the_command(lab, measured_memory, admin):
    box = create(admin)
    body = {"command": ["sh", "-c", "echo $$ >/tmp/pid; yes"]}
    with admin.connection() as client, client.stream("POST", f"{box}/exec", json=body) as answer:
        assert json.loads(next(lines := answer.iter_lines()))["type"] == "stdout"
        before = lab.gateway.peak_memory()
        assert run(admin, box, "sleep", "1")[2][0] == 0
        assert lab.gateway.peak_memory() - before < 32 << 20 and next(lines)
    wait_until(
        lambda: run(admin, box, "sh", "-c", "kill -0 $(cat /tmp/pid)")[2][0] != 0,
        "the command to end",
    )
    lab.exeat.record("command_result", reason="abandoned")
    assert len(list(descendants(lab.gateway.process.pid))) == 2  # Those that it always has.


def test_a_secret_reaches_its_host_and_no_process_or_file(lab, admin):
    origin = lab.origin("own.test")
    lab.addresses.clear()
    lab.exeat.config.write_text(
        lab.exeat.config.read_text().replace(
            '"api.test": "', f'"own.test": "{origin.ip}:{origin.port}", "api.test": "'
        )
    )
    lab.exeat.run("reload")
    own = b"another made-up key/7c1e-Basalt"
    box = create(
        admin,
        secrets=[
            {"env": "OWN_KEY", "hosts": ["own.test"], "value": base64.b64encode(own).decode()}
        ],
    )
    output, _, _ = run(
        admin, box, "sh", "-c", 'env; curl -s -H "x-api-key: $OWN_KEY" https://own.test/'
    )
    assert own not in output and origin.requests[0].headers.get("x-api-key") == own.decode()
    assert admin.refusal("PUT", f"{box}/file", b"key: " + own, path="leak") == (400, "path")


def test_files_are_bytes_and_a_link_leads_nowhere_but_into_the_sandbox(lab, admin):
    box = create(admin)
    data = bytes(range(256)) * 40_000
    admin("PUT", f"{box}/file", data, path="deep/er/-odd name")
    assert admin("GET", f"{box}/file", path="deep/er/-odd name") == data
    admin("PUT", f"{box}/file", b"", path="-empty", executable=True)
    assert (
        admin("GET", f"{box}/file", path="-empty") == b""
        and run(admin, box, "test", "-x", "./-empty")[2][0] == 0
    )
    run(admin, box, "ln", "-s", str(lab.exeat.home / "master.key"), "link")
    for path in ("link", "missing", "deep"):
        assert admin.refusal("GET", f"{box}/file", path=path) == (400, "path")
    assert admin.refusal("PUT", f"{box}/file", b"x", path="deep") == (400, "path")
    assert admin("GET", box)["marks"] == ["private"]
