"""Runs clang-tidy on every unit of a build, but for those that passed with the same inputs.

usage: python -m tools.tidy BUILD_FOLDER [PATH...]

A pass is remembered under a digest of the tool's version, its settings, the flags, the source and
every header that it includes. Paths count from the project's root, so checkouts share passes.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

# Older versions walk every system header too, which takes over twice as long.
TIDY = "clang-tidy-22"
# The flags are GCC's, and GCC has already judged its own warnings.
TIDY_OPTIONS = ("--quiet", "--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-error")
FORGET_AFTER_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class Unit:
    source: Path
    # Our files in it: itself, or those that CMake joined. Alone they take five times as long.
    parts: tuple[Path, ...]
    folder: Path
    # The compiler and its flags, without the files that it reads and writes.
    command: tuple[str, ...]

    @property
    def place(self) -> Path:
        return Path(os.path.commonpath(self.parts))


@dataclass(frozen=True)
class Outcome:
    unit: Unit
    passed: bool
    remembered: bool = False
    output: str = ""
    seconds: float = 0


class Runner:
    def __init__(self, root: Path, build: Path, cache: Path) -> None:
        self._root = root
        self._build = build
        self._cache = cache
        self._settings = root / ".clang-tidy"
        # Its other lines name the processor.
        self._version = _output_of(TIDY, "--version").splitlines()[0]
        self._digest_of = functools.cache(_digest_of)
        cache.mkdir(parents=True, exist_ok=True)

    def units(self) -> list[Unit]:
        units = {}
        for entry in json.loads((self._build / "compile_commands.json").read_text()):
            command = [word for word in shlex.split(entry["command"]) if "pch-pre" not in word]
            # What is included is GCC's precompiled header, which clang cannot read.
            for flag in {"-o", "-c", "-include"}.intersection(command):
                at = command.index(flag)
                del command[at : at + 2]
            source = Path(entry["file"])
            parts = tuple(filter(self._is_ours, _sources_in(source)))
            if parts:
                units[source] = Unit(source, parts, Path(entry["directory"]), tuple(command))
        return list(units.values())

    def check(self, unit: Unit) -> Outcome:
        try:
            inputs = self._inputs(unit)
        except subprocess.CalledProcessError as error:
            return Outcome(unit, passed=False, output=error.stderr)
        stamp = self._cache / self._key(unit, inputs)
        if stamp.exists():
            stamp.touch()
            return Outcome(unit, passed=True, remembered=True)

        started = time.monotonic()
        options = [*TIDY_OPTIONS, f"--config-file={self._settings}"]
        command = [TIDY, *options, str(unit.source), "--", *unit.command[1:]]
        done = subprocess.run(command, cwd=self._root, capture_output=True, text=True)
        passed = done.returncode == 0
        # A file that was edited meanwhile may not be the one that passed.
        if passed and all(_digest_of(path) == self._digest_of(path) for path in inputs):
            stamp.touch()
        output = "" if passed else done.stdout or done.stderr
        return Outcome(unit, passed, output=output, seconds=time.monotonic() - started)

    def forget_old_passes(self) -> None:
        for stamp in self._cache.iterdir():
            if time.time() - stamp.stat().st_mtime > FORGET_AFTER_SECONDS:
                stamp.unlink(missing_ok=True)

    def _is_ours(self, source: Path) -> bool:
        return source.suffix == ".cc" and source.is_relative_to(self._root)

    def _inputs(self, unit: Unit) -> list[Path]:
        rule = _output_of(*unit.command, "-M", "-MT", "unit", str(unit.source), cwd=unit.folder)
        names = shlex.split(rule.replace("\\\n", " "))[1:]
        return [*(unit.folder / name for name in names), self._settings]

    def _key(self, unit: Unit, inputs: list[Path]) -> str:
        files = (f"{path} {self._digest_of(path)}" for path in inputs)
        text = "\n".join([self._version, *TIDY_OPTIONS, *unit.command, *files])
        return hashlib.sha256(text.replace(str(self._root), "").encode()).hexdigest()


def _sources_in(compiled: Path) -> list[Path]:
    if compiled.parent.name != "Unity":
        return [compiled]
    return [Path(name) for name in re.findall(r'^#include "(.+)"$', compiled.read_text(), re.M)]


def _digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _output_of(*command: str, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=True).stdout


def main(arguments: list[str]) -> int:
    if not arguments:
        raise SystemExit(__doc__)
    root = Path(__file__).resolve().parent.parent
    build, *paths = (Path(argument).resolve() for argument in arguments)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "exeat-dev/tidy"
    runner = Runner(root, build, cache)
    units = [
        unit
        for unit in runner.units()
        if any(part.is_relative_to(path) for part in unit.parts for path in paths or [root])
    ]
    # The longest first, so that no core idles at the end.
    units.sort(key=lambda unit: -len(unit.parts))
    if not units:
        raise SystemExit(f"{build}/compile_commands.json names no such C++ file")

    outcomes = []
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for future in as_completed([pool.submit(runner.check, unit) for unit in units]):
            outcomes.append(outcome := future.result())
            if not outcome.remembered:
                name = outcome.unit.place.relative_to(root)
                print(f"[{len(outcomes)}/{len(units)}] {name} ({outcome.seconds:.0f} s)")
                print(outcome.output, end="", flush=True)
    runner.forget_old_passes()

    failed = sum(not outcome.passed for outcome in outcomes)
    unchanged = sum(outcome.remembered for outcome in outcomes)
    print(f"{len(units)} units: {failed} failed, {unchanged} unchanged since they last passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
