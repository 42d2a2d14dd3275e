import json
import re
import shutil

import pytest

from war_agents.networks.value import file_size
from war_env import WarError
from war_training import load_config
from war_training.config.json_schema import config_schema
from war_training.config.loading import PRESETS, preset_names
from war_training.config.text import as_yaml
from war_training.sweeps.plan import Plan

TEXT = """# Café
steps: 1000
game:
  name: blitz
opponents:
  one-up: 2
ppo:
  learning_rate: 0.0003
"""
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
WHOLE_FORMS = ["1e6", "1E+06", "1.0e6", "1_000_000", "1,000,000", "1 000 000", "1.000.000", "1M", "1000k"]
REAL_FORMS = ["3e-4", "3E-04", "0.000_3", ".0003", "+3.0e-4"]


@pytest.fixture
def read(tmp_path):
    def config(content):
        (tmp_path / "my.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_config(tmp_path / "my.yaml")

    return config


@pytest.mark.parametrize(
    "content",
    [
        *(TEXT.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")),
        *(
            TEXT.replace("Café", "\u0403\u040c\u0436" if n == "cp1251" else "学習率").encode(n)
            for n in ("cp1251", "shift_jis")
        ),
        f"\ufeff{TEXT}".encode("utf-16-be"),
        TEXT.replace("Café", "\u201cCafé\u201d".encode().decode("latin-1")),
        TEXT.replace("\n", "\r\n"),
        f"{TEXT}\x1a",
        TEXT.replace("\n", "\r"),
        TEXT.replace("  ", "\t"),
        TEXT.replace("  name: blitz", "\tname: blitz\n  cards: 6"),
        TEXT.replace(" ", "\u00a0"),
        TEXT.replace("blitz", "\u201cBlitz\u201d"),
        TEXT.replace("blitz", "\uff42\uff4c\uff49\uff54\uff5a"),
        TEXT.replace("learning_rate", "Learning-Rate").replace("one-up", "One-Up"),
        TEXT.replace("game:\n  name:", "game:"),
        TEXT.replace("  learning_rate: 0.0003", "  <<: {learning_rate: 1}\n  learning_rate: 0.0003"),
        TEXT.replace("  learning_rate: 0.0003", "  <<: [{learning_rate: 3e-4}, {learning_rate: 1}]"),
        f"---\n{TEXT}...\n",
        f"```yaml\n{TEXT}```\n",
        json.dumps({"steps": 1e3, "game": "blitz", "opponents": {"one-up": 2}, "ppo": {"learning_rate": 3e-4}}),
    ],
    ids=lambda _: "",
)
def test_a_config_reads_the_same_however_it_was_saved(content, read):
    config = read(content)
    assert (config.steps, config.game.name, config.ppo.learning_rate) == (1000, "blitz", 3e-4)
    assert config.opponents == {"one-up": 2}


@pytest.mark.parametrize("typed", [*WHOLE_FORMS, '"1000000"', "01000000"])
def test_whole_numbers(typed, read):
    assert read(f"steps: {typed}").steps == 1_000_000


@pytest.mark.parametrize("typed", [*REAL_FORMS, "'3e-4'", "3e\u22124"])
def test_real_numbers(typed, read):
    assert read(f"steps: 1\nppo: {{learning_rate: {typed}}}").ppo.learning_rate == 3e-4


@pytest.mark.parametrize(("typed", "meant"), [("yes", True), ("On", True), ("TRUE", True), ("no", False)])
def test_switches(typed, meant, read):
    assert read(f"steps: 1\nppo: {{normalize_advantage: {typed}}}").ppo.normalize_advantage is meant


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps: 1\nppo:\n  entropi: 1", "line 3: Unknown key 'ppo.entropi'. Did you mean 'entropy'?"),
        ("steps: 1\ngame:\n  name: Tactics", "line 3: Unknown game.name 'tactics'. Did you mean 'tactic'?"),
        (
            "steps: 1\nentropy: 1",
            "line 2: the key 'entropy' is in the wrong section. Did you mean 'nash_policy.entropy' or 'ppo.entropy'",
        ),
        ("steps: 1\ngame: {players: 9}", "line 2: game.players can't be 9. The nearest valid value is 8."),
        ("steps: 1\nopponents:\n  randon: 1", "line 3: opponents: Unknown agent 'randon'. Did you mean 'random'"),
        ("steps: 1\nseed: 1\nSteps: 2", "line 3: the key 'steps' is repeated; it is also on line 1"),
        ("steps: 1\nopponents: {match: 1, Match: 2}", "line 2: opponents: 'Match' is named twice"),
        ("steps: 100.000", "line 1: steps: '100.000' could mean 100000 or 100"),
        ("steps: 1.5", "line 1: steps: '1.5' is not a whole number"),
        ("steps: yes", "line 1: steps: 'yes' is not a number"),
        ("steps: 1\nppo:\n  entropy: 0,01", "line 3: ppo.entropy: '0,01' is not a number"),
        ("steps: 1\nppo:\n  entropy: .nan", "line 3: ppo.entropy: '.nan' is not a number"),
        ("steps: 1\nppo:\n  learning_rate: 0", "line 3: ppo.learning_rate can't be 0. It must be above 0"),
        ("steps: 1\nppo:\n  normalize_advantage: maybe", "line 3: ppo.normalize_advantage must be true or false"),
        ("steps: 1\nlearner:", "line 2: the key 'learner' has no value"),
        ("steps: 1\nformat: 2", "line 2: this config has format 2, from a later release"),
        ("steps: 1\n  seed: 2", "line 2: not valid YAML"),
        ("steps: 1\n---\nsteps: 2", "line 3: a second YAML document"),
        ("%YAML 1.3\n---\nsteps: 1", "Check any %YAML line"),
        ("steps: 1\nn_steps: 64", "line 2: Unknown key 'n_steps'. A rollout is one whole game in every env"),
        ("n_timesteps: 1e6", "line 1: Unknown key 'n_timesteps'. Write 'steps'."),
        ("steps: 1\nppo: {ent_coef: 0}", "line 2: Unknown key 'ppo.ent_coef'. Write 'ppo.entropy'."),
        ("steps: 1\ncallback: x", "line 2: Unknown key 'callback'. Choose from"),
        ("steps: 1\nppo: {learning_rate: lin_0.001}", "write learning_rate: 0.001 and final_learning_rate: 0."),
        ("steps: 1\nppo: {clip_range: lin_0.2}", "ppo.clip_range has no schedule. Write clip_range: 0.2."),
        (
            f"steps: 1\nlearner: nash-value\ngame: {{cards: 8}}\nnetwork: {{layers: {[2048] * 8}}}",
            "line 2: with these network.layers",
        ),
        ("seed: 1", "the key 'steps' is missing"),
        ("# nothing", "holds no keys"),
    ],
)
def test_an_error_says_where_and_what(text, message, read):
    with pytest.raises(WarError, match=r"my\.yaml") as refusal:
        read(text)
    assert message in str(refusal.value)


