"""A policy for OpenSpiel's Goofspiel as an agent."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import combinations, islice
from typing import Any

import numpy as np

from war_agents.solvers.one_round.grouping import without_repeats
from war_env._util.arrays import Array
from war_env._util.errors import WarError, whole_number
from war_env.bidding.agent import Agent, require_own_rules
from war_env.bidding.positions import Positions, past_of
from war_env.bidding.spec import MAX_PLAYERS, Spec

_POINTS_ORDERS = {"shuffled": "random", "descending": "descending", "ascending": "ascending"}


def from_open_spiel(policy: Any, player: int = 0) -> Agent:
    """One player's part of a policy for OpenSpiel's Goofspiel, as an agent for any seat.

    With hidden bids, the policy is shown a state in which the rivals' bids are made up to fit the information state.

    Args:
        policy: Has `action_probabilities(state)`, for `goofspiel` or its turn-based form. If it has a `game`, as
            OpenSpiel's Python policies do, the agent brings those rules. Otherwise it is shown the turn-based form of
            the rules that you give.
        player: The player whose part is taken.

    Example:
        ```python
        game = pyspiel.load_game_as_turn_based("goofspiel(num_cards=4,imp_info=True)")
        agent = war_agents.from_open_spiel(open_spiel.python.policy.UniformRandomPolicy(game))
        ```
    """
    if not hasattr(policy, "action_probabilities"):
        raise WarError(f"{policy!r:.80} is not an OpenSpiel policy. From a solver, take solver.average_policy().")
    return OpenSpielAgent(policy, player)


class OpenSpielAgent:
    """Plays each position's game again in OpenSpiel, and asks the policy there."""

    depends_on = "history"

    def __init__(self, policy: Any, player: int) -> None:
        self._policy, self._game = policy, getattr(policy, "game", None)
        self.spec = None if self._game is None else _spec_of(self._game)
        self._player = whole_number("player", player, 0, (self.spec.players if self.spec else MAX_PLAYERS) - 1)
        self.name = f"{type(policy).__name__} (player {self._player})"

    def prepare(self, spec: Spec) -> None:
        """Refuse rules that are not the policy's, or not OpenSpiel's."""
        require_own_rules(self, spec)
        whole_number("player", self._player, 0, spec.players - 1)
        if (spec.game, spec.ties) != ("tactic", "discard"):
            raise WarError(f"OpenSpiel's Goofspiel is Tactic War with ties='discard', not {spec}. Give those rules.")

    def __call__(self, positions: Positions) -> Array:
        spec, mixes = positions.spec, positions.legal.astype(np.float64)
        self.prepare(spec)
        rows = np.flatnonzero(mixes.sum(axis=1) > 1)  # OpenSpiel plays the last round by itself.
        distinct, copies = without_repeats(positions[rows], history=True)
        found = np.zeros((len(distinct), spec.cards))
        for row, is_first in enumerate(past_of(distinct)[0][:, 0] == 0):
            for action, share in self._shares(self._state(distinct, row), spec, is_first).items():
                found[row, action] = share
        mixes[rows] = found[copies]
        return mixes

    def _shares(self, state: Any, spec: Spec, is_first: bool) -> dict[int, float]:
        import pyspiel

        with suppress(KeyError, pyspiel.SpielError):
            if shares := self._policy.action_probabilities(state, *[self._player] * state.is_simultaneous_node()):
                # MCCFR's policies answer a state that they lack uniformly, unless they are asked by its name. They
                # may have missed a late state of their own game, but not a first one.
                if is_first and type(self._policy) is pyspiel.Policy and len(set(shares.values())) == 1:
                    self._policy.get_state_policy(state.information_state_string(self._player))
                return dict(shares)
        raise WarError(
            f"{self.name} has no answer in the state {state.information_state_string(self._player)!r} of {spec}. "
            "Give the rules that it was made for, with a policy that covers every state."
        )

    def _state(self, positions: Positions, row: int) -> Any:
        """The state in which the player is to bid."""
        spec, (prizes, past_bids) = positions.spec, past_of(positions)
        played = np.count_nonzero(prizes[row])
        bids = past_bids[row, :played].tolist()
        if positions.past_takers is not None:
            own, takers = tuple(each[0] for each in bids), tuple(positions.past_takers[row, :played].tolist())
            bids = stand_in_bids(spec.players, spec.cards, own, takers)
        state = (_turn_based_game(spec) if self._game is None else self._game).new_initial_state()
        for turn, prize in enumerate([*prizes[row, :played].tolist(), int(positions.prize[row])]):
            if state.is_chance_node():
                state.apply_action(prize - 1)
            actions = [bids[turn][seat - self._player] - 1 for seat in range(spec.players)] if turn < played else []
            if actions and state.is_simultaneous_node():
                state.apply_actions(actions)
            else:
                for action in actions:
                    state.apply_action(action)
        while not state.is_simultaneous_node() and state.current_player() != self._player:
            state.apply_action(state.legal_actions()[0])
        return state


