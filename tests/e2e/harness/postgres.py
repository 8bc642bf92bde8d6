"""Debian's PostgreSQL, started by the tests. tests/fleet/setup.sh fetches it."""

import atexit
import functools
import itertools
import os
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness.waiting import PATIENCE, wait_until

UNPACKED = Path(__file__).resolve().parents[3] / ".cache/fleet"
PROGRAMS = UNPACKED / "usr/lib/postgresql/15/bin"
# It refuses to run as root. This shows it another user, who owns what root does.
AS_A_USER = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
PASSWORD = "made-up-Walnut-7731"


class Postgres:
    """It has the role `exeat`, which owns each database and is no superuser."""

    def __init__(self, folder: Path, port: int, settings: Sequence[str] = ()) -> None:
        self.port = port
        self.data = folder / "postgres"
        self._settings = [f"port={port}", f"unix_socket_directories={self.data}", *settings]
        self._process: subprocess.Popen[bytes] | None = None
        self._numbers = itertools.count()
        options = ["--auth-local=trust", "--auth-host=scram-sha-256", "--no-sync", "--no-locale"]
        command: list[str | Path] = [
            *AS_A_USER,
            PROGRAMS / "initdb",
            *options,
            "-U",
            "postgres",
            self.data,
        ]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, timeout=3 * PATIENCE)
        self.start()
        self.sql("postgres", f"CREATE ROLE exeat LOGIN PASSWORD '{PASSWORD}'")

    def start(self) -> None:
        options = [word for setting in self._settings for word in ("-c", setting)]
        with (self.data / "server.log").open("ab") as log:
            self._process = subprocess.Popen(
                [*AS_A_USER, PROGRAMS / "postgres", "-D", self.data, *options], stderr=log
            )
        ready: list[str | Path] = [PROGRAMS / "pg_isready", "--quiet", *self._address()]
        wait_until(lambda: subprocess.run(ready).returncode == 0, "PostgreSQL to start")

    def stop(self, how: signal.Signals = signal.SIGINT) -> None:
        """SIGQUIT is a crash: it writes nothing more, and must recover."""
        if self._process:
            self._process.send_signal(how)
            self._process.wait(PATIENCE)
            self._process = None

    def close(self) -> None:
        self.stop(signal.SIGQUIT)

    def new_database(self) -> str:
        name = f"exeat{next(self._numbers)}"
        self.sql("postgres", f"CREATE DATABASE {name} OWNER exeat STRATEGY FILE_COPY")
        return name

    def url(self, database: str, port: int | None = None) -> str:
        return f"postgres://exeat:{PASSWORD}@127.0.0.1:{port or self.port}/{database}"

    def sql(self, database: str, statement: str) -> str:
        """As the superuser."""
        return self.client(
            "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-d", database, stdin=statement
        )

    def client(self, program: str, *arguments: str, stdin: str = "") -> str:
        done = subprocess.run(
            [PROGRAMS / program, *self._address(), *arguments],
            input=stdin,
            capture_output=True,
            text=True,
            timeout=3 * PATIENCE,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def _address(self) -> list[str]:
        return ["-h", str(self.data), "-p", str(self.port), "-U", "postgres"]


class Databases:
    """Lends out empty ones, of a server that lasts as long as this process."""

    def __init__(self, port: int) -> None:
        folder = tempfile.TemporaryDirectory(prefix="postgres-")
        atexit.register(folder.cleanup)
        self.server = Postgres(Path(folder.name), port, ["fsync=off", "ssl=off"])
        atexit.register(self.server.close)
        self._free: list[str] = []

    def lend(self) -> str:
        return self._free.pop() if self._free else self.server.new_database()

    def take_back(self, name: str) -> None:
        self.server.sql(name, "DROP SCHEMA IF EXISTS exeat CASCADE")
        self._free.append(name)


@functools.cache
def databases(port: int) -> Databases:
    return Databases(port)
