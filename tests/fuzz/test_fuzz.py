"""Runs each fuzz target on its seeds, on all that has ever broken it, and then on new inputs."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from seeds import SEEDS

ROOT = Path(__file__).parents[2]
PROGRAM = ROOT / "build-fuzz/fuzz"
SECONDS = int(os.environ.get("EXEAT_FUZZ_SECONDS", "5"))
SANITIZERS = {"ASAN_OPTIONS": "allow_addr2line=1", "UBSAN_OPTIONS": "print_stacktrace=1"}


def test_every_target_has_seeds():
    listing = subprocess.run([PROGRAM, "-runs=1"], capture_output=True, text=True).stderr
    assert set(re.findall(r"^  (\w+)$", listing, re.MULTILINE)) == set(SEEDS)


@pytest.mark.timeout(SECONDS + 300)
@pytest.mark.parametrize("target", SEEDS)
def test_no_input_breaks(target, tmp_path):
    (seeds := tmp_path / "seeds").mkdir()
    for number, seed in enumerate(SEEDS[target]()):
        (seeds / str(number)).write_bytes(seed)
    # What it learns stays, so that each run goes on from the last.
    (corpus := ROOT / ".cache/fuzz" / target).mkdir(parents=True, exist_ok=True)
    found = Path(__file__).parent / "found" / target
    options = [f"-max_total_time={SECONDS}", "-max_len=8192", "-timeout=25", "-print_final_stats=1"]
    done = subprocess.run(
        [PROGRAM, *options, f"-artifact_prefix={corpus}-", corpus, seeds]
        + ([found] if found.exists() else []),
        env=os.environ | SANITIZERS | {"EXEAT_FUZZ_TARGET": target},
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    corpus.with_suffix(".log").write_text(done.stderr)
    if done.returncode != 0:
        pytest.fail(done.stderr[-8000:], pytrace=False)
    reached = re.search(r"DONE +cov: (\d+)", done.stderr)
    assert reached and int(reached[1]) > 50, "the target reaches next to nothing of the product"
