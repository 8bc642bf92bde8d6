"""Runs the exeat program in a home of its own."""

import contextlib
import json
import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import zstandard

from harness.waiting import PATIENCE, wait_until

ROOT = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("EXEAT_BINARY", ROOT / "build/exeat")).resolve()

# The caller's proxy and trust settings must not reach a test. These find tools and the image.
INHERITED_VARIABLES = (
    *("PATH", "HOME", "XDG_CACHE_HOME", "TMPDIR"),
    *("EXEAT_ACCELERATOR", "EXEAT_MONITOR"),
)
SANITIZER_REPORT = re.compile(r"runtime error:|(Address|Leak|UndefinedBehavior)Sanitizer")

Record = dict[str, Any]


def findings(record: Record) -> list[tuple[str, str, int]]:
    return [(each["detector"], each["action"], each["count"]) for each in record["findings"]]


def segment_text(path: Path) -> bytes:
    """Empty if it has just expired."""
    for form in (path, path.with_name(f"{path.name}.zst")):
        with contextlib.suppress(FileNotFoundError), form.open("rb") as file:
            if form.suffix != ".zst":
                return file.read()
            return zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True).read()
    return b""


def clean_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ}


class Exeat:
    def __init__(self, folder: Path) -> None:
        self.home = folder / "home"
        self.config = self.home / "exeat.yaml"
        # A test may put a wrapper first, to run it as another user or in another namespace.
        self.program: list[str | Path] = [BINARY]
        # What every process has printed. Whoever starts one without `run` adds its output here.
        self.output: list[str] = []
        self._folder = folder
        self.env = clean_environment() | {
            "EXEAT_HOME": str(self.home),
            "ASAN_OPTIONS": f"log_path={folder}/sanitizer",
            "UBSAN_OPTIONS": f"log_path={folder}/sanitizer:print_stacktrace=1",
            "TSAN_OPTIONS": f"log_path={folder}/sanitizer",
        }

    def run(
        self,
        *arguments: str | Path,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        status: int | None = 0,
        timeout: float = PATIENCE,
    ) -> subprocess.CompletedProcess[str]:
        """Runs one command, which must exit with `status` unless that is None."""
        done = subprocess.run(
            [*self.program, *arguments],
            input=stdin,
            env={**self.env, **(env or {})},
            cwd=self._folder,
            capture_output=True,
            errors="replace",
            timeout=timeout,
            # With no terminal to find, a prompt cannot hang the test.
            start_new_session=True,
        )
        self.output += [done.stdout, done.stderr]
        assert status in (None, done.returncode), f"{arguments}: {done.returncode}: {done.stderr}"
        return done

    def json(self, *arguments: str) -> Any:
        return json.loads(self.run(*arguments, "--json").stdout)

    def refusal(self, *arguments: str | Path, **options: Any) -> str:
        """Runs a command that must fail with one line and change nothing. Returns the line."""
        before = self.files()
        done = self.run(*arguments, status=1, **options)
        assert len(done.stderr.splitlines()) == 1, done.stderr
        assert self.files() == before
        return done.stderr

    def set_secret(self, name: str, value: str, *options: str) -> None:
        self.run("secret", "set", name, *options, stdin=value)

    def files(self) -> dict[Path, bytes]:
        # A running gateway signs its log, and brings the head up to date, at a time of its own.
        is_running = (self.home / "admin.sock").exists()
        paths = (p for p in self.home.rglob("*") if not (is_running and p.match("audit/head.*")))
        files = {path: path.read_bytes() for path in paths if path.is_file()}
        for path in self.audit_files() if is_running else []:
            files[path] = re.sub(rb'.*"type":"checkpoint".*\n', b"", files[path])
        return files

    def audit_files(self) -> list[Path]:
        """Each segment once, compressed or not."""
        paths = sorted(self.home.glob("audit/*.jsonl*"), reverse=True)
        return sorted({path.name.partition(".")[0]: path for path in paths}.values())

    def audit_lines(self) -> list[bytes]:
        """Read straight from disk, without a last line that is still being written."""
        texts = map(segment_text, self.audit_files())
        return [line for text in texts for line in text.split(b"\n")[:-1]]

    def records(self, kind: str | None = None, **members: object) -> list[Record]:
        """The audit records of one type that have these members; with no type, no checkpoints."""
        wanted = members | ({"type": kind} if kind else {})
        records = (
            r for r in map(json.loads, self.audit_lines()) if kind or r["type"] != "checkpoint"
        )
        return [r for r in records if all(r.get(key) == value for key, value in wanted.items())]

    def record(self, kind: str, **members: object) -> Record:
        """Waits for a record that has these members, and returns the last."""
        return wait_until(lambda: self.records(kind, **members), f"a {kind} record {members}")[-1]

    def result_of(self, path: str) -> Record:
        return self.record("result", id=self.record("request", path=path)["id"])

    def sanitizer_reports(self) -> list[str]:
        # GCC's UBSan ignores log_path when ASan is linked too, and prints on standard error.
        printed = [*self.output, *map(_text, self.home.glob("gateway.log"))]
        logged = map(_text, self._folder.glob("sanitizer.*"))
        return [text for text in (*printed, *logged) if SANITIZER_REPORT.search(text)]


def _text(path: Path) -> str:
    return path.read_text(errors="replace")
