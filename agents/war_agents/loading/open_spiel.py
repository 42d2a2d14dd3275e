"""An OpenSpiel policy as an agent: one for its Goofspiel, or for our games there."""

from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from war_agents.solvers.one_round.grouping import without_repeats
from war_env import functional, open_spiel_game
from war_env._util.arrays import Array
from war_env._util.errors import WarError, whole_number
from war_env.bidding.agent import Agent, require_own_rules
from war_env.bidding.positions import Positions, openings
from war_env.bidding.spec import MAX_PLAYERS, Spec
from war_env.envs.open_spiel import OPEN_SPIEL_NAME

# OpenSpiel's name for each of our prize orders, and the reverse.
_POINTS_ORDERS = {"shuffled": "random", "descending": "descending", "ascending": "ascending"}
_PRIZE_ORDERS = {theirs: ours for ours, theirs in _POINTS_ORDERS.items()}


def from_open_spiel(policy: Any, player: int = 0) -> Agent:
    """One player's part of an OpenSpiel policy, as an agent for any seat.

    With hidden bids, the policy is shown a state in which the rivals' bids are made up to fit the information state.

    Args:
        policy: Has `action_probabilities(state)`, for `war_env.open_spiel_game`, or for `goofspiel` or its turn-based
            form. If it has a `game`, as OpenSpiel's Python policies do, the agent brings those rules. Otherwise it is
            shown the rules that you give, in whichever of the turn-based games it knows.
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
        self._policy = policy
        self._game = getattr(policy, "game", None)
        self.spec = None if self._game is None else _spec_of(self._game)
        players = self.spec.players if self.spec else MAX_PLAYERS
        self._player = whole_number("player", player, 0, players - 1)
        self.name = f"{type(policy).__name__} (player {self._player})"
        self._games: dict[Spec, Any] = {}

    def prepare(self, spec: Spec) -> None:
        """Refuse rules that are not the policy's."""
        require_own_rules(self, spec)
        whole_number("player", self._player, 0, spec.players - 1)
        if spec not in self._games:
            self._games[spec] = self._game_for(spec) if self._game is None else self._game

    def __call__(self, positions: Positions) -> Array:
        spec = positions.spec
        self.prepare(spec)
        mixes = positions.legal.astype(np.float64)
        rows = np.flatnonzero(mixes.sum(axis=1) > 1)  # OpenSpiel plays the last round by itself.
        if not len(rows):
            return mixes

        distinct, copies = without_repeats(positions[rows], history=True)
        games = functional(spec, history=True).sample_states(distinct, np.random.default_rng(0))
        answers = np.zeros((len(distinct), spec.cards))
        for row, played in enumerate(games.played.tolist()):
            prizes = games.prizes[row, : played + 1].tolist()
            state = self._state(self._games[spec], prizes, games.bids[row, :played].tolist())
            probabilities = self._ask(state, is_first_round=played == 0)
            if not probabilities:
                raise self._no_answer(state, spec)
            answers[row, list(probabilities)] = list(probabilities.values())
        mixes[rows] = answers[copies]
        return mixes

    def _game_for(self, spec: Spec) -> Any:
        """The game whose first states a policy of OpenSpiel's C++ solvers knows, since it doesn't say."""
        games = [open_spiel_game(spec)]
        if (spec.game, spec.ties) == ("tactic", "discard"):
            games.insert(0, _turn_based_goofspiel(spec))
        states = [self._state(game, openings(spec).prize[:1].tolist(), []) for game in games]
        for game, state in zip(games, states, strict=True):
            if self._ask(state, is_first_round=True):
                return game
        raise self._no_answer(states[0], spec)

    def _ask(self, state: Any, is_first_round: bool) -> dict[int, float]:
        """The policy's probability for each action in `state`; empty if it doesn't know the state."""
        import pyspiel

        with suppress(KeyError, pyspiel.SpielError):
            if state.is_simultaneous_node():
                probabilities = self._policy.action_probabilities(state, self._player)
            else:
                probabilities = self._policy.action_probabilities(state)
            # MCCFR's policies answer uniformly in a state that they lack, but raise if they are asked by its name.
            # They may have missed a late state of their own game. One that lacks a first state is for another.
            if is_first_round and type(self._policy) is pyspiel.Policy and len(set(probabilities.values())) == 1:
                self._policy.get_state_policy(state.information_state_string(self._player))
            return dict(probabilities)
        return {}

    def _no_answer(self, state: Any, spec: Spec) -> WarError:
        return WarError(
            f"{self.name} has no answer in the state {state.information_state_string(self._player)!r} of {spec}. "
            "Give the rules that it was made for, with a policy that covers every state. OpenSpiel's own Goofspiel is "
            "Tactic War with ties='discard'."
        )

    def _state(self, game: Any, prizes: list[int], bids: list[list[int]]) -> Any:
        """The state in which the player is to bid, after these rounds. The last prize is on the table."""
        state = game.new_initial_state()
        for prize, round_bids in zip(prizes, bids, strict=False):
            _turn_up(state, prize)
            # Our seat 0 is the player, and OpenSpiel numbers cards from 0.
            actions = [round_bids[player - self._player] - 1 for player in range(len(round_bids))]
            if state.is_simultaneous_node():
                state.apply_actions(actions)
            else:
                for action in actions:
                    state.apply_action(action)
        _turn_up(state, prizes[-1])

        # In the turn-based form, the players before this one bid first. It doesn't see what.
        while not state.is_simultaneous_node() and state.current_player() != self._player:
            state.apply_action(state.legal_actions()[0])
        return state


def _turn_up(state: Any, prize: int) -> None:
    if state.is_chance_node():  # With a fixed order, OpenSpiel has turned it up already.
        state.apply_action(prize - 1)


def _spec_of(game: Any) -> Spec:
    name = game.get_type().short_name
    given = game.get_parameters()
    if name == OPEN_SPIEL_NAME:
        return Spec.of(**given | {"cards": game.num_distinct_actions()})
    if name == "turn_based_simultaneous_game" and given["game"]["name"] == "goofspiel":
        import pyspiel

        parameters = {key: value for key, value in given["game"].items() if key != "name"}
        return _spec_of(pyspiel.load_game("goofspiel", parameters))

    if name != "goofspiel":
        raise WarError(f"This policy is for {game}. Give one for goofspiel, its turn-based form, or open_spiel_game.")
    if given["num_turns"] not in (-1, given["num_cards"]):
        raise WarError(f"Our games have a round for each card, and {game} has fewer. Leave num_turns out.")
    return Spec.of(
        players=given["players"],
        cards=given["num_cards"],
        ties="discard",
        objective="win" if given["returns_type"] == "win_loss" else "points",
        prize_order=_PRIZE_ORDERS[given["points_order"]],
        hidden_bids=given["imp_info"],
    )


@cache
def _turn_based_goofspiel(spec: Spec) -> Any:
    import pyspiel

    parameters = {
        "players": spec.players,
        "num_cards": spec.cards,
        "imp_info": spec.hidden_bids,
        "points_order": _POINTS_ORDERS[spec.prize_order],
    }
    return pyspiel.load_game_as_turn_based("goofspiel", parameters)
