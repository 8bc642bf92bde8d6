"""The docs point only at what exists."""

import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for words, path, anchor in re.findall(
        r"\[([^]]*)]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
        if test := re.fullmatch(r"`(test_\w+)`", words):
            assert f"def {test[1]}(" in target.read_text()


def test_the_table_of_limits_has_real_names_and_every_key():
    table = (ROOT / "docs/limits.md").read_text().partition("## Every limit")[2]
    folders = ("gateway", "inspect", "policy")
    source = "".join(
        file.read_text() for name in folders for file in (ROOT / name).rglob("*.[ch]*")
    )
    constants = set(re.findall(r"`(k[A-Z]\w+)`", table))
    assert len(constants) > 30
    assert constants <= set(re.findall(r"constexpr [\w:]+ (k\w+)", source))

    schema = json.loads((ROOT / "config/schema.json").read_text())
    limits = schema["$defs"]["profile"]["properties"]["limits"]["properties"]
    assert set(re.findall(r"`limits\.(\w+)`", table)) == set(limits)
