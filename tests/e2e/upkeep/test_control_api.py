"""The control API: its description, its roles, its listeners, and bad input."""

import base64
import re
import socket
import ssl
import subprocess

import httpx
import openapi_spec_validator
import pytest

from harness import pki
from harness.api import DESCRIPTION, OPERATIONS, Api, listeners
from harness.lab import ORIGIN_CA
from harness.program import ROOT
from harness.tcp import read_to_end
from harness.waiting import PATIENCE, wait_until

ROLES = ("admin", "launcher", "approver", "auditor")


@pytest.fixture(scope="module")
def served(shared_lab):
    """A client for each role, for the socket, and one with no token."""
    address, listen = listeners(shared_lab, "api")
    shared_lab.serve(listen=listen).register("--name", "box")
    owner = Api(shared_lab.exeat)
    return {"owner": owner, "nobody": Api(shared_lab.exeat, address)} | {
        role: owner.as_role(address, role) for role in ROLES
    }


def test_the_description_is_valid_and_is_what_the_gateway_serves(served):
    openapi_spec_validator.validate(DESCRIPTION)
    assert (
        served["auditor"]("GET", "/v1/openapi.json")
        == served["owner"].exeat.json("schema", "api")
        == DESCRIPTION
    )
    table = re.findall(r'\{"([A-Z]+)", "(/[^"]*)"', (ROOT / "admin/route_table.cc").read_text())
    assert sorted(table) == sorted(OPERATIONS)


def test_every_command_has_a_call(exeat):
    def commands(*path):
        below = exeat.run("__complete", *path, "").stdout.split()
        listing = exeat.run(*path, "--help").stdout.partition("Subcommands:")[2]
        for word in below if listing else ():
            yield " ".join((*path, word)), bool(deeper := list(commands(*path, word)))
            yield from deeper

    found = dict(commands())
    described = {
        name for operation in OPERATIONS.values() for name in operation.get("x-commands", ())
    }
    assert described <= found.keys()
    # These need no gateway, or need that there be none.
    local = {"init", "serve", "vault restore", "store migrate", "sandbox env", "mcp", "completion"}
    assert {name for name, is_group in found.items() if not is_group} - described == local


@pytest.mark.parametrize("role", [*ROLES, "nobody"])
def test_each_role_may_make_just_the_calls_that_list_it(served, role):
    with served[role].connection() as client:
        for (method, path), operation in OPERATIONS.items():
            # The parameter is refused before the call can do anything.
            answer = client.request(method, re.sub(r"\{\w+\}", "box", path), params={"bogus": "1"})
            may = role in operation["x-roles"] or operation.get("security") == []
            if may and "x-internal" in operation and answer.status_code == 403:
                # These take any parameter, and are for a remote launcher's sandboxes alone.
                assert answer.json()["error"]["field"] == "sandbox"
                continue
            assert answer.status_code == (400 if may else 401 if role == "nobody" else 403), (
                method,
                path,
            )


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "field"),
    [
        ("POST", "/v1/sandboxes", {"tll": "1h"}, 400, "tll"),
        ("POST", "/v1/sandboxes", {"ttl": "soon"}, 400, "ttl"),
        ("POST", "/v1/sandboxes", {"ttl": 60}, 400, "ttl"),
        ("POST", "/v1/sandboxes", {"profile": "nope"}, 400, "profile"),
        ("POST", "/v1/sandboxes", {"name": "no spaces"}, 400, "name"),
        ("POST", "/v1/sandboxes", {"marks": "private"}, 400, "marks"),
        ("POST", "/v1/sandboxes", {"marks": ["secret"]}, 400, "marks"),
        ("POST", "/v1/sandboxes", {"labels": {"team": 1}}, 400, "labels.team"),
        ("POST", "/v1/sandboxes", {"launch": {}}, 403, "launch"),
        ("POST", "/v1/sandboxes", [], 400, None),
        ("POST", "/v1/sandboxes", b"{not json", 400, None),
        ("POST", "/v1/sandboxes/create", {"allow": ["a.test", 7]}, 400, "allow[1]"),
        ("POST", "/v1/sandboxes/create", {"memory": "plenty"}, 400, "memory"),
        ("POST", "/v1/sandboxes/create", {"profile": "nope"}, 400, "profile"),
        ("POST", "/v1/sandboxes/create", {"image": "nope"}, 400, "image"),
        ("POST", "/v1/sandboxes/create", {"snapshot": "nope"}, 400, "snapshot"),
        ("POST", "/v1/sandboxes/create", {"env": {"A=B": "c"}}, 400, "env"),
        ("POST", "/v1/sandboxes/box/exec", {"command": ["x" * 200_000]}, 400, "command"),
        ("GET", "/v1/explain?method=GET&url=a..b", None, 400, "url"),
        ("POST", "/v1/sandboxes/create", {"presets": ["nmp"]}, 400, "presets"),
        ("POST", "/v1/sandboxes/create", {"name": "a\0b"}, 400, "name"),
        ("POST", "/v1/sandboxes/create", {"workspace": "relative"}, 400, "workspace"),
        ("POST", "/v1/sandboxes/create", {"secrets": [{"env": "K"}]}, 400, "secrets[0].value"),
        ("POST", "/v1/sandboxes/box/exec", {"command": []}, 400, "command"),
        ("POST", "/v1/sandboxes/box/exec", {"command": ["true"], "stdin": "?"}, 400, "stdin"),
        ("POST", "/v1/sandboxes/box/snapshots", {"name": "--config=/etc/passwd"}, 400, "name"),
        ("POST", "/v1/sandboxes/nope/exec", {"command": ["true"]}, 404, "sandbox"),
        ("GET", "/v1/sandboxes/box/file", None, 400, "path"),
        ("POST", "/v1/rules", {}, 400, "rule"),
        ("POST", "/v1/rules", {"rule": "GTE a.test"}, 400, "rule"),
        ("POST", "/v1/rules", {"rule": "a.test", "sandbox": "nope"}, 400, "sandbox"),
        ("POST", "/v1/rules", {"rule": "a.test", "credential": "nope"}, 400, "credential"),
        ("POST", "/v1/rules", {"from": "nope"}, 404, "from"),
        ("POST", "/v1/approvals/x/approve", {"scope": "always"}, 400, "scope"),
        ("POST", "/v1/grants", {"credential": "c", "sandbox": "box", "uses": 1.5}, 400, "uses"),
        ("POST", "/v1/tokens", {"name": "t", "role": "root"}, 400, "role"),
        ("PUT", "/v1/secrets/s", {"value": "not base64!"}, 400, "value"),
        ("GET", "/v1/log?limit=many", None, 400, "limit"),
        ("GET", "/v1/log?limit=0", None, 400, "limit"),
        ("GET", "/v1/log?since=teatime", None, 400, "since"),
        ("GET", "/v1/log/stream?type=reqest", None, 400, "type"),
        ("GET", "/v1/log?host=a&host=b", None, 400, "host"),
        ("DELETE", "/v1/rules/nope", None, 404, None),
        ("PATCH", "/v1/rules", None, 405, None),
        ("GET", "/v2/rules", None, 404, None),
    ],
)
def test_bad_input_gets_a_4xx_that_names_the_field(served, method, path, body, status, field):
    assert served["admin"].refusal(method, path, body) == (status, field)


