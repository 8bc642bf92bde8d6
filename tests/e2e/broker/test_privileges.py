"""What the process that parses traffic has, and what it could get if it were broken into."""

import base64
import ctypes
import os
import re
import signal
import socket
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from oauth_server import CREDENTIAL, RULE, OAuthServer

from harness.lab import API_CREDENTIAL, SECRET
from harness.launch import is_running
from harness.memory import found_in_memory
from harness.waiting import wait_until

STATIC, UNUSED = "static-Maple-0c41d7e9a2", "unused-Birch-77b0e3c5f1"


@pytest.fixture
def busy(lab):
    """A sandbox that has used a minted token and a static key."""
    OAuthServer(lab)
    lab.origin("key.test")
    credentials = {"crm": CREDENTIAL, "api": API_CREDENTIAL["api"] | {"hosts": ["key.test"]}}
    gateway = lab.serve(
        RULE,
        {"allow": "key.test", "credential": "api"},
        credentials=credentials,
        secrets={"crm": SECRET, "api": STATIC, "other": UNUSED},
    )
    sandbox = gateway.register()
    assert sandbox.get("api.test/").status == sandbox.get("key.test/").status == 200
    return sandbox


def own_keys(home):
    """The master key, the CA's and the log's, opened as docs/vault.md says."""

    def opened(key, box, *fields):
        context = b"".join(struct.pack(">I", len(f)) + f.encode() for f in map(str, fields))
        return AESGCM(key).decrypt(box[:12], box[12:], context)

    text = (home / "master.key").read_text().strip()
    keys = [bytes.fromhex(text) if len(text) == 64 else base64.b64decode(text)]
    columns = "name, version, created, wrapped_key, sealed_value"
    with closing(sqlite3.connect(home / "vault.db")) as vault:
        rows = vault.execute(
            f"SELECT {columns} FROM secret_versions WHERE owner = 'system'"
        ).fetchall()
    for *row, wrapped, sealed in rows:
        data_key = opened(keys[0], wrapped, "exeat vault 1 data key", "system", *row)
        value = opened(data_key, sealed, "exeat vault 1 value", "system", *row)
        if pem := re.search(rb"-----BEGIN PRIVATE.*KEY-----", value, re.DOTALL):
            number = load_pem_private_key(pem[0], None).private_numbers().private_value
            keys.append(number.to_bytes(32, "little"))
        elif len(value) == 32:
            keys.append(value)
    assert len(keys) == 3
    return keys


@pytest.mark.sqlite
@pytest.mark.unsanitized
def test_the_traffic_process_has_only_what_a_live_sandbox_may_use(lab, busy):
    kept = {*own_keys(lab.exeat.home), SECRET.encode()}
    lent = {STATIC.encode()}
    assert busy.post("key.test/", SECRET.encode()).outcome == (403, "sensitive_data")
    lab.gateway.restart()  # That request has put it there.
    assert busy.get("api.test/").status == 200
    assert found_in_memory(lab.gateway.traffic_pid, kept | lent | {UNUSED.encode()}) == lent
    assert found_in_memory(lab.gateway.process.pid, kept) >= kept - {SECRET.encode()}

    lab.exeat.run("sandbox", "revoke", busy.id)
    wait_until(lambda: not found_in_memory(lab.gateway.traffic_pid, lent), "the key to be wiped")


@pytest.mark.unsanitized
def test_both_processes_are_confined(lab, busy):
    def status_of(task):
        return dict(line.split(":\t", 1) for line in (task / "status").read_text().splitlines())

    opening_binding_and_killing = 0x422
    for pid, kept in (
        (lab.gateway.process.pid, opening_binding_and_killing),
        (lab.gateway.traffic_pid, 0),
    ):
        # The kernel gives root the files of a process that cannot be dumped.
        assert Path(f"/proc/{pid}/mem").stat().st_uid == Path("/proc/1").stat().st_uid
        for status in map(status_of, Path(f"/proc/{pid}/task").iterdir()):
            assert (status["Seccomp"], status["NoNewPrivs"]) == ("2", "1")
            assert int(status["CapPrm"], 16) & ~kept == 0
    assert "0" not in status_of(Path(f"/proc/{lab.gateway.traffic_pid}"))["Uid"].split()


def test_neither_process_outlives_the_other(lab, busy):
    gateway = lab.gateway
    traffic = gateway.traffic_pid
    gateway.kill()
    wait_until(lambda: not is_running(traffic), "the traffic process to end")
    gateway.start()
    os.kill(gateway.traffic_pid, signal.SIGKILL)
    gateway.wait_for_line("the traffic process has ended by signal 9")
    assert gateway.wait() != 0
    with pytest.raises(ConnectionRefusedError):
        busy.dial(gateway.proxy)


class Impostor:
    """Speaks for the traffic process, which is stopped. See gateway/channel/requests.h."""

    UNSEAL, ENROL_JWT = 0, 10
    PIDFD_GETFD = 438

    def __init__(self, pid):
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: "State:\tT" in Path(f"/proc/{pid}/status").read_text(), "it to stop")
        process = os.pidfd_open(pid)
        self.channel = socket.socket(
            fileno=ctypes.CDLL(None).syscall(self.PIDFD_GETFD, process, 3, 0)
        )
        os.close(process)

    def send(self, frame):
        self.channel.sendall(struct.pack("=I", len(frame)) + frame)

    def ask(self, kind, body):
        """Gives the answer, whose first byte is 1 unless it is a refusal."""
        self.send(bytes([kind + 2, 127]) + body)
        while True:
            [size] = struct.unpack("=I", self.channel.recv(4, socket.MSG_WAITALL))
            frame = self.channel.recv(size, socket.MSG_WAITALL)
            if frame[0] == 0:
                return frame[2:]
            self.send(b"\0" + frame[1:] + b"\1\0\0")  # It is asked for its gauges once a second.

    def unseal(self, sandbox, name, owner=""):
        texts = [bytes([len(text)]) + text.encode() for text in (sandbox, name, owner)]
        return self.ask(self.UNSEAL, texts[0] + b"\1" + texts[1] + texts[2])


def test_the_key_holder_lends_nothing_else_whatever_it_is_asked(lab, busy):
    ended, bare = lab.gateway.register(), lab.gateway.register(profile="default")
    lab.exeat.run("sandbox", "revoke", ended.id)
    impostor = Impostor(lab.gateway.traffic_pid)
    with impostor.channel:
        assert STATIC.encode() in impostor.unseal(busy.id, "api")
        imprint = impostor.unseal(busy.id, "crm")
        assert (imprint[0], SECRET.encode() in imprint) == (1, False)
        for wish in (
            (busy.id, "other"),
            (busy.id, "ca", "system"),
            (ended.id, "api"),
            (bare.id, "api"),
            (busy.name, "api"),
            ("", "api"),
        ):
            assert impostor.unseal(*wish)[0] == 0, wish
        assert impostor.ask(impostor.ENROL_JWT, b"\5a.b.c")[0] == 0
        impostor.send(b"\x7f\0no such request")
        lab.gateway.wait_for_line("it has stopped making sense")
    assert lab.gateway.wait() != 0


def test_what_an_ended_sandbox_asks_for_is_recorded_only_in_part(lab):
    sandbox = lab.serve_with_key().register()
    lab.exeat.run("sandbox", "revoke", sandbox.id)
    assert sandbox.get(f"api.test/files/{SECRET}").outcome == (403, "revoked")
    record = lab.exeat.record("request")
    assert (record["host"], record["path"]) == ("api.test", f"/files/{SECRET[:4]}...")
