"""Checking on samples what an exact measurement has to assume about an agent."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from war_agents.bots.heuristics import HEURISTICS
from war_agents.solvers.one_round.payoffs import after_bids
from war_agents.solvers.one_round.ranks import mixes_by_rank
from war_agents.solvers.one_round.standings import Values, settled_or
from war_agents.solvers.one_round.value_agent import ValueAgent, equilibrium_mixes, optimism_of, values_of
from war_agents.text.metering import most_prompts
from war_env import BiddingBatch, Spec, WarError
from war_env._util.arrays import Array
from war_env.bidding.agent import Agent, ask, dependency_of, name_of
from war_env.bidding.bits import to_cards, to_flags
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.players import Player, each_round, in_seats
from war_env.bidding.positions import Positions, hand_size, joined

_GAMES = 512
_GAMES_AT_A_GLANCE = 16
_GAMES_OF_TEXT = 4  # at a glance, where each move may be paid for
_LOOKED_AHEAD = 128  # positions of a round, in which every pair of bids is tried

# A user's network may round its sums differently in batches of different sizes, so its mixes drift a little. Where two
# equilibria are within that rounding of each other, the mix can even jump from one to the other.
_DRIFT = 1e-4
_JUMP = 1e-2
# The fractions of the samples that may differ by more than those:
_MOST_DRIFTS = 0.05
_MOST_JUMPS = 0.01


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
    if games == _GAMES_AT_A_GLANCE and most_prompts(agent, spec):
        games = _GAMES_OF_TEXT
    samples = list(sample_positions(spec, dependency_of(agent) == "history", games))

    def changes_its_answers() -> bool:
        return any(_differences(ask(agent, positions), ask(agent, positions)).max() > _DRIFT for positions in samples)

    if all(changes_its_answers() for _ in range(2)):
        return True

    between_rows = []
    for positions in samples:
        first_half, second_half = np.split(ask(agent, joined([positions, positions])), 2)
        between_rows.append(_differences(first_half, second_half))
    if np.mean(np.concatenate(between_rows) > _JUMP) > _MOST_DRIFTS:  # A response could read its draws.
        raise WarError(
            f"{name_of(agent)} answers by a position's row in its batch, as when it draws from the same seed at every "
            "call, so it can't be measured. Keep one generator from call to call, or return probabilities."
        )
    return False


def sample_positions(spec: Spec, history: bool = False, count: int = _GAMES) -> Iterator[Positions]:
    """Positions of each round of games among sensible and random players, from the first two seats."""
    games = BiddingBatch(spec, count, seed=0)
    players = in_seats([HEURISTICS["random"]] * spec.players)
    players.append(Player(HEURISTICS["stake"], 1, np.arange(0, count, 2)))  # It overrides seat 1 in half the games.
    for _ in each_round(games, players):
        yield games.positions(0, history=history)
        yield games.positions(1, history=history)


def _differences(first: Array, second: Array) -> Array:
    return np.asarray(np.abs(first - second).max(axis=1))


def _pooled(positions: Positions, mixes: Array) -> Array:
    """The mixes with cards that play alike added up: those that beat and tie the same cards of the other hands."""
    if positions.spec.hidden_bids:
        return mixes
    held_by_a_rival = positions.held[:, 1:].any(axis=1)
    kinds = 2 * held_by_a_rival.cumsum(axis=1) - held_by_a_rival  # odd at a rival's card, and even between two
    pooled = np.zeros((len(mixes), 2 * mixes.shape[1] + 1))
    np.add.at(pooled, (np.arange(len(mixes))[:, None], kinds), mixes)
    return pooled


def _play_alike(first: Array, second: Array) -> bool:
    """Whether two pooled answers to the same positions differ by no more than a network's rounding explains."""
    gaps = _differences(first, second)
    return bool(np.mean(gaps > _JUMP) <= _MOST_JUMPS and np.mean(gaps > _DRIFT) <= _MOST_DRIFTS)