def test_only_an_admin_names_paths_of_the_host_and_a_launcher_reads_one_sandboxs_log(served):
    launcher = served["launcher"]
    assert launcher.refusal("POST", "/v1/sandboxes/create", {"workspace": "/etc"}) == (
        403,
        "workspace",
    )
    assert served["auditor"].refusal("GET", "/v1/replay", file="/etc/passwd") == (403, "file")
    assert (
        launcher.refusal("GET", "/v1/log")
        == launcher.refusal("GET", "/v1/log/stream", sandbox=" ")
        == (403, "sandbox")
    )
    assert {
        record["sandbox_name"] for record in launcher("GET", "/v1/log", sandbox="box")["records"]
    } == {"box"}


def test_tcp_needs_tls_and_reads_no_body_of_a_stranger(served):
    host, port = served["admin"].address.split(":")
    with socket.create_connection((host, int(port)), PATIENCE) as plain:
        plain.sendall(
            b"GET /v1/gateway HTTP/1.1\r\nAuthorization: Bearer %s\r\n\r\n"
            % served["admin"].token.encode()
        )
        assert b"speaks only TLS" in read_to_end(plain)
    trust = ssl.create_default_context(cafile=served["admin"].exeat.home / "ca.pem")
    for token, status in (("wrong", b"401"), (served["admin"].token, b"413")):
        with trust.wrap_socket(
            socket.create_connection((host, int(port)), PATIENCE), server_hostname="localhost"
        ) as sock:
            sock.sendall(
                f"POST /v1/scan HTTP/1.1\r\nAuthorization: Bearer {token}\r\n"
                f"Content-Length: {1 << 30}\r\n\r\n".encode()
            )
            assert read_to_end(sock).startswith(b"HTTP/1.1 " + status)


def test_pipelined_calls_are_answered_in_order(served):
    with socket.socket(socket.AF_UNIX) as sock:
        sock.settimeout(PATIENCE)
        sock.connect(str(served["owner"].exeat.home / "admin.sock"))
        sock.sendall(
            b"GET /v1/presets/npm HTTP/1.1\r\n\r\nGET /v1/log?limit=1 HTTP/1.1\r\n\r\n"
            b"GET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n"
        )
        assert re.search(rb'"name":"npm".*"last_seq".*\r\n\r\nok\n$', read_to_end(sock), re.S)


def test_the_log_is_paged_from_its_end(lab, api):
    client = lab.serve().register().connect()
    for number in range(400):
        client.get(f"/{number}/{'x-' * 200}")
    lab.exeat.record("request", path=f"/399/{'x-' * 200}")
    numbers, page = [], {"has_more": True, "records": [{"seq": 10**9}]}
    while page["has_more"]:
        page = api("GET", "/v1/log", type="request", limit=150, before=page["records"][0]["seq"])
        numbers[:0] = (int(record["path"].split("/")[1]) for record in page["records"])
    assert numbers == list(range(400))
    last = api("GET", "/v1/log", text="/7/x")
    assert (
        len(last["records"]) == 1 and api("GET", "/v1/log", after=last["last_seq"])["records"] == []
    )


