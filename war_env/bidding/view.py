"""One bidding game as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from war_env._util.wording import listed
from war_env.bidding.history import replayed
from war_env.bidding.rules import cancelled_seats, next_carry, winners
from war_env.bidding.spec import Spec, packed


@dataclass(frozen=True)
class Round:
    """A round that has been played."""

    prize: int
    stake: int
    bids: list[int]  # 0 for one that is hidden
    taker: int | None
    cancelled: list[int]  # the seats whose equal bids were above the winning one; all, if none won
    carried: bool  # whether the stake went on to the next round

    def explain(self, names: Sequence[str]) -> str:
        """Who took the stake and why, in a sentence."""
        fate = "carries over" if self.carried else "is lost"
        if not all(self.bids):  # They are hidden.
            if self.taker is None:
                return f"Nobody took the stake of {self.stake}, so it {fate}."
            return f"{names[self.taker]} took {self.stake}."

        tied = sorted({self.bids[seat] for seat in self.cancelled}, reverse=True)
        cards = listed([f"{card}s" for card in tied])
        if self.taker is None:
            return f"The {cards} cancelled, so the stake of {self.stake} {fate}."
        took = f"{names[self.taker]} took {self.stake} with the {self.bids[self.taker]}"
        return f"The {cards} cancelled. {took}." if tied else f"{took}, the highest bid."


@dataclass(frozen=True)
class BiddingView:
    """The table, without the order of the deck. Lists run by seat."""

    spec: Spec
    hands: list[list[int]]  # 0 for each card that is hidden
    scores: list[int]
    prize: int  # 0 once the game is over
    carry: int
    deck: list[int]  # the prizes to come: in their order if that is fixed, or else sorted
    rounds: list[Round]

    @property
    def over(self) -> bool:
        """Whether the last round has been played."""
        return len(self.rounds) == self.spec.cards

    @property
    def winners(self) -> list[int]:
        """The seats that share the win; none before the end."""
        return winners(self.scores) if self.over else []

    def seen_by(self, seat: int) -> "BiddingView":
        """What `seat` is shown. With hidden bids, that is neither the others' cards nor which bids cancelled."""
        if not self.spec.hidden_bids:
            return self
        hands = [hand if other == seat else [0] * len(hand) for other, hand in enumerate(self.hands)]
        rounds = []
        for past in self.rounds:
            bids = [card if other == seat else 0 for other, card in enumerate(past.bids)]
            rounds.append(replace(past, bids=bids, cancelled=[]))
        return replace(self, hands=hands, rounds=rounds)


def past_rounds(spec: Spec, prizes: Sequence[int], bids: Sequence[list[int]]) -> list[Round]:
    """The rounds that these prizes and bids make."""
    rules = packed(spec)[0]
    takers, _ = replayed(spec, prizes, bids)
    rounds: list[Round] = []
    carry = 0
    for prize, cards, taker in zip(prizes, bids, takers, strict=True):
        cancelled = cancelled_seats(spec, cards)
        stake = prize + carry
        is_last = len(rounds) + 1 == spec.cards
        carry = 0 if is_last else next_carry(rules, stake, taker >= 0)
        rounds.append(Round(prize, stake, cards, taker if taker >= 0 else None, cancelled, carry > 0))
    return rounds
