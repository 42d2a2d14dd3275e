"""Working out what a user's model was shown in training, since it records only its spaces and its last observations."""

from typing import Any, Literal, NamedTuple

import numpy as np
from gymnasium import spaces

from war_agents.networks.policy_inputs import INPUTS
from war_env import WarError
from war_env._util.arrays import Array
from war_env.bidding.spec import MAX_CARDS, MAX_PLAYERS, Spec


class ObservationLayout(NamedTuple):
    """A kind of observation, in games of one size."""

    players: int
    cards: int
    kind: Literal["faces", "history", "order"]
    hidden_bids: bool = False

    def __str__(self) -> str:
        extra = " with hidden bids" if self.hidden_bids else " with history" * (self.kind == "history")
        return f"{self.players} players{extra}"

    @property
    def size(self) -> int:
        """The length of an observation."""
        return INPUTS[self.kind].size(Spec.of(players=self.players, cards=self.cards, hidden_bids=self.hidden_bids))

    def has_bounds_of(self, space: spaces.Box) -> bool:
        """Whether `space` has this layout's own bounds. A wrapper that rescales observations changes them."""
        return bool((space.low == -(self.kind == "order")).all() and (space.high == 1).all())

    def explains(self, seen: Array) -> bool:
        """Whether each of `seen` begins with the sets of cards that an unfinished game shows in this layout."""
        sets = 4 if self.kind == "order" else self.players + 2
        flags = seen[:, : sets * self.cards].reshape(len(seen), sets, self.cards)
        counts = flags.sum(axis=2)
        if self.kind == "order":
            hands, deck, prize = flags[:, 3:].argmax(axis=2) + 1, counts[:, :1], counts[:, 1]
        else:
            hands, deck, prize = counts[:, :-2], counts[:, -2:-1], counts[:, -1]
        if self.hidden_bids:
            if hands[:, 1:].any():
                return False
            hands = hands[:, :1]
        return bool(np.isin(flags, (0, 1)).all() and (hands == deck + 1).all() and (prize == 1).all())


def layouts_for(name: str, policy: Any) -> list[ObservationLayout]:
    """Every layout that has the policy's spaces."""
    inputs, actions, layouts = policy.observation_space, policy.action_space, []
    if isinstance(actions, spaces.Discrete) and isinstance(inputs, spaces.Box) and 2 <= actions.n <= MAX_CARDS:
        kinds: Any = [("faces",), ("history",), ("faces", True), *[("order",)] * int(inputs.low.min() < 0)]
        every = (
            ObservationLayout(players, int(actions.n), *kind) for kind in kinds for players in range(2, MAX_PLAYERS + 1)
        )
        layouts = [layout for layout in every if inputs.shape == (layout.size,)]
    if not layouts:
        raise WarError(
            f"{name} has the spaces {inputs} and {actions}, which are not those of a bidding game. "
            "Train it on gym.make('war_env/TacticWar-v0'), or wrap it as an agent of your own."
        )
    return layouts
