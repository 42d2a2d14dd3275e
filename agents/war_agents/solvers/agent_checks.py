"""Checking on samples what an exact measurement has to assume about an agent."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import starmap

import numpy as np

from war_agents.bots.heuristics import HEURISTICS
from war_agents.solvers.one_round.payoffs import after_bids
from war_agents.solvers.one_round.ranks import mixes_by_rank
from war_agents.solvers.one_round.standings import Values, settled_or
from war_agents.solvers.one_round.value_agent import ValueAgent, equilibrium_mixes, optimism_of, values_of
from war_env import BiddingBatch, Spec, WarError
from war_env._util.arrays import Array
from war_env.bidding.agent import Agent, ask, dependency_of, name_of
from war_env.bidding.bits import to_cards, to_flags
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.players import Player, each_round, in_seats
from war_env.bidding.positions import Positions, hand_size, joined

_GAMES, _GAMES_AT_A_GLANCE = 512, 16
_LOOKED_AHEAD = 128  # of those, in which every pair of bids is tried
_SAME = 1e-4
# A user's network may round its sums differently in batches of different sizes. Where two equilibria are within that
# rounding of each other, the mix can jump from one to the other; the share of such samples must stay tiny.
_SAME_EQUILIBRIUM = 1e-2
_MOST_JUMPS = 0.01
_MOST_DRIFTS = 0.05  # the share of samples that may differ by more than _SAME


class NotAFunctionError(WarError):
    """An agent's answers depend on more than it declares."""


class DrawsItsCardError(NotAFunctionError):
    """An agent's answers are samples."""


def is_repeatable(agent: Agent) -> bool:
    """Whether it is one of ours that needs no check. A subclass or a wrapper of such an agent does."""
    return "is_repeatable" in vars(type(agent)) and agent.is_repeatable  # type: ignore[attr-defined]


def draws_its_card(agent: Agent, spec: Spec, games: int = _GAMES_AT_A_GLANCE) -> bool:
    """Whether its answers for the same positions keep changing. One that changed once has a state instead."""
    if is_repeatable(agent):
        return False
    samples = list(sample_positions(spec, dependency_of(agent) == "history", games))
    if all(any(_differences(ask(agent, each), ask(agent, each)).max() > _SAME for each in samples) for _ in "12"):
        return True
    twins = [_differences(*np.split(ask(agent, joined([each, each])), 2)) for each in samples]
    if np.mean(np.concatenate(twins) > _SAME_EQUILIBRIUM) > _MOST_DRIFTS:  # A response could read its draws.
        raise WarError(
            f"{name_of(agent)} answers by a position's row in its batch, as when it draws from the same seed at every "
            "call, so it can't be measured. Keep one generator from call to call, or return probabilities."
        )
    return False


def sample_positions(spec: Spec, history: bool = False, count: int = _GAMES) -> Iterator[Positions]:
    """Positions of each round of games among sensible and random players, from the first two seats."""
    games, players = BiddingBatch(spec, count, seed=0), in_seats([HEURISTICS["random"]] * spec.players)
    for _ in each_round(games, [*players, Player(HEURISTICS["stake"], 1, np.arange(0, count, 2))]):
        yield games.positions(0, history=history)
        yield games.positions(1, history=history)


def _differences(first: Array, second: Array) -> Array:
    return np.asarray(np.abs(first - second).max(axis=1))


def _pooled(positions: Positions, mixes: Array) -> Array:
    """The mixes with cards that play alike added up: those that beat and tie the same cards of the other hands."""
    if positions.spec.hidden_bids:
        return mixes
    other = positions.held[:, 1:].any(axis=1)
    kinds = 2 * other.cumsum(axis=1) - other
    pooled = np.zeros((len(mixes), 2 * mixes.shape[1] + 1))
    np.add.at(pooled, (np.arange(len(mixes))[:, None], kinds), mixes)
    return pooled


def _play_alike(first: Array, second: Array) -> bool:
    """Whether two pooled answers to the same positions differ by no more than a network's rounding explains."""
    gaps = _differences(first, second)
    return bool(np.mean(gaps > _SAME_EQUILIBRIUM) <= _MOST_JUMPS and np.mean(gaps > _SAME) <= _MOST_DRIFTS)


