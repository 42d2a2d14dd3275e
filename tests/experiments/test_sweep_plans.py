import json
import shutil

import pytest

from war_env import WarError
from war_training import sweep
from war_training.config.loading import preset_names
from war_training.sweeps.local import divide_cores
from war_training.sweeps.plan import SWEEPS, Plan
from war_training.sweeps.search import Searcher

SEARCH = "base: one.yaml\nmeasure: score\nsearch:\n  space:\n    "


@pytest.fixture
def planned(tmp_path):
    home = tmp_path / "mes essais"
    home.mkdir()
    (home / "one.yaml").write_text("steps: 100\ngame: {name: blitz, cards: 4}\nppo: {epochs: 3}")

    def write(text):
        (home / "sweep.yaml").write_text(text)
        return home / "sweep.yaml"

    return write


def test_a_grid_is_every_combination_times_the_seeds(planned, cli, tmp_path):
    text = "base: one.yaml\nseeds: 2\ngrid:\n  ppo: {Entropy: [0, 1e-1, 0.10]}\n  network.layers: [[4], [4, 8]]"
    result = json.loads(cli("sweep", planned(text), "--seed", 7, "--dry-run", "--json").stdout)
    assert [run["run"] for run in result["runs"]] == [
        f"runs/sweep/one_ppo.entropy={entropy}_network.layers={layers}/seed-{seed}"
        for entropy in ("0", "0.1")
        for layers in ("4", "4x8")
        for seed in (7, 8)
    ]
    assert not (tmp_path / "runs").exists()


def test_values_apply_in_order_and_a_key_varies_only_where_it_is_read(planned):
    text = """
    base:
      - one.yaml
      - {config: one.yaml, name: values, set: {learner: nash-value, steps: 5}}
    set: {steps: 7, threads: 2, ppo: {envs: 9}}
    grid: {ppo.entropy: [0, 1]}
    """
    settings = Plan(planned(text), {"threads": "3"}, None).grid()
    assert [(s.name, s.config.steps, s.config.threads) for s in settings] == [
        ("one_ppo.entropy=0", 7, 3),
        ("one_ppo.entropy=1", 7, 3),
        ("values", 5, 3),
    ]
    assert (settings[0].config.ppo.envs, settings[0].config.ppo.epochs) == (9, 3)


def test_opponents_start_at_the_sweeps_folder_and_make_safe_distinct_names(planned, unbroken, tmp_path):
    file = planned("base: one.yaml\ngrid:\n  opponents: [a/old, b/old, {one-up: 2}]")
    for name in "ab":
        shutil.copytree(unbroken(), file.parent / name / "old")
    settings = Plan(file, {}, None).grid()
    assert [s.config.opponents for s in settings] == [
        {str(file.parent / "a/old"): 1},
        {str(file.parent / "b/old"): 1},
        {"one-up": 2},
    ]
    assert len({s.name for s in settings}) == 3 and not any("/" in s.name for s in settings)
    (setting,) = Plan(planned("base: {config: one.yaml, name: ../..}"), {}, None).grid()
    assert (tmp_path / setting.name).resolve().parent == tmp_path


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps: 100", "is the config of one run"),
        ("base: blits", "line 1: There is no config file blits. Unknown preset 'blits'. Did you mean 'blitz'?"),
        ("base: {confg: one.yaml}", "Did you mean 'config'?"),
        ("base: one.yaml\ngird: {}", "line 2: Unknown key 'gird'. Did you mean 'grid'?"),
        ("base: one.yaml\nformat: 2", "from a later release"),
        ("base: one.yaml\nseeds: [1, 1]", "line 2: seeds: a seed is listed twice"),
        ("base: one.yaml\ngrid:\n  ppo.entropi: [1]", "line 3: Unknown key 'ppo.entropi'. Did you mean 'entropy'"),
        ("base: one.yaml\ngrid:\n  ppo.epochs: [1, 0]", "line 3: ppo.epochs can't be 0"),
        ("base: one.yaml\ngrid:\n  ppo.epochs: 1", "line 3: ppo.epochs: give a list of values"),
        ("base: one.yaml\ngrid:\n  seed: [1, 2]", "line 3: seed: list a sweep's seeds at its top level"),
        ("base: one.yaml\ngrid:\n  nash_value.batch: [1]", "line 3: nash_value.batch: the learner ppo doesn't read"),
        ("base: [one.yaml, {config: one.yaml, set: {steps: 5}}]", "two settings are both called 'one'"),
        ("base: one.yaml\nmeasure: scor", "line 2: Unknown measure.name 'scor'. Did you mean 'score'?"),
        ("base: one.yaml\nmeasure: {against: mach}", "line 2: Unknown agent 'mach'. Did you mean 'match'?"),
        ("base: one.yaml\nmeasure: {against: match+random}", "is 2 opponents"),
        ("base: one.yaml\nsearch: {space: {ppo.epochs: [1]}}", "line 2: a search needs"),
        (SEARCH + "ppo.entropy: {low: 0, high: 1, log: yes}", "line 5: ppo.entropy: low must be"),
        (SEARCH + "ppo.entropy: {low: 0, hi: 1}", "Did you mean 'high'?"),
        (SEARCH + "ppo.epochs: {low: 1, high: 1000}", "line 5: ppo.epochs can't be 1000"),
        (SEARCH + "game.ties: {low: carry, high: discard}", "only numbers have a range"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(text, message, planned, tmp_path):
    with pytest.raises(WarError) as refusal:
        sweep(planned(text), tmp_path / "out")
    assert message in str(refusal.value)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("measure", "sign"), [("score", -1), ("exploitability", 1)])
