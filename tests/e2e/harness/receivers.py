"""Real receivers of logs: rsyslog, and one built on OpenTelemetry's own protobuf package."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

from opentelemetry.proto.collector.logs.v1 import logs_service_pb2

from harness import pki
from harness.lab import ORIGIN_CA, Lab, address_text, free_address
from harness.origin import Exchange
from harness.program import ROOT
from harness.waiting import PATIENCE, wait_until

UNPACKED = ROOT / ".cache/rsyslog/usr"

# Each message as rsyslog has parsed it.
RSYSLOG_CONFIG = """
global(maxMessageSize="64k" workDirectory="{folder}" {certificates})
module(load="imtcp" {driver})
input(type="imtcp" address="{ip}" port="{port}")
template(name="parts" type="string" string="%protocol-version% %syslogfacility% \
%syslogseverity-text% %timereported:::date-rfc3339% %app-name% %msgid% %msg%\\n")
if $inputname == "imtcp" then action(type="omfile" file="{folder}/received" template="parts")
"""


class Rsyslog:
    """With TLS it takes only clients that have a certificate of the origins' CA."""

    def __init__(self, lab: Lab, identity: pki.Identity | None) -> None:
        self._folder = folder = lab.folder / "rsyslog"
        self._address = ip, port = free_address()
        self._process: subprocess.Popen[bytes] | None = None
        folder.mkdir()
        (folder / "received").touch()
        lab.addresses["logs.test"] = address_text(self._address)
        certificates = driver = ""
        if identity:
            files = {
                "CAFile": ORIGIN_CA.certificate_pem,
                "CertFile": identity.certificate_pem,
                "KeyFile": identity.key_pem,
            }
            for name, text in files.items():
                (folder / name).write_text(text)
                certificates += f' defaultNetstreamDriver{name}="{folder / name}"'
            driver = 'streamDriver.name="gtls" streamDriver.mode="1"'
            driver += ' streamDriver.authMode="x509/certvalid"'
        config = RSYSLOG_CONFIG.format(
            folder=folder, certificates=certificates, driver=driver, ip=ip, port=port
        )
        (folder / "config").write_text(config)

    def start(self) -> None:
        program = shutil.which("rsyslogd", path=f"{UNPACKED}/sbin:/usr/sbin")
        assert program, "rsyslog is missing; ./dev test unpacks it"
        modules = [f"-M{path}/" for path in UNPACKED.glob("lib/*/rsyslog")]
        self._process = subprocess.Popen(
            [program, "-n", "-iNONE", *modules, f"-f{self._folder}/config"]
        )
        wait_until(self._is_listening, "rsyslog to listen")

    def close(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.wait(PATIENCE)

    def messages(self) -> list[list[str]]:
        """Version, facility, severity, time, program, id and text."""
        return [
            line.split(" ", 6) for line in (self._folder / "received").read_text().split("\n")[:-1]
        ]

    def _is_listening(self) -> bool:
        # A connection that ends before its handshake makes rsyslog 8.2302 close a file twice.
        return f":{self._address[1]:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()


class OtlpReceiver:
    def __init__(self, lab: Lab, host: str = "otel.test") -> None:
        self.records: list[Any] = []
        self.resource: dict[str, Any] = {}
        # What it answers in place of taking a request; the most bytes and the records it refuses.
        self.status = 200
        self.limit = 1 << 30
        self.rejects = 0
        self.origin = lab.origin(host)
        self.origin.route("/v1/logs")(self._receive)

    def bodies(self) -> list[bytes]:
        return [record.body.string_value.encode() for record in self.records]

    def _receive(self, exchange: Exchange) -> None:
        body = exchange.read_all()
        if self.status != 200 or len(body) > self.limit:
            return exchange.respond(status=413 if self.status == 200 else self.status)
        assert exchange.headers.get("content-type") == "application/x-protobuf"
        request = logs_service_pb2.ExportLogsServiceRequest.FromString(body)
        size = request.ByteSize()
        request.DiscardUnknownFields()
        assert request.ByteSize() == size
        (logs,) = request.resource_logs
        self.resource = attributes_of(logs.resource)
        self.records += [record for scope in logs.scope_logs for record in scope.log_records]
        answer = logs_service_pb2.ExportLogsServiceResponse()
        answer.partial_success.rejected_log_records = self.rejects
        return exchange.respond(answer.SerializeToString())


def attributes_of(message: Any) -> dict[str, Any]:
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in message.attributes}


def without_repeats(lines: list[bytes]) -> list[bytes]:
    """Fails unless each is the next record, or one that has come before."""
    kept: list[bytes] = []
    for line in lines:
        seq = json.loads(line)["seq"]
        assert seq <= len(kept) + 1, f"record {seq} came before record {len(kept) + 1}"
        kept[seq - 1 : seq] = [line]
    return kept
