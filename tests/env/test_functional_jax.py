"""The pure functions under JAX's strict settings, and on several devices."""

import os
import subprocess
import sys
from functools import partial

import jax
import numpy as np
import pytest
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

import war_env

GAMES = [
    war_env.functional(players=3, cards=4, history=True),
    war_env.functional(cards=3, ties="discard", objective="points", prize_order="descending", hidden_bids=True),
    war_env.functional(cards=3, prize_order="ascending"),
    war_env.functional("blitz", cards=3),
]


def whole_games(game, prizes):
    def one_round(state, _):
        observations, masks = game.observe(state)
        state, rewards = game.step(state, masks.argmax(-1).at[..., 0].set(1))
        return state, (observations, rewards, game.is_over(state))

    state, rounds = jax.lax.scan(one_round, game.start(prizes), length=game.spec.cards)
    return state, [array.sum(0) for array in rounds]


def dealt_and_played(game, key, count=None):
    return whole_games(game, game.deal(key, count))


@pytest.mark.parametrize("has_64_bits", [False, True])
@pytest.mark.parametrize(("game", "count"), list(zip(GAMES, [5, 5, 5, None], strict=True)))
def test_nothing_is_promoted_or_leaked(game, count, has_64_bits):
    with (
        jax.enable_x64(has_64_bits),
        jax.numpy_rank_promotion("raise"),
        jax.numpy_dtype_promotion("strict"),
        jax.checking_leaks(),
    ):
        state, _ = jax.eval_shape(partial(dealt_and_played, game, count=count), jax.random.key(0))
    assert state.played.shape == (() if count is None else (count,))


def test_a_deal_ranks_its_noise_behind_a_barrier():
    """Fused with its generator, a large deal takes a minute to compile for a GPU."""
    key = jax.random.key(0)
    assert "optimization_barrier" in jax.jit(GAMES[0].deal).lower(key).as_text()
    ranks = np.asarray(jax.random.uniform(key, (4,))).argsort().argsort()
    assert jax.jit(GAMES[0].deal)(key).tolist() == (ranks + 1).tolist()


def assert_alike_and_split(results, expected):
    for result, wanted in zip(jax.tree.leaves(results), jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(result, wanted, rtol=1e-6, strict=True)
        assert [len(shard.data) for shard in result.addressable_shards] == [len(wanted) // 2] * 2


def play_compiled(game, mesh):
    split = partial(jax.device_put, device=NamedSharding(mesh, P("d")))
    on_each_device = partial(jax.shard_map, mesh=mesh, in_specs=P("d"), out_specs=P("d"))
    keys = jax.random.split(jax.random.key(0), 4)
    prizes = jax.vmap(game.deal)(keys)
    from_prizes = partial(whole_games, game)
    from_keys = jax.vmap(partial(dealt_and_played, game))
    expected = jax.jit(from_prizes)(prizes)

    assert_alike_and_split(jax.jit(on_each_device(from_prizes))(split(prizes)), expected)
    assert_alike_and_split(jax.jit(on_each_device(from_keys))(split(keys)), expected)
    assert_alike_and_split(jax.jit(from_prizes)(split(prizes)), expected)
    if mesh.axis_types == (AxisType.Explicit,):  # Otherwise the compiler chooses where a fixed deal goes.
        with jax.set_mesh(mesh):
            assert_alike_and_split(jax.jit(from_keys)(split(keys)), expected)


def play_eagerly(game, mesh):
    def first_round(prizes, actions):
        first = game.start(prizes)
        state, rewards = game.step(first, actions)
        return first, state, rewards, game.observe(state)

    prizes = game.deal(jax.random.key(0), 4)
    actions = prizes[:, : game.spec.players] - 1
    results = first_round(*jax.device_put((prizes, actions), NamedSharding(mesh, P("d"))))
    expected = first_round(prizes, actions)
    assert_alike_and_split(results, expected)
    assert game.positions(results[1], 0).scores.tolist() == expected[1].scores.tolist()


@pytest.mark.slow
def test_games_are_played_on_two_devices():
    """In a process of its own, since JAX counts its devices only once."""
    settings = {"JAX_NUM_CPU_DEVICES": "2", "JAX_PLATFORMS": "cpu"}
    subprocess.run([sys.executable, __file__], env=os.environ | settings, check=True)


if __name__ == "__main__":
    explicit = jax.make_mesh((2,), ("d",), (AxisType.Explicit,))
    for game in GAMES:
        play_compiled(game, explicit)
    play_compiled(GAMES[0], jax.make_mesh((2,), ("d",), (AxisType.Auto,)))
    play_eagerly(GAMES[1], explicit)