def test_the_search_closes_in_on_the_best_value(measure, sign, planned):
    text = SEARCH.replace("score", measure) + "ppo.gae_lambda: {low: 0, high: 1}\n    ppo.envs: {low: 1, high: 1e2}"
    searcher, errors = Searcher(Plan(planned(text), {}, None)), []
    for start in range(0, 48, 4):
        settings = [searcher.setting(searcher.ask(start + number)) for number in range(4)]
        assert all(type(setting.values["ppo.envs"]) is int for setting in settings)
        errors += [abs(setting.config.ppo.gae_lambda - 0.8) for setting in settings]
        searcher.tell([sign * error for error in errors[-4:]])
    assert sorted(errors[-16:])[8] < 0.15  # Uniform draws have a median of 0.3.


@pytest.mark.parametrize(
    ("cores", "jobs", "threads", "workers", "expected"),
    [(16, 99, 1, None, (16, 1)), (16, 99, 4, None, (4, 4)), (16, 2, 1, None, (2, 8)), (2, 9, 4, None, (1, 2))],
)
def test_the_cores_are_divided(cores, jobs, threads, workers, expected):
    assert divide_cores(cores, jobs, threads, workers) == expected


@pytest.mark.parametrize("name", preset_names(SWEEPS))
def test_a_shipped_sweep_is_found_by_name(name, tmp_path):
    runs = sweep(name, tmp_path, dry_run=True)["runs"]
    assert len(runs) >= 8 and {run["status"] for run in runs} == {"missing"}


def test_the_stored_sweep_is_still_known_as_done(samples, tmp_path):
    folder = shutil.copytree(samples / "search", tmp_path / "search")
    stored = json.loads((folder / "sweep.json").read_text())
    result = sweep(samples / "search.yaml", folder)
    assert result["settings"] == stored["settings"] and result["best"] == stored["best"]
    assert [run["status"] for run in result["runs"]] == ["done", "done"]


@pytest.mark.parametrize(
    ("content", "message"), [('{"format": 2}', "later release"), ('{"form', "is damaged"), (None, "holds no sweep")]
)
def test_a_folder_of_something_else_is_refused(content, message, planned, tmp_path):
    if content:
        (tmp_path / "sweep.json").write_text(content)
    with pytest.raises(WarError, match=message):
        sweep(planned("base: one.yaml"), tmp_path)