def test_a_python_tag_runs_nothing(read, tmp_path):
    with pytest.raises(WarError):
        read(f"steps: !!python/object/apply:os.mkdir ['{tmp_path}/ran']")
    assert not (tmp_path / "ran").exists()


def test_paths_start_at_the_configs_folder_and_at_the_current_one_for_flags(unbroken, tmp_path, cli):
    home = tmp_path / "mes expériences"
    for folder in (home / "déjà vu", tmp_path / "near"):
        shutil.copytree(unbroken(), folder)
    (home / "a.yaml").write_text("steps: 1\ngame: {name: blitz, cards: 4}\nopponents: [déjà vu]", "utf-8")
    result = cli("train", "mes expériences/a.yaml", "--set", "opponents.near=3", "--dry-run", "--json")
    assert json.loads(result.stdout)["opponents"] == {str(home / "déjà vu"): 1, str(tmp_path / "near"): 3}


def test_an_opponent_for_other_rules_is_refused_before_training(unbroken):
    with pytest.raises(WarError, match="was made for game=blitz"):
        load_config({"steps": 1, "opponents": [str(unbroken())]})


@pytest.mark.parametrize("name", preset_names())
def test_a_presets_dry_run_is_itself_a_config(name, cli, read):
    assert read(cli("train", name, "--dry-run").stdout).resolved() == load_config(name).resolved()


@pytest.mark.parametrize("seats", [3, 4])
def test_a_preset_has_only_its_present_name(seats):
    assert load_config(f"blitz-self-play-{seats}").game.players == seats
    with pytest.raises(WarError, match=f"Unknown preset 'blitz-expert-{seats}'"):
        load_config(f"blitz-expert-{seats}")


def test_the_shipped_json_schema_is_current():
    shipped = json.loads((PRESETS / "config.schema.json").read_text())
    assert shipped == config_schema(), "Run: python -m war_training.config.json_schema > configs/config.schema.json"


