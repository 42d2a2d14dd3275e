"""One bidding game's public state as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from war_env.bidding.rules import next_carry, win_share, winning_bid
from war_env.bidding.spec import Spec, packed


@dataclass(frozen=True)
class Round:
    """A round that has been played."""

    prize: int
    stake: int
    bids: list[int]
    taker: int | None
    cancelled: list[int]  # the seats whose equal bids were above the winning one; all, if none won
    carried: bool  # whether the stake went on to the next round

    def explain(self, names: Sequence[str]) -> str:
        """Who took the stake and why, in a sentence."""
        tied = sorted({self.bids[seat] for seat in self.cancelled}, reverse=True)
        ties = f"The {' and '.join(f'{card}s' for card in tied)} cancelled"
        if self.taker is None:
            return f"{ties}, so the stake of {self.stake} {'carries over' if self.carried else 'is lost'}."
        took = f"{names[self.taker]} took {self.stake} with the {self.bids[self.taker]}"
        return f"{ties}. {took}." if tied else f"{took}, the highest bid."


@dataclass(frozen=True)
class BiddingView:
    """What everyone at the table can see. Lists run by seat."""

    spec: Spec
    hands: list[list[int]]
    scores: list[int]
    prize: int  # 0 once the game is over
    carry: int
    deck: list[int]  # the prizes to come, sorted
    rounds: list[Round]

    @property
    def over(self) -> bool:
        """Whether the last round has been played."""
        return len(self.rounds) == self.spec.cards

    @property
    def winners(self) -> list[int]:
        """The seats that share the win; none before the end."""
        seats = range(self.spec.players if self.over else 0)
        return [seat for seat in seats if win_share(np.array(self.scores), len(seats), seat)]


def past_rounds(spec: Spec, prizes: Sequence[int], bids: Sequence[list[int]]) -> list[Round]:
    """The rounds that these prizes and bids make."""
    rules, rounds, carry = packed(spec)[0], [], 0
    for number, (prize, cards) in enumerate(zip(prizes, bids, strict=True), start=1):
        winner = winning_bid(rules, len(cards), np.array(cards))
        stake = prize + carry
        carry = next_carry(rules, stake, winner > 0)
        floor = winner if rules.carries or winner else max(cards) - 1
        cancelled = [seat for seat, card in enumerate(cards) if card > floor]
        taker = cards.index(winner) if winner else None
        rounds.append(Round(prize, stake, cards, taker, cancelled, carry > 0 and number < spec.cards))
    return rounds
