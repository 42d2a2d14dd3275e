"""What a policy network sees, and what its outputs mean. Stored agents rely on every detail of this."""

import numpy as np

from war_agents.networks.value_inputs import subset_sums, write_subset_sum_features
from war_agents.solvers.one_round.ranks import cards_by_rank, mixes_by_card
from war_env import Positions
from war_env._util.arrays import Array, as_array
from war_env._util.compiling import kernel
from war_env._util.errors import WarError, one_of
from war_env.bidding.bits import size, spread, squeeze
from war_env.bidding.hidden import require_open_bids
from war_env.bidding.observation import observation_size
from war_env.bidding.rules import full_hand, prize_total, stake_ranks
from war_env.bidding.spec import Spec, packed


class Inputs:
    """What a network is given, and what its outputs mean. Get one from `war_agents.inputs`.

    Attributes:
        name: `"order"`, `"faces"` or `"history"`.
        depends_on: What an agent on these inputs depends on.
    """

    name = "faces"
    depends_on = "position"

    def size(self, spec: Spec) -> int:
        """The number of inputs."""
        return observation_size(spec)

    def encode(self, positions: Positions) -> Array:
        """`(n, size)` float32."""
        return positions.observation()

    def masks(self, positions: Positions) -> Array:
        """`(n, cards)` bool: the outputs that are legal."""
        return positions.legal

    def actions(self, positions: Positions, outputs: Array) -> Array:
        """The engine's actions for one chosen output in each position."""
        return _checked_outputs(positions, outputs)

    def by_card(self, positions: Positions, mixes: Array) -> Array:
        """Probabilities over outputs, as probabilities over cards."""
        return _checked_mixes(positions, mixes)


class History(Inputs):
    """The environments' observation with `history=True` in; a card's index out."""

    name = "history"
    depends_on = "history"

    def size(self, spec: Spec) -> int:
        return observation_size(spec, history=True)

    def encode(self, positions: Positions) -> Array:
        return positions.observation(history=True)


class Order(Inputs):
    """Only the hands' relative order in, beside the prizes and scores; a rank in the own hand out."""

    name = "order"
    depends_on = "order"

    def size(self, spec: Spec) -> int:
        require_open_bids(spec, "A network with the inputs 'order'", "With hidden bids, use the inputs 'faces'.")
        subset_sum_features = 2 * spec.cards if spec.players == 2 else 0
        rivals = spec.players - 1
        blocks_of_cards = 4 + spec.players + 2 * rivals
        numbers = 5 + 3 * rivals
        return blocks_of_cards * spec.cards + numbers + subset_sum_features

    def encode(self, positions: Positions) -> Array:
        """`(n, size)` float32, all from -1 to 1."""
        spec = positions.spec
        out = np.zeros((len(positions), self.size(spec)), np.float32)
        sums_below = subset_sums(spec.prizes if spec.players == 2 else ())
        fields = (positions.hands, positions.scores, positions.deck, positions.prize, positions.carry)
        _encode_order(packed(spec), sums_below, *fields, out)
        return out

    def masks(self, positions: Positions) -> Array:
        """`(n, cards)` bool: the ranks that the hand has."""
        cards = positions.spec.cards
        by_hand_size = np.tri(cards + 1, cards, k=-1, dtype=np.bool_)
        return by_hand_size.take(np.bitwise_count(positions.hands[:, 0]), axis=0)

    def actions(self, positions: Positions, outputs: Array) -> Array:
        """The engine's actions for one chosen rank in each position."""
        ranks = _checked_outputs(positions, outputs)
        return np.asarray(cards_by_rank(positions.spec.cards)[positions.hands[:, 0], ranks], np.int64)

    def by_card(self, positions: Positions, mixes: Array) -> Array:
        """Probabilities over ranks, as probabilities over cards."""
        return mixes_by_card(positions, _checked_mixes(positions, mixes))


INPUTS = {kind.name: kind for kind in (Order(), Inputs(), History())}


