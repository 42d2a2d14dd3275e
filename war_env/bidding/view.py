"""One bidding game's public state as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from war_env.arrays import Array
from war_env.bidding.rules import next_carry, winners, winning_bid
from war_env.bidding.spec import Spec, packed
from war_env.compiling import kernel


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
        return winners(self.scores) if self.over else []


class Replay(NamedTuple):
    """What the rules make of some rounds."""

    winning_bids: list[int]  # by round; 0 where no bid won
    carries: list[int]  # after each round
    scores: list[int]  # by seat, after the last


def replayed(spec: Spec, prizes: Sequence[int] | Array, bids: Sequence[list[int]] | Array) -> Replay:
    """Play the first rounds of a game again, from their prizes and their legal bids."""
    winning_bids, carries = np.empty((2, len(prizes)), np.int64)
    scores, by_round = np.zeros(spec.players, np.int64), np.array(bids, np.int64).reshape(len(prizes), spec.players)
    _replay(packed(spec), np.array(prizes, np.int64), by_round, winning_bids, carries, scores)
    return Replay(winning_bids.tolist(), carries.tolist(), scores.tolist())


def past_rounds(spec: Spec, prizes: Sequence[int], bids: Sequence[list[int]]) -> list[Round]:
    """The rounds that these prizes and bids make."""
    winning_bids, carries, _ = replayed(spec, prizes, bids)
    rounds = []
    for index, (prize, cards, winner) in enumerate(zip(prizes, bids, winning_bids, strict=True)):
        floor = winner if spec.ties == "carry" or winner else max(cards) - 1
        cancelled = [seat for seat, card in enumerate(cards) if card > floor]
        stake, taker = prize + [0, *carries][index], cards.index(winner) if winner else None
        rounds.append(Round(prize, stake, cards, taker, cancelled, carries[index] > 0 and index + 1 < spec.cards))
    return rounds


@kernel
def _replay(spec: Array, prizes: Array, bids: Array, winning_bids: Array, carries: Array, scores: Array) -> None:
    rules, carry = spec[0], 0
    for played in range(len(prizes)):
        stake, winner = prizes[played] + carry, winning_bid(rules, rules.players, bids[played])
        for seat in range(len(scores)):
            scores[seat] += stake * (bids[played, seat] == winner)
        carry = next_carry(rules, stake, winner > 0)
        winning_bids[played], carries[played] = winner, carry
