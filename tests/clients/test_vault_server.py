"""Secrets from a real Vault server."""

import subprocess

import httpx
import pytest

from harness.lab import API_CREDENTIAL, API_RULE, SECRET, address_text, free_address
from harness.program import ROOT
from harness.waiting import wait_until

ROOT_TOKEN = "a-made-up-root-token"


@pytest.fixture
def vault(lab):
    address = address_text(free_address())
    command = [ROOT / ".cache/clients/vault/bin/vault", "server", "-dev", "-dev-no-store-token"]
    command += [f"-dev-root-token-id={ROOT_TOKEN}", f"-dev-listen-address={address}"]
    headers = {"X-Vault-Token": ROOT_TOKEN}

    def is_ready():
        try:
            return api.post("secret/data/api", json={"data": {"key": SECRET}}).is_success
        except httpx.TransportError:
            return False

    with (
        subprocess.Popen(command, env={"HOME": lab.folder}, stdout=subprocess.DEVNULL) as server,
        httpx.Client(base_url=f"http://{address}/v1/", headers=headers, trust_env=False) as api,
    ):
        try:
            wait_until(is_ready, "Vault", 60)
            yield api
        finally:
            server.kill()


def test_both_kinds_of_store_are_read_and_refusals_explained(lab, vault):
    origin = lab.origin()
    vault.post("sys/mounts/old", json={"type": "kv"}).raise_for_status()
    vault.post("old/api", json={"key": SECRET[::-1]}).raise_for_status()
    sandbox = lab.serve(secrets={"login": ROOT_TOKEN}).register()

    def ask(path, field="key"):
        place = {"address": f"http://{vault.base_url.netloc.decode()}", "token_secret": "login"}
        sources = {"api": {"vault": place | {"path": path, "field": field}}}
        lab.reload(API_RULE, credentials=API_CREDENTIAL, sources=sources)
        return sandbox.get("api.test/").body

    assert ask("secret/data/api") == ask("old/api") == b"ok"
    assert [r.headers.get("x-api-key") for r in origin.requests] == [SECRET, SECRET[::-1]]
    assert b"MOUNT/data/NAME" in ask("secret/api")
    assert b"no text in the field" in ask("secret/data/api", "other")
    lab.exeat.set_secret("login", "a-wrong-made-up-token")
    assert b"permission denied" in ask("secret/data/api")
