"""Whatever a release offered to programs is still there, unchanged, but for the breaks that the changelog lists."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from interface import PARTS

ROOT = Path(__file__).parents[2]
RELEASES = sorted((ROOT / "tests/samples").glob("interface-*.json"))
CHANGELOG = (ROOT / "CHANGELOG.md").read_text("utf-8")
WHAT_BREAKS = "".join(re.findall(r"^### What breaks\n(.*?)^#", CHANGELOG, re.DOTALL | re.MULTILINE))
# By part: each difference from a release, with the words by which the changelog lists it.
LISTED_BREAKS = {
    "signatures": {
        "war_agents.evaluate games default was 10000, and is None": "`games` defaults to `None`",
        "war_agents.tournament games default was 10000, and is None": "`games` defaults to `None`",
    },
    "commands": {
        "eval --games default was 10000, and is None": "`games` defaults to `None`",
        "tournament --games default was 10000, and is None": "`games` defaults to `None`",
        "solve has lost --seed": "`war solve --seed`",
        "simulate has lost --game": "`war simulate --game`",
    },
}


def breaks(released, today, path=""):
    """What `today` has lost or changed, and what it newly demands."""
    if not (isinstance(released, dict) and isinstance(today, dict)):
        return [] if released == today else [f"{path} was {released}, and is {today}"]
    found = [f"{path} demands {key}" for key in today.keys() - released.keys() if is_required(today[key])]
    for key, facts in released.items():
        if key in today:
            found += breaks(facts, today[key], f"{path} {key}".strip())
        elif key != "required":
            found.append(f"{path} has lost {key}")
    return found


def is_required(facts):
    return isinstance(facts, dict) and facts.get("required") is True


@pytest.mark.parametrize("part", PARTS)
def test_every_release_still_works(part, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    today = PARTS[part]()
    assert len(RELEASES) >= 3 and today
    found = set()
    for release in RELEASES:
        found.update(breaks(json.loads(release.read_text()).get(part, {}), today))
    listed = LISTED_BREAKS.get(part, {})
    assert found == set(listed)
    assert [words for words in listed.values() if words not in WHAT_BREAKS] == []


def test_the_changelog_starts_with_this_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert re.search(r"^## (.+)", CHANGELOG, re.MULTILINE)[1] == version


@pytest.mark.parametrize(
    ("today", "count"),
    [
        ({"f": {"a": {"place": 0, "required": True}, "b": {"default": "1"}}, "g": {}}, 0),
        ({"f": {"a": {"place": 0, "default": "1"}}}, 0),
        ({"f": {"a": {"place": 1, "required": True}}}, 1),
        ({"f": {"a": {"place": 0, "required": True}, "b": {"required": True}}}, 1),
        ({"f": {}}, 1),
        ({}, 1),
    ],
)
def test_additions_pass_and_losses_do_not(today, count):
    assert len(breaks({"f": {"a": {"place": 0, "required": True}}}, today)) == count
