"""The other side of each speed comparison. Needs the extra `bench`."""

import random
from collections import deque

import gymnasium as gym
import numpy as np

from ours import ENVS, bids
from timing import Work


def _goofspiel(**options):
    import pyspiel

    return pyspiel.load_game("goofspiel", {"num_cards": 10} | options)


def openspiel(tensor: str = "observation_tensor", **options) -> Work:
    """Rounds of goofspiel in a Python loop. It plays the tenth by itself, unobserved, and that one counts too."""
    game, deals = _goofspiel(**options), bids(50, players=3).transpose(1, 0, 2)[:, :9].tolist()
    observe = getattr(type(game.new_initial_state()), tensor)

    def work() -> int:
        for deal in deals:
            state = game.new_initial_state()
            for prize, *actions in deal:
                state.apply_action(prize)
                for player in (0, 1):
                    observe(state, player)
                    state.legal_actions_mask(player)
                state.apply_actions(actions)
                state.rewards()
        return 10 * len(deals)

    return work


def shimmy() -> Work:
    """Rounds of goofspiel as a PettingZoo env. Shimmy offers it turn by turn only."""
    from shimmy import OpenSpielCompatibilityV0

    env, games = OpenSpielCompatibilityV0(_goofspiel()), bids(5).transpose(1, 0, 2).tolist()

    def work() -> int:
        for game in games:
            env.reset()
            actions = iter(np.ravel(game).tolist())
            for _ in env.agent_iter():
                _, _, ended, cut_short, _ = env.last()
                env.step(None if ended or cut_short else next(actions))
        return 10 * len(games)

    return work


def pgx_poker(name: str) -> Work:
    """Steps of a game of Pgx under jit and vmap, with finished games dealt again. A step is one player's move."""
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make(name)
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init)))
    keys = jax.random.split(jax.random.PRNGKey(0), ENVS)
    state = jax.jit(jax.vmap(env.init))(keys)
    rounds = [jax.numpy.asarray(actions % env.num_actions, "int32") for actions in bids(ENVS)[:, :, 0]]

    def work() -> int:
        nonlocal state
        for actions in rounds:
            state = step(state, actions, keys)
        jax.block_until_ready(state)
        return ENVS * len(rounds)

    return work


def pgx_leduc_in_lockstep() -> Work:
    """Leduc hold'em, dealt once for its longest game of 8 moves. Steps of finished games count too."""
    import jax
    import pgx

    env, keys = pgx.make("leduc_holdem"), jax.random.split(jax.random.PRNGKey(0), ENVS)
    init, step = jax.jit(jax.vmap(env.init)), jax.jit(jax.vmap(env.step))
    moves = [jax.numpy.asarray(actions % env.num_actions, "int32") for actions in bids(ENVS)[:8, :, 0]]

    def work() -> int:
        state = init(keys)
        for actions in moves:
            state = step(state, actions)
        jax.block_until_ready(state)
        return ENVS * len(moves)

    return work


def highs(stacks: list[np.ndarray]) -> Work:
    """Matrix games solved by SciPy's HiGHS."""
    from scipy.optimize import linprog

    def work() -> int:
        for stack in stacks:
            for matrix in stack:
                linprog(-np.ones(len(matrix)), A_ub=matrix + 2, b_ub=np.ones(len(matrix)), method="highs")
        return sum(map(len, stacks))

    return work


def deque_war() -> Work:
    """Battles in plain Python. It looks for no cycles, and only gives up after 5,000 battles."""
    rng, deck = random.Random(0), list(range(2, 15)) * 4

    def game() -> int:
        rng.shuffle(deck)
        first, second = deque(deck[:26]), deque(deck[26:])
        battles = 0
        while first and second and battles < 5000:
            battles += 1
            pairs = [(first.popleft(), second.popleft())]
            while pairs[-1][0] == pairs[-1][1]:
                if len(first) < 2 or len(second) < 2:
                    return battles
                pairs += [(first.popleft(), second.popleft()) for _ in range(2)]
            first_wins = pairs[-1][0] > pairs[-1][1]
            for pair in pairs:
                (first if first_wins else second).extend(pair if first_wins else reversed(pair))
        return battles

    return lambda: sum(game() for _ in range(100))


def idle_training(rollouts: int) -> Work:
    """Steps of the `tactic` preset's MaskablePPO on a VecEnv that does nothing."""
    import war_training
    from war_training.learners.ppo import PpoLearner
    from war_training.nn.torch_state import isolated

    def work() -> int:
        config = war_training.load_config("tactic")
        with isolated(config.threads):
            learner = PpoLearner(config)
            env = learner.env
            step, masks = env.step(np.zeros(env.num_envs, int)), env.action_masks()
            env.reset, env.step, env.action_masks = lambda: step[0], lambda _: step, lambda: masks
            for _ in range(rollouts):
                learner.advance()
        return learner.steps

    return work


def cartpole() -> Work:
    """Steps of `gym.make("CartPole-v1")` with random actions, resets included."""
    env, actions = gym.make("CartPole-v1"), np.random.default_rng(0).integers(2, size=500).tolist()
    env.reset(seed=0)

    def work() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    return work