def _spec_of(game: Any) -> Spec:
    name, given = game.get_type().short_name, game.get_parameters()
    if name == "turn_based_simultaneous_game" and given["game"]["name"] == "goofspiel":
        import pyspiel

        return _spec_of(pyspiel.load_game("goofspiel", {k: v for k, v in given["game"].items() if k != "name"}))
    if name != "goofspiel":
        raise WarError(f"This policy is for {game}. Give one for goofspiel, or for its turn-based form.")
    if given["num_turns"] not in (-1, given["num_cards"]):
        raise WarError(f"Our games have a round for each card, and {game} has fewer. Leave num_turns out.")
    return Spec.of(
        players=given["players"],
        cards=given["num_cards"],
        ties="discard",
        objective="win" if given["returns_type"] == "win_loss" else "points",
        prize_order=next(ours for ours, theirs in _POINTS_ORDERS.items() if theirs == given["points_order"]),
        hidden_bids=given["imp_info"],
    )


@cache
def _turn_based_game(spec: Spec) -> Any:
    import pyspiel

    sizes = {"players": spec.players, "num_cards": spec.cards}
    rules = {"imp_info": spec.hidden_bids, "points_order": _POINTS_ORDERS[spec.prize_order]}
    return pyspiel.load_game_as_turn_based("goofspiel", sizes | rules)


# The bids that decide a round, by seat. They are equal, and the other seats' are lower, or in a tie no higher.
Top = dict[int, int]


@lru_cache(maxsize=2**15)
def stand_in_bids(players: int, cards: int, own: tuple[int, ...], takers: tuple[int, ...]) -> list[list[int]]:
    """Each round's bids by seat, with `own` first, such that `takers` take the rounds.

    It chooses each round's top bid. The other bids then only have ceilings, and the lowest cards fit those if any do.
    The first choices that fit always work with two players. Failing that, it searches, from the round with the fewest.
    """

    def filled(tops: dict[int, Top]) -> list[list[int]] | None:
        """The bids with these tops, and with no ceiling in the other rounds."""
        bids = [[card] for card in own]
        ceilings = {turn: max(top.values()) - (takers[turn] >= 0) for turn, top in tops.items()}
        for seat in range(1, players):
            fixed = {turn: top[seat] for turn, top in tops.items() if seat in top}
            spare = sorted(set(range(1, cards + 1)) - set(fixed.values()))
            others = sorted((ceilings.get(turn, cards), turn) for turn in range(len(own)) if turn not in fixed)
            if len(spare) + len(fixed) > cards or any(c > most for c, (most, _) in zip(spare, others, strict=False)):
                return None
            for turn, card in (fixed | {turn: card for card, (_, turn) in zip(spare, others, strict=False)}).items():
                bids[turn].append(card)
        return bids

    def options(turn: int) -> Iterator[Top]:
        bid, taker, rivals = own[turn], takers[turn], range(1, players)
        if taker < 0:
            yield from ({0: bid, seat: bid} for seat in rivals)
        for seats in combinations(rivals, 2) if taker < 0 else [(taker,)]:
            yield from (dict.fromkeys(seats, card) for card in range(cards, bid, -1))

    def search(tops: dict[int, Top], is_thorough: bool) -> list[list[int]] | None:
        left = sorted(set(range(len(own))) - set(tops), key=lambda turn: (takers[turn] >= 0, -own[turn]))
        if not left:
            return filled(tops)

        def fitting(turn: int) -> Iterator[dict[int, Top]]:
            return (more for top in options(turn) if filled(more := tops | {turn: top}))

        tried = min(map(list, map(fitting, left)), key=len) if is_thorough else islice(fitting(left[0]), 1)
        return next(filter(None, (search(more, is_thorough) for more in tried)), None)

    won = {turn: {0: own[turn]} for turn, taker in enumerate(takers) if taker == 0}
    if not (found := search(won, False) or search(won, True)) and own:
        raise WarError(f"No game reaches this position: with the own bids {list(own)}, no rivals' bids fit its takers.")
    return found or []