def _other_batches(positions: Positions) -> list[Array]:
    """The rows in batches of other sizes, each unlike the whole in its prizes, leads and hands."""
    order = np.lexsort((positions.hands[:, 0], positions.lead, positions.prize))
    return np.split(order, [2, 9, len(order) // 4, len(order) // 2])


@contextmanager
def checking_repeatability(agent: Agent, spec: Spec, in_any_batch: bool) -> Iterator[None]:
    """Refuse an agent whose answer for a position changes during the block, or `in_any_batch` with the others."""
    if is_repeatable(agent):
        yield
        return

    def refusal(cause: str, fix: str) -> WarError:
        return NotAFunctionError(
            f"{name_of(agent)} gave two different answers for one position, {cause}, so it can't be measured "
            f"exactly. {fix}, or settle for sampled games, as with `war exploit --quick`."
        )

    def refuse_draws(games: int) -> None:
        if draws_its_card(agent, spec, games):
            raise DrawsItsCardError(
                f"{name_of(agent)} draws its own card: it gave two different answers for one position. An exact "
                "figure needs its probabilities, so only sampled games can measure it, without --exact."
            )

    def ask_again() -> None:
        if any(_differences(first, ask(agent, positions)).max() > _SAME for positions, first in earliest + samples):
            refuse_draws(_GAMES)
            raise refusal("when it was asked again later", "Return probabilities from the position alone")

    def answers(games: int) -> list[tuple[Positions, Array]]:
        return [(each, ask(agent, each)) for each in sample_positions(spec, dependency_of(agent) == "history", games)]

    earliest = answers(_GAMES_AT_A_GLANCE)
    refuse_draws(_GAMES_AT_A_GLANCE)  # Such agents are often slow.
    samples = answers(_GAMES)
    ask_again()
    for positions, first in samples if in_any_batch else ():
        in_parts = np.empty_like(first)
        for rows in _other_batches(positions):
            in_parts[rows] = ask(agent, positions[rows])
        if not _play_alike(_pooled(positions, first), _pooled(positions, in_parts)):
            ask_again()
            raise refusal(
                "depending on the others in its batch",
                "Don't standardise over the batch, and put a network with batch normalisation into eval mode",
            )
    yield
    ask_again()


def check_order_claim(agent: Agent, spec: Spec) -> None:
    """Refuse an agent that declares `order` but looks at face values."""
    for positions in () if is_repeatable(agent) else sample_positions(spec):
        held = to_flags(positions.hands, spec.cards)
        places = held.any(axis=1, keepdims=True).cumsum(axis=2)
        squeezed = replace_unchecked(positions, hands=((held << places).sum(axis=2) >> 1).astype(np.int32))
        answers = [(batch, ask(agent, batch)) for batch in (positions, squeezed)]
        gaps = _differences(*starmap(mixes_by_rank, answers))
        if not (_play_alike(*starmap(_pooled, answers)) if isinstance(agent, ValueAgent) else gaps.max() <= _SAME):
            real, same_order = ([to_cards(hand) for hand in b.hands[gaps.argmax()]] for b in (positions, squeezed))
            raise NotAFunctionError(
                f'{name_of(agent)} declares depends_on = "order", but it plays the hands {real} differently from '
                f'{same_order}, which have the same order. Declare "position" instead.'
            )


def check_tabulated_values(agent: ValueAgent, spec: Spec, size: int, table: Values) -> None:
    """Refuse an agent whose values after a round of `size` cards, or whose mixes in it, aren't those of `table`."""
    for positions in sample_positions(spec):
        if hand_size(positions.hands) == size:
            following = after_bids(positions[:_LOOKED_AHEAD])[0]
            own, stored = settled_or(following, values_of(agent)), settled_or(following, table)
            if np.abs(own - stored).max() > _SAME * max(np.abs(own).max(), 1):
                raise WarError(
                    f"{name_of(agent)} doesn't play the mixes that its values give, with {size} cards in hand. "
                    "Values may depend only on the hands' order, the deck, the carry and the lead, not on the rest "
                    "of their batch or on earlier calls, and swapping the seats must negate them."
                )
            played, derived = ask(agent, positions), equilibrium_mixes(positions, table, optimism_of(agent))
            gaps = _differences(_pooled(positions, played), _pooled(positions, derived))
            if (share := np.mean(gaps > _SAME_EQUILIBRIUM)) > _MOST_JUMPS:
                raise WarError(
                    f"In {share:.0%} of samples with {size} cards, rounding in the values of {name_of(agent)} decides "
                    "among level equilibria, so it can't be measured exactly. Raise its optimism, to 0.001 or so."
                )
