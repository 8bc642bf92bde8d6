"""The origins that proxies forward to: nginx, whose log is the proof, and this process."""

import socket
import string
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench import content
from bench.system import (
    PATIENCE_S,
    ROOT,
    Address,
    Command,
    Process,
    expect,
    program,
    run,
    started,
    wait_until,
)

MIB = 1 << 20
HOST = "api.bench.test"
TOKEN_HOST = "login.bench.test"
HOSTILE_HOST = "hostile.bench.test"
KEY = "made-up-7Hq2xLw9Rt4Vb6Nc1Zk8Ms3Pd5"
CIPHER = "TLS_AES_128_GCM_SHA256"
ADDRESS = ("127.0.0.1", 8443)
# Where this process is the origin, for workloads that need both ends in hand.
OWN_ADDRESS = ("127.0.0.1", 8444)
TOKENS = ("127.0.0.1", 8445)
SINK = ("127.0.0.1", 8080)
BULK_SIZE = 8 * MIB


class Template(string.Template):
    delimiter = "@"  # nginx needs the dollar sign.


def spelled(address: Address) -> str:
    return f"{address[0]}:{address[1]}"


def nginx_command(config: Path) -> Command:
    return [program("nginx"), "-p", config.parent, "-c", config]


@contextmanager
def listening() -> Iterator[socket.socket]:
    with socket.create_server(OWN_ADDRESS) as listener:
        listener.settimeout(PATIENCE_S)
        try:
            yield listener
        finally:
            listener.shutdown(socket.SHUT_RDWR)  # Unlike closing, this wakes a thread in accept.


def accept(listener: socket.socket) -> socket.socket:
    connection, _ = listener.accept()
    connection.settimeout(PATIENCE_S)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


class Origin:
    """nginx, with /small and /bulk to fetch, /upload to post to, and /stored to put."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files = folder / "files"
        self.ca = folder / "ca.pem"
        # A certificate and its key, which the proxies that have no CA show too.
        self.identity = folder / "identity.pem"
        self.bulk = content.transcript(BULK_SIZE)
        self.small = self.bulk[:1024]
        self._log = folder / "access.log"

        self.files.mkdir(parents=True)
        (self.files / "small").write_bytes(self.small)
        (self.files / "bulk").write_bytes(self.bulk)
        self._make_certificates()

    def render(self, name: str, folder: Path, **values: object) -> Path:
        """Writes the config `name` into `folder`, filled in."""
        text = Template((ROOT / "bench/configs" / name).read_text()).substitute(
            values,
            folder=self.folder,
            ca=self.ca,
            identity=self.identity,
            host=HOST,
            key=KEY,
            cipher=CIPHER,
        )
        (folder / name).write_text(text)
        return folder / name

    @contextmanager
    def serving(self) -> Iterator[Process]:
        self.render("nginx-main.conf", self.folder)
        self.render("nginx-http.conf", self.folder)
        addresses = {"origin": spelled(ADDRESS), "sink": spelled(SINK), "tokens": spelled(TOKENS)}
        config = self.render(
            "origin.conf", self.folder, log=self._log, files=self.files, **addresses
        )
        with started(nginx_command(config), self.folder) as process:
            process.wait_for_listener(ADDRESS)
            yield process

    @contextmanager
    def expecting(self, requests: int, *, upload: int = 0, download: int = 0) -> Iterator[None]:
        """Checks that the block brought just these requests here, each with bodies this large."""
        self._log.write_bytes(b"")
        yield
        wait_until("the origin's log", lambda: self._log.read_bytes().count(b"\n") >= requests)
        lines = self._log.read_text().splitlines()
        expect("requests at the origin", len(lines), requests)
        for status, received, sent, cipher in map(str.split, set(lines)):
            expect(f"the origin's status {status} is 2xx", status[0] == "2", True)
            expect("the origin got the whole body", int(received) > upload, True)
            expect("bytes from the origin", int(sent), download)
            expect("cipher at the origin", cipher, CIPHER)

    def repeat_bulk(self, times: int) -> str:
        """Returns the path at which the origin serves that."""
        file = self.files / f"bulk-{times}"
        if not file.exists():
            with file.open("wb") as out:
                out.writelines([self.bulk] * times)
        return f"/{file.name}"

    def _make_certificates(self) -> None:
        request = [program("openssl"), "req", "-x509", "-days", "2", "-noenc", "-newkey", "ec"]
        request += ["-pkeyopt", "ec_paramgen_curve:P-256"]
        ca_key, leaf, key = (self.folder / name for name in ("ca.key", "leaf.pem", "leaf.key"))
        root = ["-subj", "/CN=Bench CA", "-addext", "keyUsage=critical,keyCertSign"]
        run([*request, *root, "-out", self.ca, "-keyout", ca_key])
        server = ["-subj", f"/CN={HOST}", "-addext", "subjectAltName=DNS:*.bench.test"]
        server += ["-addext", "basicConstraints=critical,CA:FALSE"]
        run([*request, *server, "-CA", self.ca, "-CAkey", ca_key, "-out", leaf, "-keyout", key])
        self.identity.write_text(leaf.read_text() + key.read_text())