def _is_alike_in_other_batches(agent: Agent, positions: Positions, mixes: Array) -> bool:
    """Whether it gives these `mixes` again in batches of other sizes, each unlike the whole in prizes and leads."""
    order = np.lexsort((positions.hands[:, 0], positions.lead, positions.prize))
    in_parts = np.empty_like(mixes)
    for rows in np.split(order, [2, 9, len(order) // 4, len(order) // 2]):
        in_parts[rows] = ask(agent, positions[rows])
    return _play_alike(_pooled(positions, mixes), _pooled(positions, in_parts))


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
        if any(_differences(first, ask(agent, positions)).max() > _DRIFT for positions, first in earliest + samples):
            refuse_draws(_GAMES)
            raise refusal("when it was asked again later", "Return probabilities from the position alone")

    def answers(games: int) -> list[tuple[Positions, Array]]:
        batches = sample_positions(spec, dependency_of(agent) == "history", games)
        return [(positions, ask(agent, positions)) for positions in batches]

    earliest = answers(_GAMES_AT_A_GLANCE)
    refuse_draws(_GAMES_AT_A_GLANCE)  # Such agents are often slow.
    samples = answers(_GAMES)
    ask_again()
    if in_any_batch and not all(_is_alike_in_other_batches(agent, *sample) for sample in samples):
        ask_again()
        raise refusal(
            "depending on the others in its batch",
            "Don't standardise over the batch, and put a network with batch normalisation into eval mode",
        )
    yield
    ask_again()


def check_order_claim(agent: Agent, spec: Spec) -> None:
    """Refuse an agent that declares `order` but looks at face values."""
    if is_repeatable(agent):
        return
    for positions in sample_positions(spec):
        compact = _with_compact_hands(positions)
        mixes = ask(agent, positions)
        compact_mixes = ask(agent, compact)
        gaps = _differences(mixes_by_rank(positions, mixes), mixes_by_rank(compact, compact_mixes))
        if isinstance(agent, ValueAgent):
            is_alike = _play_alike(_pooled(positions, mixes), _pooled(compact, compact_mixes))
        else:
            is_alike = gaps.max() <= _DRIFT
        if not is_alike:
            hands = [to_cards(hand) for hand in positions.hands[gaps.argmax()]]
            compact_hands = [to_cards(hand) for hand in compact.hands[gaps.argmax()]]
            raise NotAFunctionError(
                f'{name_of(agent)} declares depends_on = "order", but it plays the hands {hands} differently from '
                f'{compact_hands}, which have the same order. Declare "position" instead.'
            )


def _with_compact_hands(positions: Positions) -> Positions:
    """The same positions, with the cards that anyone holds renumbered from 1."""
    held = to_flags(positions.hands, positions.spec.cards)
    new_cards = held.any(axis=1, keepdims=True).cumsum(axis=2)
    hands = (held << new_cards).sum(axis=2) >> 1
    return replace_unchecked(positions, hands=hands.astype(np.int32))


def check_tabulated_values(agent: ValueAgent, spec: Spec, size: int, table: Values) -> None:
    """Refuse an agent whose values after a round of `size` cards, or whose mixes in it, aren't those of `table`."""
    for positions in sample_positions(spec):
        if hand_size(positions.hands) != size:
            continue
        following, _ = after_bids(positions[:_LOOKED_AHEAD])
        values = settled_or(following, values_of(agent))
        tabulated = settled_or(following, table)
        if np.abs(values - tabulated).max() > _DRIFT * max(np.abs(values).max(), 1):
            raise WarError(
                f"{name_of(agent)} doesn't play the mixes that its values give, with {size} cards in hand. "
                "Values may depend only on the hands' order, the deck, the carry and the lead, not on the rest "
                "of their batch or on earlier calls, and swapping the seats must negate them."
            )

        played = ask(agent, positions)
        derived = equilibrium_mixes(positions, table, optimism_of(agent))
        jumps = np.mean(_differences(_pooled(positions, played), _pooled(positions, derived)) > _JUMP)
        if jumps > _MOST_JUMPS:
            raise WarError(
                f"In {jumps:.0%} of samples with {size} cards, rounding in the values of {name_of(agent)} decides "
                "among level equilibria, so it can't be measured exactly. Raise its optimism, to 0.001 or so."
            )
