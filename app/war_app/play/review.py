"""The coach's review of a two-player game, which tells skill apart from luck."""

from collections.abc import Sequence
from dataclasses import dataclass

from war_agents.solvers.one_round.payoffs import payoffs
from war_agents.solvers.one_round.standings import before_the_prize
from war_agents.solvers.two_seats.layout import ValueTable
from war_app.play.coach import DIGITS, NO_COST, Option, advise, chance_of, coached_rules
from war_app.play.games import BiddingGame
from war_app.play.names import listed
from war_env.bidding.bits import to_cards
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.positions import from_seat


@dataclass(frozen=True)
class RoundReview:
    """One round, where `after = before + prize_luck - cost + gift + bid_luck`.

    Attributes:
        before: The chance before the prize was turned up.
        prize_luck: What that prize did to it.
        cost: What the human's bid gave up against the mix that `nash` plays.
        gift: What the opponent's bid gave up, likewise.
        bid_luck: The rest: how these two bids happened to meet. It averages 0 if either side plays perfectly.
        after: The chance after the bids.
        options: The advice that the coach had for this round.
        is_decided: Whether no bid could change the result against perfect play, so that none is judged.
    """

    stake: int
    bids: list[int]
    before: float
    prize_luck: float
    cost: float
    gift: float
    bid_luck: float
    after: float
    options: list[Option]
    is_decided: bool

    @property
    def luck(self) -> float:
        """Both kinds of luck together."""
        return round(self.prize_luck + self.bid_luck, DIGITS)

    @property
    def is_never_bid(self) -> bool:
        """Whether the game was open, and perfect play never makes the human's bid there."""
        return not self.is_decided and any(each.card == self.bids[0] and each.is_never_bid for each in self.options)


def review(game: BiddingGame, values: ValueTable) -> list[RoundReview]:
    """Each round that has been played."""
    reviews = []
    for seen, played in zip(game.positions, game.view.rounds, strict=False):
        position = replace_unchecked(seen, spec=coached_rules(game.spec))
        own, other = advise(position, values), advise(from_seat(position, 1), values)
        ranks = [to_cards(hand).index(card) for hand, card in zip(position.hands[0], played.bids, strict=True)]
        before = chance_of(values(before_the_prize(position))[0])
        after = chance_of(payoffs(position, values)[0, ranks[0], ranks[1]])
        chance, cost, gift = own.chance, own.cost_of(played.bids[0]), other.cost_of(played.bids[1])
        assert chance is not None and cost is not None and gift is not None
        prize_luck, bid_luck = round(chance - before, DIGITS), round(after - chance + cost - gift, DIGITS)
        changes = before, prize_luck, cost, gift, bid_luck, after
        reviews.append(RoundReview(played.stake, played.bids, *changes, own.options, own.is_decided))
    return reviews


def lesson(rounds: Sequence[RoundReview]) -> list[str]:
    """What a player should take from these rounds, in a few sentences."""
    numbered, lines = list(enumerate(rounds, start=1)), []
    number, worst = max(numbered, key=lambda each: each[1].cost)
    if worst.cost >= NO_COST:
        likeliest = max(worst.options, key=lambda option: option.share)
        lines.append(
            f"Your dearest bid was the {worst.bids[0]} in round {number}, for a stake of {worst.stake}. It took "
            f"{max(worst.cost, 0.001):.1%} off your expected result; perfect play bids the {likeliest.card} there "
            f"{likeliest.share:.0%} of the time."
        )
    if never := [str(number) for number, played in numbered if played.is_never_bid]:
        lines.append(f"Perfect play never bids as you did in round{'s' * (len(never) > 1)} {listed(never)}.")
    if not lines:
        lines.append("While the game was open, perfect play might have made each of your bids.")
    lines.append("Even a bid that costs nothing is safe only as part of a mix: a fixed habit can be read and beaten.")
    # The last card leaves no choice anyway.
    if decided := [str(number) for number, played in numbered[:-1] if played.is_decided]:
        lines.append(
            f"Against perfect play the game was already decided in round{'s' * (len(decided) > 1)} {listed(decided)}, "
            "so your bids there aren't judged."
        )
    return lines
