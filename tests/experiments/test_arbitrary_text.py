"""Whatever text reaches our own parsers gives a result or a WarError, and sound text gives the right result."""

import contextlib
import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import war_agents
from war_agents.loading.names import parse
from war_agents.loading.seating import lineups_in
from war_env import WarError
from war_training import load_config, sweep
from war_training.config.document import parse as parse_yaml
from war_training.config.text import as_yaml
from war_training.runs.run_folder import flat

CHARACTERS = st.text(st.characters(), max_size=3)
NAME_PARTS = ["counter:", "sb3:", "match", "Nash", "run", "mine.py", "mine", ":", "top", ".", "..", "/", "\\", "~"]
NAME_PARTS += ["+", ",", " ", "\0", "\udc80", "\ud800", "*", "agent.safetensors", ".zip", "x" * 300]
NAMES = st.lists(st.sampled_from(NAME_PARTS) | CHARACTERS, max_size=5).map("".join)
YAML_PARTS = [
    *"\n\t :-,[]{}#&*!|>'\"%@`?\\\u00a0\u201c\u201d\ufeff\x85",
    ": ",
    "\n  ",
    "\n- ",
    "&a ",
    "*a",
    "<<: ",
    "!!int ",
]
YAML_PARTS += [
    "%YAML 1.1\n---\n",
    "%YAML 2.0\n",
    "%TAG ! x\n",
    "---\n",
    "...\n",
    '"\\U7fffffff"',
    '"\\ud800"',
    "1e999",
    "~",
]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["blitz", "win", "", "1e6"]) | NAMES,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "low", "a"]) | NAMES, inner, max_size=2)
    ),
    max_leaves=5,
)
CONFIG = (
    "steps: 100\ngame: {name: blitz, cards: 4}\nopponents:\n  run: 2\nppo:\n  entropy: 0.1\nnetwork:\n  layers: [4]\n"
)
SWEEP = "base: one.yaml\nseeds: [1, 2]\nmeasure: {against: match}\ngrid:\n  ppo.epochs: [1, 2]\n"
KEYS = sorted({*flat(load_config({"steps": 1}).model_dump()), "game", "opponents", "ppo", "network"})


@pytest.fixture(scope="module")
def home(tmp_path_factory, unbroken):
    folder = tmp_path_factory.mktemp("home")
    shutil.copytree(unbroken(), folder / "run")
    (folder / "mine.py").write_text("def top(positions): ...")
    (folder / "one.yaml").write_text(CONFIG)
    with contextlib.chdir(folder):
        yield folder


@st.composite
def edited(draw, text, parts):
    """The bytes of `text` after a few slips, in some encoding."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(st.sampled_from(parts) | CHARACTERS) + text[start + draw(st.integers(0, 8)) :]
    content = text.encode(draw(st.sampled_from(["utf-8", "utf-8", "utf-16", "cp1252"])), "replace")
    return content + draw(st.sampled_from([b"", b"", b"", b"\xff", b"\0"]))


def unless_refused(read, *arguments, **keywords):
    """What `read` returns, or None if it refuses with a message. Tests assert outside of this."""
    try:
        return read(*arguments, **keywords)
    except WarError as refusal:
        assert len(str(refusal).split()) > 3
        return None


@st.composite
def harmlessly_edited(draw, text, blank_lines):
    """The bytes of `text` with other line ends, more blank lines and spaces, and in some encoding."""
    lines = [
        line + draw(st.sampled_from(["", " ", *(f"\n{each}" for each in blank_lines)])) for line in text.splitlines()
    ]
    retyped = "\n".join(lines).replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
    return retyped.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))


@given(
    st.lists(st.sampled_from(["match", " Nash", "run", "./run/", "run@best", "mine.py:top"]), min_size=1),
    st.integers(0, 2),
)
def test_sound_agent_names_are_taken(home, names, counters):
    names = ["counter:" * counters + name.strip() for name in names]
    assert lineups_in(" , ".join(names)) == [[name] for name in names]
    assert parse(names[0]).counters == counters and callable(war_agents.load(names[0]))


@settings(max_examples=50)
@given(st.data())
def test_sound_files_read_as_clean_ones(home, samples, data):
    def plan(file):
        return sweep(file, "out", dry_run=True)["runs"]

    record = (samples / "games.jsonl").read_text()
    for text, read, blank in (
        (CONFIG, load_config, "# é"),
        (SWEEP, plan, "  # x: ["),
        (record, war_agents.replay, " "),
    ):
        (home / "any").write_text(text)
        clean = read("any")
        (home / "any").write_bytes(data.draw(harmlessly_edited(text, ["", blank])))
        assert read("any") == clean


@given(st.integers(1, 10**12), st.sampled_from(["{}", "{:_}", "{:,}", " {} ", "{}e0"]), st.floats(0, 1))
def test_sound_values_are_taken(home, steps, form, entropy):
    config = load_config("one.yaml", {"steps": form.format(steps), "ppo.entropy": repr(entropy)})
    assert (config.steps, config.ppo.entropy) == (steps, entropy)


@settings(max_examples=800)
@given(NAMES)
def test_agent_names(home, name):
    assert all(unless_refused(lineups_in, name) or ())
    if full := unless_refused(parse, name):
        assert isinstance(full.short, str) and parse(str(full), home / "run").counters == full.counters
    if (agent := unless_refused(war_agents.load, name)) is not None:
        assert full and callable(agent)


@settings(max_examples=300)
@given(edited(CONFIG, YAML_PARTS) | st.binary(max_size=30))
def test_config_files(home, content):
    (home / "any.yaml").write_bytes(content)
    if config := unless_refused(load_config, "any.yaml"):
        assert load_config(config.resolved()).resolved() == config.resolved()


@settings(max_examples=300)
@given(st.sampled_from(KEYS) | NAMES, JSON)
def test_config_values(home, key, value):
    for config, overrides in (("one.yaml", {key: value}), ({"steps": 1, key: value}, None), (value, None)):
        if checked := unless_refused(load_config, config, overrides):
            assert load_config(checked.resolved()).resolved() == checked.resolved()


@settings(max_examples=300)
@given(edited(SWEEP, YAML_PARTS))
def test_sweep_files(home, content):
    (home / "any.yaml").write_bytes(content)
    if result := unless_refused(sweep, "any.yaml", "out", dry_run=True):
        assert {run["status"] for run in result["runs"]} == {"missing"}


@settings(max_examples=300)
@given(st.lists(st.sampled_from(YAML_PARTS) | st.text(st.characters(codec="utf-8"), max_size=3), max_size=4))
def test_any_path_survives_being_written_into_a_config(parts):
    config = {"opponents": {f"/{''.join(parts)}x": "1"}}
    assert parse_yaml(as_yaml(config), "config.yaml") == config


@settings(max_examples=800)
@given(st.data())
def test_game_records(home, samples, data):
    line = (samples / "games.jsonl").read_text().splitlines()[0]
    if data.draw(st.booleans()):
        content = data.draw(edited(line, [*'[]{},:"-\n', "1e999", "NaN", "9" * 5000, "true", "0.5", "[" * 2000]))
    else:
        game = json.loads(line)
        section = data.draw(st.sampled_from([game, game["rules"], game["bids"], game["bids"][0], game["prizes"]]))
        section[data.draw(st.sampled_from(list(section if isinstance(section, dict) else range(2))))] = data.draw(JSON)
        content = json.dumps(game).encode()
    (home / "any.jsonl").write_bytes(content)
    if result := unless_refused(war_agents.replay, "any.jsonl"):
        assert result["games"] == 1 and result["game"]["scores"] == json.loads(line)["scores"]
