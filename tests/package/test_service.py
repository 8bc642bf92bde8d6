"""exeat.service under a real systemd, in a machine of its own."""

import json
import shlex
import tempfile
from pathlib import Path

import pytest

from harness import pki
from harness.lab import API_CREDENTIAL, API_RULE, ORIGIN_CA, SECRET
from installed.machine import booted
from installed.root import DebianRoot

# What docs/install.md gives operators, but for sudo.
EXEAT = "runuser -u exeat -- env EXEAT_HOME=/var/lib/exeat exeat"
JOURNAL = "journalctl --unit exeat --output cat"
CONFIG = {
    "listen": [{"mode": "proxy", "address": "127.0.0.1:8080"}],
    "origins": {"ca_files": ["/opt/origins.pem"], "addresses": {"api.test": "127.0.0.1:9443"}},
    "credentials": API_CREDENTIAL,
    "profiles": {"default": {"rules": [API_RULE]}},
}
# It keeps what it is sent, and answers with whatever is written to the pipe.
ORIGIN = """
mkfifo /run/answer
openssl s_server -quiet -accept 127.0.0.1:9443 -cert /opt/leaf.pem <>/run/answer &>/run/request &
"""


@pytest.fixture(scope="module")
def root():
    with tempfile.TemporaryDirectory(prefix="service-") as folder:
        root = DebianRoot(Path(folder))
        root.install("systemd", "curl")
        root.install("/opt/exeat.deb")
        root.run("apt-get", "clean")
        leaf = pki.leaf("api.test", ORIGIN_CA)
        (root.path / "opt/leaf.pem").write_text(leaf.certificate_pem + leaf.key_pem)
        (root.path / "opt/origins.pem").write_text(ORIGIN_CA.certificate_pem)
        (root.path / "opt/origins.pem").chmod(0o644)
        (root.path / "opt/exeat.yaml").write_text(json.dumps(CONFIG))
        yield root


@pytest.fixture
def machine(root):
    with booted(root) as machine:
        yield machine
        print(machine.sh(JOURNAL))


def state(machine, name):
    return machine.sh(f"systemctl show --value --property {name} exeat")


def test_systemd_finds_the_unit_sound_and_well_confined(root):
    assert root.run("sh", "-c", "systemd-analyze verify --man=no exeat.service 2>&1") == ""
    # In tenths. It fails above that exposure.
    rating = root.run(
        "systemd-analyze", "security", "--offline=true", "--threshold=20", "exeat.service"
    )
    assert "Overall exposure level for exeat.service" in rating


def test_the_life_of_the_service(machine):
    assert (state(machine, "UnitFileState"), state(machine, "ActiveState")) == (
        "disabled",
        "inactive",
    )
    machine.sh("test ! -e /var/lib/exeat")

    # The first start sets the home up.
    machine.sh("systemctl enable --now exeat")
    machine.wait_until(f"{JOURNAL} | grep -q 'exeat: ready'")
    pid = state(machine, "MainPID")
    assert machine.sh("stat --format '%U %a' /var/lib/exeat") == "exeat 700"
    status = machine.sh(f"cat /proc/{pid}/status")
    assert "CapBnd:\t0000000000000000" in status and "Seccomp:\t2" in status

    # A bad config fails the reload, and a good one goes live in the same process.
    machine.sh("echo 'listne: []' >/var/lib/exeat/exeat.yaml; systemctl reload exeat", status=1)
    machine.sh("cat /opt/exeat.yaml >/var/lib/exeat/exeat.yaml; systemctl reload exeat")
    machine.wait_until(f"{JOURNAL} | grep -q 'is live'")
    assert state(machine, "MainPID") == pid

    machine.sh(ORIGIN)
    machine.sh(f"echo {shlex.quote(SECRET)} | {EXEAT} secret set api")
    machine.sh(f"{EXEAT} ca >/opt/ca.pem")
    machine.sh(f"{EXEAT} sandbox register --format shell --ca-path /opt/ca.pem >/opt/env")
    assert "no_rule" in machine.sh("source /opt/env; curl -sS https://other.test/")
    assert "other.test" in machine.sh(f"{EXEAT} log --decision deny")

    # A stop waits for the exchange that is open.
    machine.sh("source /opt/env; curl -sS https://api.test/ &>/run/got &")
    machine.wait_until(f"grep -qF {shlex.quote(SECRET)} /run/request")
    machine.sh("systemctl stop --no-block exeat")
    machine.wait_until("! (: </dev/tcp/127.0.0.1/8080) 2>/dev/null")
    assert state(machine, "ActiveState") == "deactivating"
    machine.sh(r"printf 'HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nlate' >/run/answer")
    machine.wait_until("grep -qx late /run/got")
    machine.sh("systemctl stop exeat")
    assert (state(machine, "Result"), state(machine, "ExecMainStatus")) == ("success", "0")
    machine.sh(f"{EXEAT} audit verify")

    # An upgrade restarts only a gateway that runs.
    machine.sh("dpkg --install /opt/exeat.deb")
    assert state(machine, "ActiveState") == "inactive"
    machine.sh("systemctl start exeat")
    pid = state(machine, "MainPID")
    machine.sh("dpkg --install /opt/exeat.deb")
    assert state(machine, "MainPID") not in (pid, "0")

    # A purge stops it, and keeps the vault and the log.
    assert "/var/lib/exeat" in machine.sh("dpkg --purge exeat")
    assert state(machine, "ActiveState") == "inactive"
    assert machine.sh("find /etc/systemd -name 'exeat*'") == ""
    machine.sh("test -s /var/lib/exeat/vault.db; test -d /var/lib/exeat/audit")
