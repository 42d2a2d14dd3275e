"""Checking a user's model against the rules that the user gives. A model records only its spaces and last observations.

Several games, and wrappers such as a stack of frames, can give the same number of inputs. So nothing here works out the
rules, or suggests any, from that number.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from war_agents.networks.policy_inputs import INPUTS, Inputs
from war_env import WarError
from war_env._util.arrays import Array
from war_env.bidding.spec import MAX_CARDS, MAX_PLAYERS, Spec

_WRAP_IT = "wrap it as an agent of your own, on positions.observation()"
_SETS_OF_CARDS = 4  # Every kind of inputs begins with at least so many, as a flag for each card.


@dataclass(frozen=True, eq=False)
class ModelInputs:
    """What a model records of its inputs.

    Attributes:
        name: The model's, for messages.
        size: The number of inputs.
        cards: The number of actions.
        is_by_order: Whether they have the bounds of the inputs `order`, and not those of the envs' observations.
        last_seen: `(envs, size)`: its last observations, from before any `VecNormalize`, if it has kept them.
    """

    name: str
    size: int
    cards: int
    is_by_order: bool
    last_seen: Array | None

    @classmethod
    def of(cls, name: str, policy: Any, last_seen: Array | None) -> "ModelInputs":
        """Those of `policy`. A wrapper that has rescaled them shows in their bounds or values, and is refused."""
        space = policy.observation_space
        cards = int(policy.action_space.n)
        is_by_order = bool((space.low == -1).all())
        has_own_bounds = (is_by_order or (space.low == 0).all()) and (space.high == 1).all()
        if not has_own_bounds or (last_seen is not None and not are_unscaled(last_seen, cards)):
            raise behind_a_wrapper(name)
        return cls(name, space.shape[0], cards, is_by_order, last_seen)

    @property
    def depends_on(self) -> str:
        """The most that the model can depend on, whatever rules it is given."""
        if self.is_by_order:
            return "order"
        games = [Spec.of(players=players, cards=self.cards) for players in range(2, MAX_PLAYERS + 1)]
        may_have_history = any(INPUTS["history"].size(spec) == self.size for spec in games)
        return "history" if may_have_history else "position"

    def under(self, spec: Spec) -> Inputs:
        """The kind of inputs that the model takes in a game of `spec`. Rules that don't fit the model are refused."""
        if spec.cards != self.cards:
            raise WarError(
                f"{self.name} has {self.cards} actions, one for each card, but this is {spec}. "
                f"Give the rules that it was trained with, including --cards {self.cards}."
            )

        kinds = [INPUTS["order"]] if self.is_by_order else [INPUTS["faces"], INPUTS["history"]]
        inputs = next((kind for kind in kinds if kind.size(spec) == self.size), None)
        if inputs is None:
            sizes = " or ".join(str(size) for size in sorted({kind.size(spec) for kind in kinds}))
            raise self._misfit(f"takes {self.size} inputs, but {spec} gives {sizes}")
        if self.last_seen is not None and not self._could_come_from(spec, self.last_seen):
            raise self._misfit(f"last saw observations that {spec} can't give")
        return inputs

    def _could_come_from(self, spec: Spec, observations: Array) -> bool:
        """Whether each observation shows one prize, and hands with one card more than the deck."""
        sets = _SETS_OF_CARDS if self.is_by_order else spec.players + 2
        flags = observations[:, : sets * self.cards].reshape(len(observations), sets, self.cards)
        counts = flags.sum(axis=2)

        if self.is_by_order:  # the deck, the prize, the stake's ranks, and the size of a hand
            in_deck = counts[:, 0]
            on_table = counts[:, 1]
            in_hands = flags[:, 3:].argmax(axis=2) + 1
        else:  # each hand, the deck, and the prize
            in_hands = counts[:, :-2]
            in_deck = counts[:, -2]
            on_table = counts[:, -1]

        expected = np.repeat(in_deck[:, None] + 1, in_hands.shape[1], axis=1)
        if spec.hidden_bids:
            expected[:, 1:] = 0  # The rivals' hands don't show.
        return bool(np.isin(flags, (0, 1)).all() and (in_hands == expected).all() and (on_table == 1).all())

    def _misfit(self, fault: str) -> WarError:
        return WarError(
            f"{self.name} {fault}. Give the rules that it was trained with. If it was trained behind a wrapper that "
            f"changes the observations, {_WRAP_IT}."
        )


def require_spaces_of_a_bidding_game(name: str, policy: Any) -> None:
    """Refuse a policy unless it maps a vector that can hold a position to one of some cards."""
    inputs = policy.observation_space
    actions = policy.action_space
    bids_cards = isinstance(actions, spaces.Discrete) and 2 <= actions.n <= MAX_CARDS
    takes_a_vector = isinstance(inputs, spaces.Box) and len(inputs.shape) == 1
    if not (bids_cards and takes_a_vector and inputs.shape[0] > _SETS_OF_CARDS * actions.n):
        raise WarError(
            f"{name} has the spaces {inputs} and {actions}, which are not those of a bidding game. "
            "Train it on gym.make('war_env/TacticWar-v0'), or wrap it as an agent of your own."
        )


def leading_flags(observations: Array, cards: int) -> Array:
    """The columns of `(n, size)` observations that are 0 or 1 in every game, until a wrapper rescales them."""
    return observations[:, : _SETS_OF_CARDS * cards]


def are_unscaled(observations: Array, cards: int) -> bool:
    """Whether no wrapper has rescaled these `(n, size)` observations."""
    return bool(np.isin(leading_flags(observations, cards), (0, 1)).all())


def behind_a_wrapper(name: str) -> WarError:
    """The error for a model that was not shown the game's own observations."""
    return WarError(f"{name} was trained behind a wrapper that changes the observations. With that, {_WRAP_IT}.")
