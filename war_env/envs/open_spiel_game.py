# mypy: allow-subclassing-any
"""Tactic and Blitz War in OpenSpiel's classes. Importing this registers the game.

A state is the prizes that have come up and the bids so far. Our rules make all the rest of those. As in OpenSpiel's
Goofspiel, actions number the cards from 0, and the last round is played by itself.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pyspiel

from war_env._util.arrays import Array
from war_env._util.errors import WarError
from war_env.bidding.history import positions_after, replayed
from war_env.bidding.observation import observation_size
from war_env.bidding.positions import Positions, as_shown
from war_env.bidding.rules import game_returns, return_range, win_share
from war_env.bidding.spec import MAX_PLAYERS, Spec, fixed_order
from war_env.envs.open_spiel import OPEN_SPIEL_NAME

_OBSERVATIONS_KEPT = 2**14  # OpenSpiel asks for each several times.
_PARAMETERS = {
    "game": "tactic",
    "players": 2,
    "cards": 0,  # the game's usual number
    "ties": "carry",
    "objective": "win",
    "prize_order": "shuffled",
    "hidden_bids": False,
}


def _game_type(has_chance: bool) -> Any:
    kinds = pyspiel.GameType
    return kinds(
        short_name=OPEN_SPIEL_NAME,
        long_name="Tactic or Blitz War",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC if has_chance else kinds.ChanceMode.DETERMINISTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=MAX_PLAYERS,
        min_num_players=2,
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_PARAMETERS,
    )


def _known_order(spec: Spec) -> tuple[int, ...]:
    """The prizes by round; empty if chance decides. Blitz's are all equal, so a shuffle changes nothing."""
    return spec.prizes if spec.game == "blitz" else fixed_order(spec)


class WarGame(pyspiel.Game):
    """A game with these parameters.

    Attributes:
        spec: Its rules.
    """

    def __init__(self, parameters: Mapping[str, Any] | None = None) -> None:
        given: dict[str, Any] = {**_PARAMETERS, **(parameters or {})}
        rules: dict[str, Any] = {**given, "cards": given["cards"] or None}
        spec = Spec.of(**rules)
        has_chance = not _known_order(spec)
        least, most = return_range(spec)
        sizes = pyspiel.GameInfo(
            num_distinct_actions=spec.cards,
            max_chance_outcomes=spec.cards if has_chance else 0,
            num_players=spec.players,
            min_utility=least,
            max_utility=most,
            utility_sum=0.0,
            max_game_length=spec.players * (spec.cards - 1),
        )
        super().__init__(_game_type(has_chance), sizes, given)
        self.spec = spec

    def __reduce__(self) -> tuple[Any, ...]:
        return WarGame, (self.get_parameters(),)

    def new_initial_state(self) -> "WarState":
        """The state before the first prize."""
        return WarState(self)

    def max_chance_nodes_in_history(self) -> int:
        """One for each prize but the last, where they are shuffled."""
        return 0 if _known_order(self.spec) else self.spec.cards - 1

    def make_py_observer(self, kind: Any = None, parameters: Any = None) -> "_Observer":
        """An observer of what one seat has seen."""
        is_one_seats = kind is None or (kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER)
        if parameters or not is_one_seats:
            raise WarError("This game's observers show all that one seat sees, and take no parameters. Ask for that.")
        return _Observer(self.spec, perfect_recall=kind is not None and kind.perfect_recall)