@pytest.mark.parametrize("ending", ["removed", "expired", "listener closed"])
def test_a_token_that_ends_takes_its_streams_with_it(lab, api, ending):
    address, listen = listeners(lab, "api")
    lab.serve(listen=listen)
    auditor = api.as_role(address, "auditor", *(("--ttl", "3s") if ending == "expired" else ()))
    assert auditor.token.encode() not in b"".join(lab.exeat.files().values())
    with (
        auditor.connection() as client,
        client.stream("GET", "/v1/log/stream?follow=true") as answer,
    ):
        lines = answer.iter_lines()
        assert '"seq":1,' in next(lines)
        if ending == "removed":
            lab.exeat.run("token", "rm", "auditor")
        if ending == "listener closed":
            lab.reload()
        with pytest.raises(httpx.TransportError, match=r"reset|closed|EOF"):
            list(lines)
    if ending != "listener closed":
        assert auditor.refusal("GET", "/v1/caller")[0] == 401


def test_a_listener_takes_its_own_certificate_and_a_bad_one_keeps_the_running_config(lab):
    identity = pki.leaf("localhost", ORIGIN_CA)
    files = lab.ca_files(identity)
    address, listen = listeners(lab, "api", **files)
    lab.serve(listen=listen)
    trust = ssl.create_default_context(cadata=ORIGIN_CA.certificate_pem)
    url = f"https://localhost:{address.split(':')[1]}/healthz"
    assert httpx.get(url, verify=trust, trust_env=False).text == "ok\n"
    lab.ca_files(identity, key=ORIGIN_CA)
    assert "fits none of its certificates" in lab.exeat.run("reload", status=1).stderr
    assert httpx.get(url, verify=trust, trust_env=False).text == "ok\n"


@pytest.mark.parametrize("mode", ["api", "metrics", "console"])
def test_no_sandbox_reaches_the_api_whatever_the_rules_say(lab, mode):
    address, listen = listeners(lab, "metrics" if mode == "console" else mode)
    gateway = lab.serve(listen=listen)
    with subprocess.Popen(
        [*lab.exeat.program, "console"],
        env=lab.exeat.env,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as console:
        try:
            link = console.stdout.readline()
            address = link.split("/")[2] if mode == "console" else address
            port = address.split(":")[1]
            lab.addresses["pinned.test"] = address
            lab.dns.names["named.test"] = ["127.0.0.1"]
            places = [f"{host}:{port}" for host in ("127.0.0.1", "named.test", "pinned.test")]
            rules = [
                {"allow": f"{scheme}://{place}", "private_addresses": True}
                for place in places
                for scheme in ("http", "https")
            ]
            lab.reload(*rules, listen=listen, profile={"mode": "observe"})
            sandbox = gateway.register()
            for place in places:
                assert sandbox.connect(place, way="plain_proxy").get("/healthz").outcome == (
                    403,
                    "private_address",
                )
            assert sandbox.get(f"{places[1]}/healthz").outcome == (403, "private_address")

            lab.reload({"allow": f"tcp://{places[2]}", "private_addresses": True}, listen=listen)
            sock, reply = sandbox.ask_by_socks(places[2])
            sock.close()
            assert reply != 0
        finally:
            console.terminate()


def test_a_console_has_only_its_own_powers_and_ends_with_its_command(lab, api):
    lab.serve()
    with api.connection() as owner:
        opened = owner.post("/v1/console").json()
        base, _, token = opened["url"].partition("/#token=")
        code = opened["one_time_url"].partition("#code=")[2]

        def ask(method, path, key):
            return httpx.request(
                method, base + path, headers={"Authorization": f"Bearer {key}"}, trust_env=False
            )

        for (method, path), operation in OPERATIONS.items():
            status = ask(method, re.sub(r"\{\w+\}", "x", path) + "?bogus=1", token).status_code
            assert status == (400 if "console" in operation["x-roles"] else 403), (method, path)
        assert ask("GET", "/v1/log", code).status_code == 403
        assert ask("POST", "/v1/console/enter", code).json() == {"token": token}
        assert ask("POST", "/v1/console/enter", code).status_code == 401
        assert ask("GET", "/v1/caller", api.as_role("", "admin").token).status_code == 401
        assert "default-src 'none'" in ask("GET", "/", "none").headers["content-security-policy"]

    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(base.rpartition(":")[2]))) != 0

    wait_until(is_closed, "the console to close")


def test_a_change_is_recorded_under_the_name_of_its_token(served):
    served["admin"](
        "PUT", "/v1/secrets/s", {"value": base64.b64encode(b"a made-up secret value").decode()}
    )
    assert served["admin"].exeat.record("secret")["actor"] == "token admin"
