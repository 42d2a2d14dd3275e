"""The public interface as plain data, so that a release's can be compared with today's.

At a release, keep its description: `python tests/interface.py tests/samples/interface-COMMIT.json`
"""

import contextlib
import dataclasses
import hashlib
import inspect
import io
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import typer
from fastapi.testclient import TestClient

import war_agents
import war_env
import war_training
from war_app.cli import app
from war_app.web.server import create_app
from war_training.config.loading import preset_names
from war_training.learners.registry import SHIPPED

TINY_RUN = "{steps: 40, checkpoints: 10, game: {name: blitz, cards: 3}, network: {layers: [4]}, ppo: {envs: 4}}"
COMMAND_LINES = [
    "train run.yaml --out run",
    "train run.yaml --dry-run",
    "eval stake --against random --games 10 --record games.jsonl",
    "replay games.jsonl",
    "tournament random match stake --games 10",
    "simulate --games 10",
    "solve --cards 3",
    "solve --cards 4 --hand 1,4 --opponent-hand 2,3 --prize 3 --deck 1",
    "exploit match --cards 4",
    "exploit match --cards 4 --quick --games 10",
    "exploit match --cards 3 --ppo --steps 1 --games 10",
    "sweep sweep.yaml --dry-run",
    "report run --games 10",
    "eval adaptive --against population --cards 3 --games 4 --series 2",
    "tournament run random match --games 4 --series 2 --time-limit 5",
    "solve --game blitz --cards 3 --players 3",
    "exploit match --cards 3 --players 3",
    "exploit match --cards 3 --hidden-bids --ties discard --prize-order descending",
    "replay games.jsonl --out game.gif",
]
GAMES = [
    ("TacticWar", {}),
    ("TacticWar", {"players": 4, "cards": 7, "ties": "discard", "objective": "points", "history": True}),
    ("TacticWar", {"players": 3, "cards": 5, "hidden_bids": True, "prize_order": "descending"}),
    ("BlitzWar", {}),
    ("BlitzWar", {"players": 3}),
    ("ClassicWar", {}),
    ("ClassicWar", {"mode": "quick"}),
]


MATCHES = [
    ("stake", "random,population", {"cards": 5, "series": 2}),
    ("hoard", "match+random", {"cards": 4, "players": 3, "hidden_bids": True, "objective": "points"}),
]


def _parameters(function):
    """By name: the place of a parameter that may be given by position, and its default."""
    described = {}
    for place, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        by_position = parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
        if parameter.kind is parameter.VAR_KEYWORD:
            described["**"] = {}
        elif parameter.kind is not parameter.VAR_POSITIONAL:
            required = parameter.default is parameter.empty
            described[name] = {"place": place} if by_position else {}
            described[name] |= {"required": True} if required else {"default": repr(parameter.default)}
    return described


def signatures():
    """Every public function, class, method and attribute, with the parameters of those that are called."""
    described = {}
    for package in (war_env, war_agents, war_training):
        for name in package.__all__:
            thing, path = getattr(package, name), f"{package.__name__}.{name}"
            described[path] = _parameters(thing) if inspect.isfunction(thing) else {}
            for owner in reversed(thing.__mro__) if inspect.isclass(thing) else ():
                if not owner.__module__.startswith("war_"):
                    continue
                fields = dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else ()
                described |= {f"{path}.{field.name}": {} for field in fields}
                for key in vars(owner):
                    if key[0] != "_" or key in ("__init__", "__call__", "__len__", "__getitem__"):
                        member = getattr(thing, key)
                        if (inspect.getdoc(member) or "").startswith("Internal:"):
                            continue
                        is_ours = (
                            inspect.isfunction(member) or inspect.ismethod(member)
                        ) and "war_" in member.__module__
                        described[f"{path}.{key}"] = _parameters(member) if is_ours else {}
    return described


def commands():
    """Every command's arguments and flags."""
    group, described = typer.main.get_command(app), {}
    for name, command in {"war": group, **group.commands}.items():
        described[name] = {}
        for parameter in command.params:
            facts = {"required": True} if parameter.required else {"default": str(parameter.default)}
            facts |= {"repeats": bool(parameter.multiple or parameter.nargs < 0)}
            facts |= {"switch": bool(getattr(parameter, "is_flag", False))}
            flags = [flag for flag in (*parameter.opts, *parameter.secondary_opts) if flag.startswith("-")]
            described[name] |= dict.fromkeys(flags or [f"argument {len(described[name])}"], facts)
    return described


