"""One bidding game's public state as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass

from war_env.bidding.history import replayed
from war_env.bidding.rules import winners
from war_env.bidding.spec import Spec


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
