"""Runs Helm on the chart."""

import json
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped]

from tests.deploy.programs import DEPLOY, run

CHART = DEPLOY / "helm/exeat"
EXAMPLES = DEPLOY / "helm/examples"
IMAGE = "registry.test/exeat"

Object = dict[str, Any]


def helm(*command: str | Path, examples: str, values: Object | None = None) -> str:
    """`examples` names files of values, with spaces between. `values` come after them."""
    files = [f"--values={EXAMPLES / name}.yaml" for name in examples.split()]
    last = {"image": {"repository": IMAGE}} | (values or {})
    return run("helm", *command, CHART, *files, "--values=-", stdin=json.dumps(last))


def render(examples: str, values: Object | None = None, release: str = "exeat") -> list[Object]:
    text = helm("template", "--namespace=exeat", release, examples=examples, values=values)
    return [each for each in yaml.safe_load_all(text) if each]


def only(objects: list[Object], kind: str, **metadata: str) -> Object:
    (found,) = (
        each
        for each in objects
        if each["kind"] == kind and metadata.items() <= each["metadata"].items()
    )
    return found


def pod_of(stateful_set: Object) -> Object:
    """Its first pod, as its controller would make it."""
    template, metadata = stateful_set["spec"]["template"], stateful_set["metadata"]
    name = f"{metadata['name']}-0"
    claims = [
        {"name": volume, "persistentVolumeClaim": {"claimName": f"{volume}-{name}"}}
        for claim in stateful_set["spec"].get("volumeClaimTemplates", [])
        for volume in [claim["metadata"]["name"]]
    ]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": template["metadata"] | {"name": name, "namespace": metadata["namespace"]},
        "spec": template["spec"] | {"volumes": template["spec"]["volumes"] + claims},
    }