def _keys(value, path=""):
    """The path of each key in some JSON."""
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in (f"{path}.{key}", *_keys(item, f"{path}.{key}"))}
    return {found for item in value for found in _keys(item, f"{path}[]")} if isinstance(value, list) else set()


def command_keys():
    """The keys that each command prints with --json. It writes into the current folder."""
    Path("run.yaml").write_text(TINY_RUN)
    Path("sweep.yaml").write_text("{base: run.yaml, measure: score, grid: {ppo.epochs: [1, 2]}}")
    described = {}
    for line in COMMAND_LINES:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            app([*line.split(), "--json"], standalone_mode=False)
        described[line] = dict.fromkeys(sorted(_keys(json.loads(printed.getvalue()))), True)
    return described


def route_keys():
    """The statuses and keys of each route's answers, over a game of each kind."""
    client, described = TestClient(create_app(), base_url="http://127.0.0.1:8052"), {}

    def call(method, route, game=None, body=None, query=None):
        for _ in range(600):
            answer = client.request(method, route.format(id=game), json=body, params=query)
            if not route.endswith(("advice", "review", "rounds")) or answer.json().get("solving") is None:
                break
            time.sleep(0.2)
        keys = dict.fromkeys(sorted(_keys(answer.json())), True)
        described.setdefault(f"{method} {route} {answer.status_code}", {}).update(keys)
        return answer.json()

    call("GET", "/api/opponents", query={"game": "blitz", "players": 2, "cards": 3, "ties": "carry"})
    deal = {"game": "blitz", "cards": 3, "ties": "carry", "opponents": ["lowest"]}
    game = call("POST", "/api/games", body=deal)["id"]
    call("GET", "/api/games/{id}/advice", game)
    for turn in range(3):
        call("GET", "/api/menu")
        call("POST", "/api/games/{id}/moves", game, {"turn": turn, "bid": 3 - turn})
    call("POST", "/api/games/{id}/moves", game, {"turn": 0, "bid": 1})
    call("GET", "/api/games/{id}/review", game)
    call("GET", "/api/games/{id}/rounds", game)
    call("POST", "/api/games/{id}/replays", game, {"turn": 1})
    call("GET", "/api/opponents", query={"game": "tactic", "hidden_bids": True, "watch": True, "seated": "match,"})
    house_rules = {"game": "tactic", "cards": 3, "prize_order": "descending"}
    watched = call("POST", "/api/games", body=house_rules | {"opponents": ["match", "adaptive"], "watch": True})["id"]
    call("GET", "/api/games/{id}/advice", watched)
    call("GET", "/api/games/{id}", watched)
    call("POST", "/api/games/{id}/moves", watched, {"turn": 0, "to_the_end": True})
    hidden = house_rules | {"hidden_bids": True, "opponents": ["match"], "replace": False}
    call("POST", "/api/games/{id}/moves", call("POST", "/api/games", body=hidden)["id"], {"turn": 0, "bid": 1})
    call("POST", "/api/games", body=hidden)
    call("POST", "/api/games", body={"game": "classic", "mode": "daily"})
    call("GET", "/api/past-games", query={"offset": 0})
    call("GET", "/api/memories")
    call("DELETE", "/api/memories")
    classic = call("POST", "/api/games", body={"game": "classic", "mode": "quick"})["id"]
    call("POST", "/api/games/{id}/moves", classic, {"turn": 0, "guess": "you"})
    for each in (game, classic):
        call("GET", "/api/games/{id}", each)
        call("DELETE", "/api/games/{id}", each)
    call("GET", "/api/games/{id}", game)
    call("POST", "/api/games", body={"game": "chess"})
    call("GET", "/api/statistics")
    call("DELETE", "/api/statistics")
    call("GET", "/api/games/{id}", game)  # A finished game is gone only now.
    return described


def _digests(steps):
    """For each part of these steps, such as an info's key, a digest of its values."""
    series = {}

    def collect(path, value):
        if type(value) in (dict, tuple):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                collect(f"{path}.{key}", item)
        else:
            series.setdefault(path, []).append(np.asarray(value, np.float64).round(5).tolist())

    for kind, step in steps:
        collect(kind, step)
    return {path: hashlib.sha256(json.dumps(values).encode()).hexdigest()[:12] for path, values in series.items()}


