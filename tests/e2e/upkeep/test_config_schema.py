"""The JSON Schema knows the keys that the loader does, and no others."""

import json
import re

import jsonschema
import pytest
import yaml

from harness.program import ROOT

SCHEMA = json.loads((ROOT / "config/schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)


def keys_in(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else ():
        yield from keys_in(part)


def test_it_has_every_key_that_the_loader_checks_for(exeat):
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    assert exeat.json("schema") == SCHEMA
    # These two read files that are built in.
    sources = (
        path for path in ROOT.glob("config/*.cc") if path.stem not in ("presets", "catalogue")
    )
    starts = r"check_keys\(|check_credential_keys\(\s*node,|known|k(?:Use|Placement)Keys =[^{]*"
    lists = rf"(?:{starts})\s*\{{([^}}]*)\}}"
    known = {
        key
        for path in sources
        for keys in re.findall(lists, path.read_text())
        for key in re.findall(r'"(\w+)"', keys)
    }
    assert set(keys_in(SCHEMA)) == known


def test_the_starter_and_the_configs_in_the_docs_fit_it(exeat):
    exeat.run("init")
    texts = [exeat.config.read_text()]
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        texts += re.findall(r"```yaml\n(.*?)```", page.read_text(), re.S)
    # As YAML 1.2 has it, a date is a text.
    documents = [json.loads(json.dumps(yaml.safe_load(text), default=str)) for text in texts]
    configs = [
        each
        for each in documents
        if isinstance(each, dict) and each.keys() <= SCHEMA["properties"].keys()
    ]
    assert len(configs) > 15
    for config in configs:
        VALIDATOR.validate(config)


@pytest.mark.parametrize(
    "text",
    [
        "profils: {}",
        "listen: [{mode: admin, address: '127.0.0.1:1'}]",
        "profiles: {a: {rules: [{allow: a.test, credentail: x}]}}",
        "profiles: {a: {rules: [{allow: a.test, deny: b.test}]}}",
        "profiles: {a: {rules: [{allow: a.test, marks: [secret]}]}}",
        "profiles: {a: {limits: {connections: 0}}}",
    ],
)
def test_it_refuses_what_the_loader_does(lab, text):
    (file := lab.folder / "bad.yaml").write_text(text)
    lab.exeat.run("check", "--config", file, status=1)
    assert not VALIDATOR.is_valid(yaml.safe_load(text))