class WarState(pyspiel.State):
    """The seats bid in turn.

    Attributes:
        prizes: Those that have come up.
        bids: The cards that were bid, round after round.
    """

    def __init__(self, game: WarGame) -> None:
        super().__init__(game)
        self.prizes: tuple[int, ...] = ()
        self.bids: tuple[int, ...] = ()
        self._turn_up_if_certain()

    @property
    def spec(self) -> Spec:
        """The rules. They are kept in the game, since OpenSpiel copies all of a state's attributes at each step."""
        spec: Spec = self.get_game().spec
        return spec

    @property
    def rounds(self) -> list[list[int]]:
        """The bids of each round that is over."""
        players = self.num_players()
        return [list(self.bids[end - players : end]) for end in range(players, len(self.bids) + 1, players)]

    @property
    def past_bids(self) -> tuple[int, ...]:
        """The same in one row."""
        return self.bids[: len(self.bids) - len(self.bids) % self.num_players()]

    def current_player(self) -> Any:
        """The seat that bids next, or chance, or nobody."""
        played, seat = divmod(len(self.bids), self.num_players())
        if played == self.spec.cards - 1:
            return pyspiel.PlayerId.TERMINAL
        return pyspiel.PlayerId.CHANCE if len(self.prizes) == played else seat

    def is_terminal(self) -> bool:
        """Whether only the last round is left."""
        return len(self.bids) == self.spec.players * (self.spec.cards - 1)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Each prize that can come next, less 1, with its chance."""
        face_down = self._face_down()
        return [(prize - 1, 1 / len(face_down)) for prize in face_down]

    def hand(self, seat: int) -> list[int]:
        """The cards that a seat hasn't bid."""
        spent = self.bids[seat :: self.num_players()]
        return [card for card in range(1, self.spec.cards + 1) if card not in spent]

    def returns(self) -> list[float]:
        """What each seat's rewards add up to in our environments; 0 until the end."""
        spec = self.spec
        if not self.is_terminal():
            return [0.0] * spec.players
        last_round = [self.hand(seat)[0] for seat in range(spec.players)]
        _, scores = replayed(spec, self.prizes, [*self.rounds, last_round])
        shares = [win_share(scores, spec.players, seat) for seat in range(spec.players)]
        return list(game_returns(spec, np.array(scores), np.array(shares)).tolist())

    def __str__(self) -> str:
        return f"prizes {list(self.prizes)}, bids {list(self.bids)}"

    def _legal_actions(self, player: int) -> list[int]:
        return [card - 1 for card in self.hand(player)]

    def _apply_action(self, action: int) -> None:
        if action not in self.legal_actions():
            raise WarError(f"The action {action} is not among the legal ones, {self.legal_actions()}.")
        if self.is_chance_node():
            self.prizes += (int(action) + 1,)
        else:
            self.bids += (int(action) + 1,)
            self._turn_up_if_certain()

    def _action_to_string(self, player: int, action: int) -> str:
        return f"prize {action + 1}" if player == pyspiel.PlayerId.CHANCE else f"bid {action + 1}"

    def _face_down(self) -> list[int]:
        """The prizes that can come next."""
        if order := _known_order(self.spec):
            return [order[len(self.prizes)]]
        return [prize for prize in self.spec.prizes if prize not in self.prizes]

    def _turn_up_if_certain(self) -> None:
        if len(self.bids) == len(self.prizes) * self.num_players():
            face_down = self._face_down()
            if len(face_down) == 1:
                self.prizes += (face_down[0],)


class _Observer:
    """A seat's observation in our environments, and then a flag for its bid in this round, once it has made one.

    With `perfect_recall`, that has the past rounds. With hidden bids it always has.
    """

    def __init__(self, spec: Spec, perfect_recall: bool) -> None:
        self._spec = spec
        self._history = perfect_recall or spec.hidden_bids
        self.tensor = np.zeros(observation_size(spec, self._history) + spec.cards, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: WarState, player: int) -> None:
        """Write the tensor."""
        size = len(self.tensor) - self._spec.cards
        self.tensor[:size] = _observation(self._spec, self._history, state.prizes, state.past_bids, player)
        self.tensor[size:] = 0
        for card in _bid_in_this_round(state, player):
            self.tensor[size + card - 1] = 1

    def string_from(self, state: WarState, player: int) -> str:
        """The same in words. They name the rules, so that a policy for other rules knows no state."""
        spec = self._spec
        rounds = state.rounds
        takers, scores = replayed(spec, state.prizes, rounds)
        if spec.hidden_bids:
            known = f"prizes {list(state.prizes)}, own bids {[bids[player] for bids in rounds]}, takers {takers}"
        elif self._history:
            known = f"prizes {list(state.prizes)}, bids {rounds}"
        else:
            spent = [sorted(bids[seat] for bids in rounds) for seat in range(spec.players)]
            gone = sorted(state.prizes[: len(rounds)])
            known = f"gone {gone}, prize {list(state.prizes[len(rounds) :])}, spent {spent}, scores {scores}"
            known += f", carry {_positions(spec, state.prizes, state.past_bids, player).carry[0]}"
        return f"{spec}, seat {player}: {known}, now {_bid_in_this_round(state, player)}"


@lru_cache(maxsize=_OBSERVATIONS_KEPT)
def _observation(spec: Spec, history: bool, prizes: tuple[int, ...], bids: tuple[int, ...], player: int) -> Array:
    return np.asarray(_positions(spec, prizes, bids, player).observation(history)[0])


def _positions(spec: Spec, prizes: tuple[int, ...], bids: tuple[int, ...], player: int) -> Positions:
    """What `player` sees after these prizes, and these `bids` of whole rounds."""
    rounds = len(bids) // spec.players
    all_prizes = np.zeros((1, spec.cards), np.int8)
    all_prizes[0, : len(prizes)] = prizes
    all_bids = np.zeros((1, spec.cards, spec.players), np.int8)
    all_bids[0, :rounds] = np.roll(np.reshape(bids, (rounds, spec.players)), -player, axis=1)
    return as_shown(positions_after(spec, rounds, all_prizes, all_bids))


def _bid_in_this_round(state: WarState, player: int) -> list[int]:
    """Empty until it has bid."""
    return list(state.bids[len(state.past_bids) + player :][:1])


pyspiel.register_game(_game_type(has_chance=True), WarGame)
