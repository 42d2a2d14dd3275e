"""The step of a single env. With one game, allocating and dispatching cost far more than the rules do."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from war_env._util.compiling import bound
from war_env.bidding import kernels
from war_env.bidding.agent import answer_of, dependency_of, illegal_mix
from war_env.bidding.batch import BiddingBatch
from war_env.bidding.players import Player
from war_env.bidding.positions import of_arrays
from war_env.engine import Batch, Step

_INT = np.dtype(np.int32)


class OneGame:
    """A batch of one game, which steps in arrays that it keeps. Copy whatever leaves as an array.

    Attributes:
        actions: `(players,)`: what `advance` plays. They must be inside the action space.
        advance: Plays a round or a battle, and observes.
        observe: Only observes.
        observations: By seat, for the first `seats` seats.
        masks: Likewise.
        infos: Likewise, the functions that give their infos.
        bidders: For each opponent, the function that writes its bid into `actions`.
    """

    def __init__(
        self, games: Batch, seats: int, opponents: Sequence[Player] = (), as_bids: Callable[[Any], Any] = list
    ) -> None:
        actions = np.zeros((1, games.players), np.int64)
        step = Step(*games._views(seats), np.zeros(actions.shape), np.zeros(1, bool), np.zeros(actions.shape, bool))
        self.advance, self.observe = games._bound_to(actions, step)
        self.actions, self.observations, self.masks = actions[0], [*step.observation[0]], [*step.action_mask[0]]
        self.reward, self.done, self.illegal = step.reward, step.done, step.illegal
        self.infos = [games._info_reader(0, seat, as_bids) for seat in range(seats)]
        self.bidders = [self._bidder(games, player) for player in opponents if isinstance(games, BiddingBatch)]

    def _bidder(self, games: BiddingBatch, player: Player) -> Callable[[], None]:
        spec, agent, action = games.spec, player.agent, self.actions[player.seat : player.seat + 1]
        by_seat, centre = np.empty((2, 1, spec.players), np.int32), np.empty((3, 1), np.int32)
        mix, place = np.empty((1, spec.cards)), (games._games, games._all_rows, player.seat)
        look, draw = bound(kernels.copy_positions, *place, by_seat, centre), bound(kernels.sample, *place, mix, action)
        seats_shape = by_seat.shape

        def bid_from_the_past() -> None:
            player.act(games, self.actions[None])

        def bid() -> None:
            if dependency_of(agent) == "history":  # A wrapper's answer may change with the agent inside it.
                return bid_from_the_past()
            look()
            # The agent may keep its positions. An array over bytes is the quickest copy that is read-only.
            seats, row = np.ndarray(seats_shape, _INT, by_seat.tobytes()), np.ndarray((3, 1), _INT, centre.tobytes())
            positions = of_arrays(spec, seats[0], seats[1], row[0], row[1], row[2])
            mix[...] = answer_of(agent, positions)
            if draw() >= 0:
                raise illegal_mix(agent, positions, mix, 0)

        return bid_from_the_past if spec.hidden_bids or player.has_memory else bid
