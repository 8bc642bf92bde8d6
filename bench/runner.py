"""Runs workloads against proxies in interleaved rounds."""

import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

from bench.origin import Origin
from bench.proxies import FILES, Running, serving
from bench.report import number
from bench.system import CACHE, BenchError, isolate, program, started, wait_until
from bench.workloads import Workload, check_bytes

WARM_UP = 0.1


def say(words: str) -> None:
    print(f"bench: {words}", file=sys.stderr, flush=True)


def run_isolated(benchmark: Callable[[Path], str]) -> int:
    """Prints what it returns, and gives the exit status."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        isolate()
        with tempfile.TemporaryDirectory(prefix="exeat-bench-") as folder:
            print(benchmark(Path(folder)))
    except (BenchError, OSError, subprocess.TimeoutExpired) as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


@contextmanager
def blaming(name: str, workload: Workload) -> Iterator[None]:
    try:
        yield
    except (BenchError, HTTPException, OSError) as error:
        raise BenchError(f"{name}, {workload.name}: {error}") from error


@dataclass(frozen=True)
class Runner:
    origin: Origin
    folder: Path
    cpu: int | str
    proxies: Sequence[str]
    rounds: int
    scale: float
    # Options for `perf record`, if it is to run.
    perf: str | None

    def measure(self, workload: Workload) -> dict[str, list[float]]:
        """Each workload gets new processes: one that has been busy reuses what it freed."""
        able = [name for name in self.proxies if name in workload.job.proxies]
        if not able:
            say(f"{workload.name} is left out: it is only for {', '.join(workload.job.proxies)}")
            return {}
        figures: dict[str, list[float]] = {name: [] for name in able}
        with ExitStack() as stack:
            turns = [self._start(stack, name, workload) for name in able]
            for _ in range(self.rounds if workload.is_timed else 1):
                for running in turns:
                    with blaming(running.proxy.name, workload):
                        figures[running.proxy.name].append(workload.measure(running, self.scale))
                latest = ", ".join(f"{name} {number(of[-1])}" for name, of in figures.items())
                say(f"{workload.name} ({workload.unit}): {latest}")
                turns.append(turns.pop(0))
        shutil.rmtree(self.folder / workload.name)
        return figures

    def _start(self, stack: ExitStack, name: str, workload: Workload) -> Running:
        job = workload.job
        proxy = job.proxies[name](self.origin, job, self.folder / workload.name / name)
        with blaming(name, workload):
            running = stack.enter_context(serving(proxy, self.cpu))
            if workload.is_timed:
                if job is FILES:  # The others compare every byte as they go.
                    check_bytes(proxy)
                workload.measure(running, self.scale * WARM_UP)
            if self.perf is not None:
                stack.enter_context(profiling(running, workload, self.perf))
        return running


@contextmanager
def profiling(running: Running, workload: Workload, options: str) -> Iterator[None]:
    folder = running.proxy.folder / "perf"
    folder.mkdir()
    data = CACHE / f"{running.proxy.name}-{workload.name}.perf"
    data.parent.mkdir(parents=True, exist_ok=True)
    data.unlink(missing_ok=True)
    pids = ",".join(map(str, running.process.pids()))
    command = [program("perf"), "record", f"--pid={pids}", f"--output={data}"]
    with started([*command, *shlex.split(options)], folder, stop=signal.SIGINT) as perf:
        wait_until("perf", lambda: bool(perf.pids()) and data.exists() and data.stat().st_size > 0)
        perf.settle()
        yield
    say(f"see the profile with: perf report --input {data}")
