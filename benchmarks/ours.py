"""Our side of each speed comparison. Bids are drawn beforehand, on both sides."""

import tempfile

import gymnasium as gym
import numpy as np

import war_agents
import war_env
from timing import Work

ENVS = 4096


def bids(games: int, players: int = 2, cards: int = 10) -> np.ndarray:
    """`(rounds, games, players)`: a random legal game in each row."""
    hands = np.random.default_rng(0).permuted(np.tile(np.arange(cards), (games, players, 1)), axis=2)
    return np.ascontiguousarray(hands.transpose(2, 0, 1))


def engine(games: int = ENVS, players: int = 2, cards: int = 10, **rules) -> Work:
    """Rounds of the batched engine, with every seat's observation and mask, deals included."""
    batch = war_env.batch("tactic", games, seed=0, players=players, cards=cards, autoreset="same_step", **rules)
    rounds = bids(games, players, cards)

    def work() -> int:
        for actions in rounds:
            batch.step(actions)
        return games * cards

    return work


def functional(as_array, rng, compiled=lambda function: function, wait=lambda arrays: arrays) -> Work:
    """The same rounds by the pure functions, in one library. Each is a call that returns all its arrays."""
    game, rounds = war_env.functional(), [as_array(actions.astype(np.int32)) for actions in bids(ENVS)]

    def begin(prizes):
        state = game.start(prizes)
        return state, game.observe(state)

    def play(state, actions):
        state, rewards = game.step(state, actions)
        return state, (game.observe(state), rewards, game.is_over(state))

    def deal(rng):
        return game.deal(rng, ENVS)

    begin, play, deal = compiled(begin), compiled(play), deal if hasattr(rng, "manual_seed") else compiled(deal)

    def work() -> int:
        state, shown = begin(deal(rng))
        for actions in rounds:
            state, shown = play(state, actions)
        wait(shown)
        return ENVS * len(rounds)

    return work


def filling(players: int = 2) -> Work:
    """Filling the engine's outputs with a constant."""
    outputs = war_env.batch("tactic", ENVS, players=players).step(bids(ENVS, players)[0])

    def work() -> int:
        for array in outputs:
            array.fill(1)
        return ENVS

    return work


def vector_env(opponent: str | war_env.Agent = "random") -> Work:
    """Rounds of `gym.make_vec`. The step that deals again is timed but not counted."""
    envs = gym.make_vec("war_env/TacticWar-v0", num_envs=ENVS, opponent=opponent)
    rounds = bids(ENVS)[:, :, 0].copy()
    envs.reset(seed=0)

    def work() -> int:
        for actions in (*rounds, rounds[0]):
            envs.step(actions)
        return ENVS * len(rounds)

    return work


def single_env(opponent: str) -> Work:
    """Rounds of `gym.make`, with Gymnasium's usual wrappers, resets included."""
    env, games = gym.make("war_env/TacticWar-v0", opponent=opponent), bids(50)[:, :, 0].T.tolist()
    env.reset(seed=0)

    def work() -> int:
        for game in games:
            env.reset()
            for action in game:
                env.step(action)
        return 10 * len(games)

    return work


def parallel_env() -> Work:
    """Rounds of one PettingZoo parallel env, resets included."""
    env, games = war_env.parallel_env("tactic"), bids(50).transpose(1, 0, 2).tolist()

    def work() -> int:
        for game in games:
            env.reset()
            for first, second in game:
                env.step({"player_0": first, "player_1": second})
        return 10 * len(games)

    return work


def classic() -> Work:
    """Battles of `war simulate`, deals and the check for cycles included."""

    def work() -> float:
        result = war_agents.simulate("classic", 20_000)
        return result["games"] * result["mean_battles"]

    return work


def training(rollouts: int) -> Work:
    """Steps of `war train tactic`, with its checkpoints and measurements."""
    import war_training

    def work() -> int:
        config = war_training.load_config("tactic")
        budget = {"steps": rollouts * config.ppo.envs * config.game.cards, "checkpoints": 10}
        with tempfile.TemporaryDirectory() as folder:
            return war_training.train(config, folder, overrides=budget, quiet=True)["steps"]

    return work


def trained(preset: str) -> war_env.Agent:
    """The agent that a preset trains."""
    import war_training

    with tempfile.TemporaryDirectory() as folder:
        return war_agents.load(war_training.train(preset, folder, quiet=True)["agent"])


def solver_matrices(count: int) -> list[np.ndarray]:
    """Matrices of standings drawn uniformly from the 10-card solve, in a stack for each size."""
    from dataclasses import replace

    from war_agents.solvers.nash import equilibrium
    from war_agents.solvers.one_round.payoffs import payoffs
    from war_agents.solvers.one_round.standings import with_each_prize
    from war_agents.solvers.two_seats.score_states import FIRST_SLOT

    table, rng, stacks = equilibrium(war_env.Spec.of()), np.random.default_rng(0), []
    for level in table.layout.levels[2:]:
        if wanted := round(count * level.standings / table.layout.positions):
            entries = rng.integers(level.length, size=wanted)
            pairs = np.searchsorted(level.starts, entries, side="right") - 1
            states = level.score_states.standings()[np.maximum(entries - level.starts[pairs] - FIRST_SLOT, 0)]
            stacks.append(payoffs(with_each_prize(replace(states, hands=level.hands.pairs[pairs])), table))
    return stacks


def simplex(stacks: list[np.ndarray]) -> Work:
    """Matrix games solved."""
    from war_agents.solvers.one_round.matrix_game import solve_all

    return lambda: sum(len(solve_all(stack)[0]) for stack in stacks)
