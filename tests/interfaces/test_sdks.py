"""Each SDK is built as a package and installed outside the checkout, and then used."""

import shutil
import sys

import pytest

from harness.api import listeners
from harness.lab import SECRET
from harness.program import ROOT

PROGRAMS = ROOT / "tests/interfaces/programs"


def install_python(run, folder):
    """Gives the commands for the example and for the program that uses everything."""
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    pip = (sys.executable, "-m", "pip", "--disable-pip-version-check")
    run(*pip, "wheel", "--no-index", "--no-build-isolation", ROOT / "sdk/python")
    python = folder / "venv/bin/python"
    run(*pip, "--python", python, "install", "--no-index", *folder.glob("*.whl"))
    assert list(folder.glob("venv/**/exeat/py.typed"))
    return [
        (python, program)
        for program in (ROOT / "sdk/python/examples/hello.py", PROGRAMS / "with_sdk.py")
    ]


def install_typescript(run, folder):
    source = shutil.copytree(
        ROOT / "sdk/typescript",
        folder / "source",
        ignore=shutil.ignore_patterns("dist", "node_modules"),
    )
    (source / "node_modules").symlink_to(ROOT / "node_modules")
    npm = ("npm", "--offline", "--no-audit", "--no-fund", "--cache", folder / "npm")
    run(*npm, "pack", "--pack-destination", folder, cwd=source)
    (folder / "package.json").write_text("{}")
    run(*npm, "install", *folder.glob("*.tgz"))
    for program in (source / "examples/hello.mjs", PROGRAMS / "with_sdk.mts"):
        shutil.copy(program, folder)
    options = (
        "--strict",
        "--module",
        "nodenext",
        "--target",
        "es2022",
        "--lib",
        "es2023,esnext.disposable",
    )
    types = ("--typeRoots", ROOT / "node_modules/@types", "--types", "node")
    run(ROOT / "node_modules/.bin/tsc", *options, *types, "with_sdk.mts")
    return [("node", "hello.mjs"), ("node", "with_sdk.mjs")]


@pytest.mark.parametrize("install", [install_python, install_typescript])
def test_the_example_runs_on_the_socket_and_all_the_rest_over_tls(lab, api, run, install):
    example, everything = install(run, lab.folder)
    own, deploy = lab.origin("own.test"), lab.origin("deploy.test")
    address, listen = listeners(lab, "api")
    lab.serve(
        {"allow": "deploy.test", "credential": "deploy"},
        {"ask": "DELETE own.test"},
        credentials={"deploy": {"hosts": ["deploy.test"], "header": "x-key", "grant": "required"}},
        secrets={"deploy": SECRET},
        listen=listen,
    )
    printed = run(*example).splitlines()
    assert sorted(printed[:4]) == ["exit status 0", "step 1", "step 2", "step 3"]
    assert "no_rule" in printed[4] and printed[5:] == ["deny GET example.org"]

    remote = {"EXEAT_URL": f"https://{address}", "EXEAT_TOKEN": api.as_role(address, "admin").token}
    assert (
        run(
            *everything,
            **remote,
            EXEAT_CA_FILE=str(lab.exeat.home / "ca.pem"),
            EXEAT_HOME="/nowhere",
        )
        == "done\n"
    )
    assert own.requests[0].headers.get("x-api-key") == "a made-up key/7c1e-Basalt"
    assert [request.headers.get("x-key") for request in deploy.requests] == [SECRET] * 2
