"""Completion in real shells, and the metrics before Prometheus's own linter."""

import os
import pty
import subprocess

import pytest

from harness.launch import read_until
from harness.program import ROOT

CASES = {
    "exeat appro": "approvals",
    "exeat sandbox rev": "revoke",
    "exeat sandbox revoke wor": "worker",
    "exeat allow --fr": "--from",
    "exeat run --profile ag": "agent",
    "exeat run --isolation process --preset hugg": "huggingface",
    "exeat token create ci --role app": "approver",
}
SET_UP = {
    "bash": (("bash", "--norc", "-i"), "source <(exeat completion bash)"),
    "zsh": (("zsh", "-f", "-i"), "autoload compinit; compinit -uD; source <(exeat completion zsh)"),
}


def test_the_metrics_pass_promtool(lab, api, run):
    lab.origin()
    lab.serve("api.test").register().get("api.test/")
    promtool = ROOT / ".cache/prometheus/usr/bin/promtool"
    assert run(promtool, "check", "metrics", stdin=api("GET", "/metrics").decode()) == ""


def test_fish_completes(lab, run):
    lab.serve().register("--name", "worker")
    for typed, word in CASES.items():
        script = "exeat completion fish | source; complete -C $argv[1]"
        assert run("fish", "--no-config", "-c", script, typed, HOME=str(lab.folder)).split() == [
            word
        ]


@pytest.mark.parametrize("shell", SET_UP)
def test_a_tab_completes(lab, shell):
    lab.serve().register("--name", "worker")
    command, set_up = SET_UP[shell]
    terminal, other = pty.openpty()
    env = lab.exeat.env | {"TERM": "vt100", "HOME": str(lab.folder)}
    with subprocess.Popen(
        ["setsid", "--ctty", *command], stdin=other, stdout=other, stderr=other, env=env
    ) as process:
        try:
            os.write(terminal, f"{set_up}; bindkey -e; echo rea''dy\n".encode())
            read_until(terminal, b"ready")
            for typed, word in CASES.items():
                # Ctrl-A goes back to the start, so that the line is printed and not run.
                os.write(terminal, f"{typed}\t\x01printf '<%s>' \n".encode())
                read_until(terminal, f"<{word}>".encode())
        finally:
            process.kill()
            os.close(terminal)
            os.close(other)
