"""A policy for OpenSpiel's Goofspiel as an agent."""

from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import numpy as np

from war_agents.loading.stand_in_bids import stand_in_bids
from war_agents.solvers.one_round.grouping import without_repeats
from war_env._util.arrays import Array
from war_env._util.errors import WarError, whole_number
from war_env.bidding.agent import Agent, require_own_rules
from war_env.bidding.positions import Positions, past_of
from war_env.bidding.spec import MAX_PLAYERS, Spec

_POINTS_ORDERS = {"shuffled": "random", "descending": "descending", "ascending": "ascending"}
_stand_in_bids = lru_cache(maxsize=2**15)(stand_in_bids)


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
            bids = _stand_in_bids(spec.players, spec.cards, own, takers)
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
