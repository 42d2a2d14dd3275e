import re
import tracemalloc
from pathlib import Path

import pytest

import war_agents
import war_env
import war_training
from war_env import WarError
from war_env._util import limits

ALIASES = "a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(9)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#" * (limits.MAX_CONFIG_BYTES + 1), "larger than a config may be"),
        ("steps: " + "[" * 5000 + "]" * 5000, "nested deeper"),
        ("steps: &own [*own]", "nested deeper"),
        ("ppo: &own {<<: *own}", "nested deeper"),
        (ALIASES, "expands to more than"),
        (f"steps: {limits.MAX_STEPS + 1}", "nearest valid value"),
        ("steps: " + "9" * 5000, "more than 30 digits"),
        (f"steps: 1\nthreads: {limits.MAX_THREADS + 1}", "nearest valid value"),
        (f"steps: 1\nppo: {{envs: {limits.MAX_TRAINING_ENVS + 1}}}", "nearest valid value"),
    ],
    ids=["size", "nesting", "cycle", "merged-cycle", "aliases", "steps", "digits", "threads", "envs"],
)
def test_a_config_past_a_limit_is_refused(text, message, tmp_path):
    (tmp_path / "big.yaml").write_text(text)
    with pytest.raises(WarError, match=message):
        war_training.load_config(tmp_path / "big.yaml")


@pytest.mark.parametrize(
    "call",
    [
        lambda: war_env.batch("tactic", limits.MAX_ENVS + 1),
        lambda: war_agents.evaluate("random", games=limits.MAX_GAMES + 1),
        lambda: war_agents.evaluate("random", seed=limits.MAX_SEED + 1),
        lambda: war_agents.tournament(["random", "match"], limits.MAX_GAMES + 1),
        lambda: war_agents.simulate(games=limits.MAX_GAMES + 1),
        lambda: war_agents.exploit("random", games=limits.MAX_GAMES + 1),
        lambda: war_training.report("runs", games=limits.MAX_GAMES + 1),
    ],
)
def test_a_count_past_a_limit_is_refused(call):
    with pytest.raises(WarError, match="The nearest is"):
        call()


def test_too_many_tables_are_refused():
    with pytest.raises(WarError, match="the limit is 10,000"):
        war_agents.tournament(["random"] * 150)


@pytest.mark.parametrize(
    "keys",
    [
        {"seeds": 10**12},
        {"seeds": 200, "grid": {"ppo.envs": list(range(1, 52))}},
        {"grid": {key: list(range(1, 1000)) for key in ("steps", "ppo.envs", "threads", "ppo.epochs")}},
        {"seeds": 2, "measure": "score", "search": {"trials": 10_000, "space": {"ppo.envs": [1, 2]}}},
    ],
)
def test_too_many_runs_are_refused(keys, tmp_path):
    with pytest.raises(WarError, match="10,000"):
        war_training.sweep({"base": "blitz", **keys}, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_too_many_runs_for_a_report_are_refused(samples, tmp_path, monkeypatch):
    monkeypatch.setattr("war_training.reports.runs.MAX_REPORT_RUNS", 1)
    with pytest.raises(WarError, match="1 runs at most"):
        war_training.report(samples / "search", tmp_path)


@pytest.mark.parametrize(
    ("read", "size"), [(war_agents.load, limits.MAX_AGENT_FILE_BYTES), (war_agents.replay, limits.MAX_RECORD_LINE)]
)
def test_a_file_past_a_limit_is_refused(read, size, tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(4 * size + 8)
    with pytest.raises(WarError, match=f"{size:,}"):
        read(tmp_path / "big")


@pytest.mark.slow
@pytest.mark.parametrize("job", ["evaluate", "simulate", "record", "replay"])
def test_memory_does_not_grow_with_the_games(job, tmp_path, monkeypatch):
    monkeypatch.setenv("WAR_THREADS", "1")
    monkeypatch.setattr("war_agents.evaluation.play._GAMES_PER_BATCH", 20)
    monkeypatch.setattr("war_agents.evaluation.simulation._GAMES_PER_BATCH", 20)
    file = tmp_path / "games.jsonl"

    def record(games):
        war_agents.evaluate("random", "lowest", games, cards=3, record=file)

    jobs = {
        "evaluate": lambda games: war_agents.evaluate("random", "lowest", games, cards=3),
        "simulate": lambda games: war_agents.simulate("quick", games),
        "record": record,
        "replay": lambda _: war_agents.replay(file),
    }

    def peak(games):
        record(games)
        tracemalloc.start()
        try:
            jobs[job](games)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(300)  # Compiles, and fills the caches.
    assert peak(3000) < peak(300) + 100_000


def test_the_docs_state_every_limit():
    page = (Path(__file__).parents[2] / "docs/reference/limits.md").read_text("utf-8")
    stated = {name: value for value, name in re.findall(r"\| ([\d,]+)[^|]*\| `(MAX_\w+)` \|", page)}
    assert stated == {name: f"{value:,}" for name, value in vars(limits).items() if name.startswith("MAX_")}
