"""What a policy network sees, and what its outputs mean. Stored agents rely on every detail of this."""

import numpy as np

from war_agents.lookahead.ranks import cards_by_rank, mixes_by_card
from war_agents.trained.subset_sum_features import subset_sums, write_subset_sum_features
from war_env.arrays import Array
from war_env.bidding.bits import size, spread, squeeze
from war_env.bidding.observation import observation_size
from war_env.bidding.positions import Positions
from war_env.bidding.rules import full_hand, prize_total, stake_ranks
from war_env.bidding.spec import Spec, packed
from war_env.compiling import kernel


class Faces:
    """The environments' observation in; a card's index out."""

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
        return outputs

    def by_card(self, positions: Positions, mixes: Array) -> Array:
        """Probabilities over outputs, as probabilities over cards."""
        return mixes


class Order(Faces):
    """Only the hands' relative order in, beside the prizes and scores; a rank in the own hand out."""

    name = "order"
    depends_on = "order"

    def size(self, spec: Spec) -> int:
        """The number of inputs."""
        subset_sum_features = 2 * spec.cards if spec.players == 2 else 0
        return (3 * spec.players + 2) * spec.cards + 3 * spec.players + 2 + subset_sum_features

    def encode(self, positions: Positions) -> Array:
        """`(n, size)` float32, all from -1 to 1."""
        out = np.zeros((len(positions), self.size(positions.spec)), np.float32)
        table = (positions.deck, positions.prize, positions.carry)
        sums_below = subset_sums(positions.spec.prizes if positions.spec.players == 2 else ())
        _encode_order(packed(positions.spec), sums_below, positions.hands, positions.scores, *table, out)
        return out

    def masks(self, positions: Positions) -> Array:
        """`(n, cards)` bool: the ranks that the hand has."""
        return np.asarray(np.arange(positions.spec.cards) < np.bitwise_count(positions.hands[:, :1]))

    def actions(self, positions: Positions, outputs: Array) -> Array:
        """The engine's actions for one chosen rank in each position."""
        return np.asarray(cards_by_rank(positions.spec.cards)[positions.hands[:, 0], outputs])

    def by_card(self, positions: Positions, mixes: Array) -> Array:
        """Probabilities over ranks, as probabilities over cards."""
        return mixes_by_card(positions, mixes)


INPUTS = {inputs.name: inputs for inputs in (Order(), Faces())}


@kernel
def _encode_order(
    spec: Array, sums_below: Array, hands: Array, scores: Array, deck: Array, prize: Array, carry: Array, outs: Array
) -> None:
    rules = spec[0]
    players, cards, total = rules.players, rules.cards, rules.total
    for row in range(len(outs)):
        out, own, stake = outs[row], hands[row, 0], prize[row] + carry[row]
        held, anyone = size(own), 0
        for seat in range(players):
            anyone |= hands[row, seat]
        # The table: the deck, the prize, the stake's rank among the prizes, and the size of a hand.
        first, last = stake_ranks(rules, deck[row], stake)
        spread(out, 0, deck[row], cards)
        spread(out, cards, (1 << prize[row]) >> 1, cards)
        spread(out, 2 * cards, full_hand(last + 1) ^ full_hand(first), cards)
        spread(out, 3 * cards, (1 << held) >> 1, cards)
        at = 4 * cards
        # Each hand, without the cards that nobody holds.
        for seat in range(players):
            spread(out, at, squeeze(hands[row, seat], anyone), cards)
            at += cards
        # For each opponent and own rank: the share of its cards that this beats, and whether it can tie.
        for seat in range(1, players):
            unseen = own
            for rank in range(held):
                out[at + rank] = size(hands[row, seat] & ((unseen & -unseen) - 1)) / held
                unseen &= unseen - 1
            spread(out, at + cards, squeeze(hands[row, seat], own), cards)
            at += 2 * cards
        left = max(prize_total(rules, deck[row]) + stake, 1)
        out[at], out[at + 1], out[at + 2] = stake / left, carry[row] / left, left / total
        out[at + 3] = scores[row, 0] / total
        # Each opponent's score, and the lead over it: as a share of what is left, and finely near zero.
        for seat in range(1, players):
            lead = scores[row, 0] - scores[row, seat]
            out[at + 3 * seat + 1] = scores[row, seat] / total
            out[at + 3 * seat + 2] = lead / max(left + 1, abs(lead))
            out[at + 3 * seat + 3] = lead / (abs(lead) + max(stake, 1))
        out[at + 3 * players + 1] = min(stake / rules.prizes[cards - 1], 2.0) - 1
        # With two players: which sets of the prizes to come would win, if this stake is taken and if it is lost.
        if players == 2:
            at += 3 * players + 2
            needed = left - stake - (scores[row, 0] - scores[row, 1])
            write_subset_sum_features(out, at, sums_below[deck[row]], held - 1, needed - stake)
            write_subset_sum_features(out, at + cards, sums_below[deck[row]], held - 1, needed + stake)
