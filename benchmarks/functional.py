"""The pure functions and their two examples: python benchmarks/functional.py speed|sampling|self-play|search

`speed` needs the extra `bench`, and `self-play` the extra `jax`. `self-play` and `search` take ten minutes or so.
"""

import re
import runpy
import subprocess
import sys
import tempfile
import time
from itertools import permutations, product
from pathlib import Path

import numpy as np

import ours
import peers
import war_agents
import war_env
from recording import report
from timing import one_core, rates

EXAMPLES = Path(__file__).parents[1] / "examples"
_DRAWS_FOR_EACH_FIT = 200


def speed():
    """Rounds a second in each library, and Pgx's moves, all taking turns on one core."""
    with one_core():
        import jax
        import torch

        torch.set_num_threads(1)
        rng, generator = np.random.default_rng(0), torch.Generator()
        works = {
            "JAX, under `jit`": ours.functional(jax.numpy.asarray, jax.random.key(0), jax.jit, jax.block_until_ready),
            "torch, compiled": ours.functional(torch.tensor, generator, torch.compile(fullgraph=True)),
            "torch, eager": ours.functional(torch.tensor, generator),
            "NumPy": ours.functional(np.asarray, rng),
            "The batched engine": ours.engine(),
            "Pgx's Leduc hold'em, with `auto_reset`": peers.pgx_poker("leduc_holdem"),
            "Pgx's Leduc hold'em, dealt once for 8 moves": peers.pgx_leduc_in_lockstep(),
        }
        for name, rate in zip(works, rates(*works.values(), repeats=21), strict=True):
            yield name, {"rate": rate}


def _after_random_rounds(game, games, rounds, rng):
    state = game.start(game.deal(rng, games))
    for actions in ours.bids(games, game.spec.players, game.spec.cards)[:rounds]:
        state, _ = game.step(state, actions)
    return state


def _distances_from_uniform(players, cards, rounds, rng):
    """The mean total variation distance of the drawn bids from all that fit, and that of as many perfect draws."""
    game = war_env.functional(players=players, cards=cards, hidden_bids=True)
    state, distances = _after_random_rounds(game, 20, rounds, rng), []
    rivals = np.array(list(product(permutations(range(cards), rounds), repeat=players - 1)))
    for row in range(20):
        tried = game.start(np.tile(state.prizes[row], (len(rivals), 1)))
        for turn in range(rounds):
            own = np.full(len(rivals), state.bids[row, turn, 0] - 1)
            tried, _ = game.step(tried, np.column_stack([own, rivals[..., turn]]))
        fits = int((tried.takers == state.takers[row]).all(axis=1).sum())
        draws = fits * _DRAWS_FOR_EACH_FIT
        drawn = game.sample_states(game.positions(state, 0)[np.full(draws, row)], rng).bids.reshape(draws, -1)
        found = np.unique(drawn, axis=0, return_counts=True)[1]
        counts = np.pad(found, (0, fits - len(found))), rng.multinomial(draws, np.full(fits, 1 / fits))
        distances.append([np.abs(each / draws - 1 / fits).sum() / 2 for each in counts])
    return dict(zip(("distance", "by_chance"), np.mean(distances, axis=0), strict=True))


def sampling():
    """Microseconds for a state after 11 of 13 rounds, and how near to uniform the bids are in a small game."""
    rng = np.random.default_rng(0)
    for players, cards, rounds in ((2, 7, 5), (3, 5, 4), (4, 4, 3)):
        game = war_env.functional(players=players, cards=13, hidden_bids=True)
        positions = game.positions(_after_random_rounds(game, 1000, 11, rng), 0)
        with one_core():
            (rate,) = rates(lambda game=game, positions=positions: len(game.sample_states(positions, rng).played))
        small = {"cards": cards, "rounds": rounds} | _distances_from_uniform(players, cards, rounds, rng)
        yield str(players), {"microseconds": 1e6 / rate} | small


def self_play():
    """The whole JAX example, imports and the exact measure included, with three seeds."""
    values, seconds = [], []
    for seed in "012":
        with tempfile.TemporaryDirectory() as folder:
            start, command = time.perf_counter(), [sys.executable, EXAMPLES / "jax_self_play.py", "8000", seed]
            printed = subprocess.check_output(command, cwd=folder, text=True)
        seconds.append(time.perf_counter() - start)
        values.append(float(re.search(r"exact exploitability of .*: (.*)", printed)[1]))
    yield "blitz", {"best": min(values), "worst": max(values), "seconds": max(seconds)}


def search():
    """The search example against `random` in 6-card Tactic, beside `stake` and the exact best response."""
    make = runpy.run_path(str(EXAMPLES / "tree_search.py"))["TreeSearch"]
    for bids, is_hidden in (("open", False), ("hidden", True)):
        rules, start = {"cards": 6, "hidden_bids": is_hidden}, time.process_time()
        (match,) = war_agents.evaluate(make("random"), "random", games=4000, seed=1, **rules)["results"]
        row = {key: match[key] for key in ("games", "score", "interval")}
        row["ms_a_game"] = 1000 * (time.process_time() - start) / match["games"]
        row["stake"] = war_agents.evaluate("stake", "random", games=2_000_000, **rules)["results"][0]["score"]
        yield bids, row | {"most": (1 + war_agents.exploit("random", **rules)["exploitability"]) / 2}


if __name__ == "__main__":
    parts = {"speed": speed, "sampling": sampling, "self-play": self_play, "search": search}
    if len(sys.argv) != 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    report(f"functional_{parts[sys.argv[1]].__name__}", parts[sys.argv[1]](), timed=True)