def inputs(name: str = "order") -> Inputs:
    """A network's inputs, for a learner of your own: from positions to inputs and legal outputs, and back to cards.

    Args:
        name: `"order"` shows only the hands' relative order, and an output is a rank in the hand. `"faces"` is the
            environments' observation, and an output is a card. `"history"` adds the past rounds to that, so it
            needs `positions(seat, history=True)`. With hidden bids, those two are both the information state, and
            `"order"` is refused.

    Example:
        ```python
        order, positions = war_agents.inputs("order"), games.positions(0)
        logits = np.where(order.masks(positions), network(order.encode(positions)), -np.inf)
        outputs = (logits + np.random.gumbel(size=logits.shape)).argmax(axis=1)  # a draw from the softmax
        actions = order.actions(positions, outputs)
        ```
    """
    return INPUTS[one_of("inputs", name, INPUTS)]


def _checked_outputs(positions: Positions, outputs: Array) -> Array:
    chosen = as_array("outputs", outputs)
    cards = positions.spec.cards
    if chosen.shape != (len(positions),) or chosen.dtype.kind not in "iu" or ((chosen < 0) | (chosen >= cards)).any():
        raise WarError(f"outputs must be {len(positions)} whole numbers from 0 to {cards - 1}, one for each position.")
    return chosen


def _checked_mixes(positions: Positions, mixes: Array) -> Array:
    given = as_array("mixes", mixes)
    shape = (len(positions), positions.spec.cards)
    if given.shape != shape or given.dtype.kind not in "biuf":
        raise WarError(f"mixes must be numbers of shape {shape}, not {given.dtype} of shape {given.shape}.")
    return np.ascontiguousarray(given, np.float64)


@kernel
def _encode_order(
    spec: Array, sums_below: Array, hands: Array, scores: Array, deck: Array, prize: Array, carry: Array, outs: Array
) -> None:
    rules = spec[0]
    players = rules.players
    cards = rules.cards
    total = rules.total
    for row in range(len(outs)):
        out = outs[row]
        own_hand = hands[row, 0]
        held = size(own_hand)
        stake = prize[row] + carry[row]
        left = max(prize_total(rules, deck[row]) + stake, 1)

        # The table: the deck, the prize, the stake's rank among the prizes, and the size of a hand.
        lowest_rank, highest_rank = stake_ranks(rules, deck[row], stake)
        spread(out, 0, deck[row], cards)
        spread(out, cards, (1 << prize[row]) >> 1, cards)
        spread(out, 2 * cards, full_hand(highest_rank + 1) ^ full_hand(lowest_rank), cards)
        spread(out, 3 * cards, (1 << held) >> 1, cards)
        at = 4 * cards

        # Each hand, without the cards that nobody holds.
        held_by_any = 0
        for seat in range(players):
            held_by_any |= hands[row, seat]
        for seat in range(players):
            spread(out, at, squeeze(hands[row, seat], held_by_any), cards)
            at += cards

        # For each rival and own card: the fraction of the rival's cards that it beats, and whether it can tie.
        for seat in range(1, players):
            remaining = own_hand
            for rank in range(held):
                card = remaining & -remaining
                out[at + rank] = size(hands[row, seat] & (card - 1)) / held
                remaining &= remaining - 1
            spread(out, at + cards, squeeze(hands[row, seat], own_hand), cards)
            at += 2 * cards

        out[at] = stake / left
        out[at + 1] = carry[row] / left
        out[at + 2] = left / total
        out[at + 3] = scores[row, 0] / total
        at += 4

        # Each rival's score, and the lead over it: as a fraction of what is left, and on a finer scale near zero.
        for seat in range(1, players):
            lead = scores[row, 0] - scores[row, seat]
            out[at] = scores[row, seat] / total
            out[at + 1] = lead / max(left + 1, abs(lead))
            out[at + 2] = lead / (abs(lead) + max(stake, 1))
            at += 3

        out[at] = min(stake / rules.prizes[cards - 1], 2.0) - 1
        at += 1

        # With two players: which sets of the prizes to come would win, if this stake is taken and if it is lost.
        if players == 2:
            needed = left - stake - (scores[row, 0] - scores[row, 1])
            write_subset_sum_features(out, at, sums_below[deck[row]], held - 1, needed - stake)
            write_subset_sum_features(out, at + cards, sums_below[deck[row]], held - 1, needed + stake)