def _parallel_games(game, options):
    env = war_env.parallel_env(game, **options)
    for seed in (7, None):
        yield "reset", env.reset(seed=seed)
        for turn in range(60):
            if env.agents:
                bids = {agent: (turn * 3 + seat) % env.action_space(agent).n for seat, agent in enumerate(env.agents)}
                yield "step", env.step(bids)


def _turn_by_turn_games(game, options):
    env = war_env.env(game, **options)
    env.reset(seed=7)
    for turn, agent in enumerate(env.agent_iter(120)):
        yield agent, env.last()
        env.step(None if env.terminations[agent] else turn % env.action_space(agent).n)


def _gym_games(name, options):
    env = gym.make(f"war_env/{name}-v0", **options)
    yield "reset", env.reset(seed=7)
    for turn in range(60):
        yield "step", (step := env.step(turn * 3 % env.action_space.n))
        if step[2]:
            yield "reset", env.reset()


def _vector_games(name, options):
    envs = gym.make_vec(f"war_env/{name}-v0", 3, **options)
    yield "reset", envs.reset(seed=7)
    for turn in range(60):
        yield "step", envs.step((turn * 3 + np.arange(3)) % envs.single_action_space.n)


def _batch_games(game, options):
    games = war_env.batch(game, 3, seed=7, autoreset="same_step", **options)
    for turn in range(60):
        yield "step", tuple(games.step((turn + np.arange(3 * games.players).reshape(3, -1)) % games.actions))


def _sb3_games():
    envs = war_training.WarVecEnv(war_env.Spec.of(players=3), 6, {"random": 2, "stake": 1}, self_play=0.5, seed=7)
    yield "reset", envs.reset()
    for turn in range(25):
        yield "step", envs.step((turn * 3 + np.arange(6)) % 10)[:3]


def _pure_games(game, options):
    pure = war_env.functional(game, **options)
    state = pure.start(pure.deal(np.random.default_rng(7), 3))
    for turn in range(pure.spec.cards):
        yield "observe", pure.observe(state)
        actions = (turn + np.arange(3 * pure.spec.players).reshape(3, -1)) % pure.spec.cards
        state, rewards = pure.step(state, actions)
        yield "step", (state._asdict(), rewards)


def seeded_games():
    """Digests of all that a few seeded games show, in each kind of env."""
    described = {"WarVecEnv": _digests(_sb3_games())}
    for name, options in GAMES:
        game = name.removesuffix("War").lower()
        forms = {
            "parallel_env": _parallel_games(game, options),
            "env": _turn_by_turn_games(game, options),
            "gym.make": _gym_games(name, options),
            "gym.make_vec": _vector_games(name, options),
            "batch": _batch_games(game, options),
        }
        if game != "classic":
            forms["functional"] = _pure_games(game, options)
        described |= {f"{form} {name} {options}": _digests(steps) for form, steps in forms.items()}
    return described


def seeded_matches():
    """The wins and the losses in each of a few seeded matches."""
    results = {str(match): war_agents.evaluate(*match[:2], 200, 7, **match[2])["results"] for match in MATCHES}
    return {name: {each["opponent"]: [each["wins"], each["losses"]] for each in own} for name, own in results.items()}


def configs():
    """The presets' names, and every key of each learner with its default."""
    described = {"presets": dict.fromkeys(preset_names(), True)}
    for learner in SHIPPED:
        config = {"learner": learner, "steps": 10**6, "network": {"inputs": "order"}}
        described[learner] = war_training.load_config(config).resolved()
    return described


_PARTS = (signatures, commands, command_keys, route_keys, seeded_games, seeded_matches, configs)
PARTS = {part.__name__: part for part in _PARTS}

if __name__ == "__main__":
    target = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["WAR_DATA_DIR"] = os.environ["WAR_CACHE_DIR"] = folder
        sections = []
        for title, part in PARTS.items():
            entries = ",\n".join(f"  {json.dumps(key)}: {json.dumps(facts)}" for key, facts in part().items())
            sections.append(f' "{title}": {{\n{entries}\n }}')
    target.write_text("{\n" + ",\n".join(sections) + "\n}\n")
