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
        observation, mask = games._empty_observations(seats)
        self.actions = actions[0]
        self.observations = list(observation[0])
        self.masks = list(mask[0])
        self.reward = np.zeros(actions.shape)
        self.done = np.zeros(1, bool)
        self.illegal = np.zeros(actions.shape, bool)

        step = Step(observation, mask, self.reward, self.done, self.illegal)
        self.advance, self.observe = games._bound_to(actions, step)
        self.infos = [games._info_reader(0, seat, as_bids) for seat in range(seats)]
        self.bidders = [self._bidder(games, player) for player in opponents if isinstance(games, BiddingBatch)]

    def _bidder(self, games: BiddingBatch, player: Player) -> Callable[[], None]:
        """`player.act` for this game. Unless its positions need a past or a memory, a quicker form of it."""
        spec = games.spec
        agent = player.agent
        seat = player.seat

        by_seat_shape = (2, 1, spec.players)
        by_seat = np.empty(by_seat_shape, _INT)  # the hands and the scores
        centre = np.empty((3, 1), _INT)  # the deck, the prize and the carry
        mix = np.empty((1, spec.cards))
        copy_position = bound(kernels.copy_positions, games._games, games._all_rows, seat, by_seat, centre)
        draw_action = bound(kernels.sample, games._games, games._all_rows, seat, mix, self.actions[seat : seat + 1])

        def bid_as_in_a_batch() -> None:
            player.act(games, self.actions[None])

        def bid() -> None:
            if dependency_of(agent) == "history":  # A wrapper's answer may change with the agent inside it.
                return bid_as_in_a_batch()
            copy_position()
            # The agent may keep its positions. An array over bytes is the quickest copy that is read-only.
            by_seat_copy = np.ndarray(by_seat_shape, _INT, by_seat.tobytes())
            centre_copy = np.ndarray((3, 1), _INT, centre.tobytes())
            positions = of_arrays(
                spec, by_seat_copy[0], by_seat_copy[1], centre_copy[0], centre_copy[1], centre_copy[2]
            )
            mix[...] = answer_of(agent, positions)
            if draw_action() >= 0:
                raise illegal_mix(agent, positions, mix, 0)

        return bid_as_in_a_batch if spec.hidden_bids or player.has_memory else bid
