"""Whatever a release offered to programs is still there, unchanged. Later releases only add."""

import json
from pathlib import Path

import pytest

from interface import PARTS

RELEASES = sorted((Path(__file__).parents[1] / "samples").glob("interface-*.json"))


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
    assert len(RELEASES) >= 2 and today
    for release in RELEASES:
        assert breaks(json.loads(release.read_text()).get(part, {}), today) == [], release.name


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
