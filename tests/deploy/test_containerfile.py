"""What can be said of the image without building it."""

import re

import pytest

from harness.program import ROOT
from rig.networks import RECIPES
from tests.deploy import image
from tests.deploy.programs import ToolError, run


def test_hadolint_finds_nothing():
    text = image.CONTAINERFILE.read_text()
    assert run("hadolint", "--failure-threshold=style", "-", stdin=text) == ""
    with pytest.raises(ToolError, match="DL3002"):
        run("hadolint", "-", stdin=f"{text}USER root\n")


def test_what_it_copies_is_there():
    sources = re.findall(r"^COPY (?:--\S+ )*(\S+)", image.CONTAINERFILE.read_text(), re.MULTILINE)
    assert sources and [name for name in sources if not (ROOT / name).exists()] == []


def test_its_user_is_the_one_that_the_rules_let_out():
    assert f"define gateway_uid = {image.USER}\n" in (RECIPES / "pod.nft").read_text()