def test_the_json_schema_takes_the_typed_forms():
    keys = config_schema()["properties"]
    ppo = keys["ppo"]["properties"]
    for schema, good, bad in [
        (keys["steps"], WHOLE_FORMS, "many"),
        (ppo["learning_rate"], REAL_FORMS, "0,1"),
        (ppo["normalize_advantage"], ["yes", "No", "TRUE"], "maybe"),
        (keys["learner"]["anyOf"][1], ["PPO", "Self_Play", "QR_DQN"], "sac"),
        (keys["game"], ["Tactic"], "chess"),
    ]:
        assert "string" in schema.get("type", "string")
        assert all(re.search(schema["pattern"], text) for text in good)
        assert not re.search(schema["pattern"], bad)


@pytest.mark.parametrize("name", ["déjà", "実験", "ÅÄÖ", "my \u201cbest\u201d run", "a\u00a0b", "x\u22121\u200by"])
@pytest.mark.parametrize("form", ["{}", '"{}"', "'{}'"])
def test_a_path_keeps_its_own_characters(name, form, unbroken, read, tmp_path):
    shutil.copytree(unbroken(), tmp_path / name)
    config = read(f"steps: 1\ngame: {{name: blitz, cards: 4}}\nopponents:\n  {form.format(name)}: 1")
    assert config.opponents == {str(tmp_path / name): 1}
    assert read(as_yaml(config.resolved())).opponents == config.opponents


@pytest.mark.parametrize(
    ("name", "encodings"),
    [
        ("déjà vu", (*UNICODE, "cp1252")),
        ("São João \u2013 €5", (*UNICODE, "cp1252")),
        *((name, UNICODE) for name in ("18 µm №8", "опыт", "実験", "🙂")),
    ],
)
def test_a_path_survives_each_encoding_that_can_hold_it(name, encodings, tmp_path):
    (tmp_path / f"{name}.yaml").write_text("steps: 1")
    for encoding in encodings:
        (tmp_path / "sweep.yaml").write_bytes(f"base: {name}.yaml\r\n".encode(encoding))
        assert Plan(tmp_path / "sweep.yaml", {}, None).sweep.base[0].config == f"{name}.yaml"


@pytest.mark.parametrize("encoding", [*UNICODE, "utf-32", "cp1252"])
@pytest.mark.parametrize("padding", ["\x1a", "\0" * 3, "\0" * 64, "\0" * 100], ids=len)
def test_a_short_config_may_end_in_padding(encoding, padding, read):
    for text in ("steps: 100000", "game: blitz\r\nsteps: 100000\r\nseed: 1\r\n", "steps: 100000 # Zoë"):
        assert read((text + padding).encode(encoding)).steps == 100_000


def test_a_binary_file_is_refused(read, unbroken):
    with pytest.raises(WarError, match=r"my\.yaml is not a text file"):
        read((unbroken() / "agent.safetensors").read_bytes())


@pytest.mark.parametrize("name", ["adaptive", "match", "population"])
def test_a_run_with_a_built_in_name_is_stored_by_its_whole_path(name, unbroken, tmp_path, monkeypatch):
    run = str(shutil.copytree(unbroken(), tmp_path / name))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.yaml").write_text(f"steps: 1\ninit: ./{name}\nopponents: [./{name}]")
    config = load_config("a.yaml")
    assert (config.init, config.opponents) == (run, {run: 1})
    plan = Plan({"base": "a.yaml", "grid": {f"opponents../{name}": [2]}, "measure": {"against": f"./{name}"}}, {}, None)
    assert plan.against == [[run]] and plan.grid()[0].config.opponents == {run: 2}


def test_a_path_that_a_word_processor_has_changed_is_still_found(unbroken, read, tmp_path):
    shutil.copytree(unbroken(), tmp_path / "my run")
    config = read("steps: 1\ngame: {name: blitz, cards: 4}\nopponents: [my run]".replace(" ", "\u00a0"))
    assert config.opponents == {str(tmp_path / "my run"): 1}


def test_the_size_of_an_agents_file_is_known_beforehand(unbroken):
    config = load_config(unbroken("nash-value") / "config.yaml")
    spare = (
        file_size(config.game.spec, config.network.layers)
        - (unbroken("nash-value") / "agent.safetensors").stat().st_size
    )
    assert 30_000 < spare < 2**15
