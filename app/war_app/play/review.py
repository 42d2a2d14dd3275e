"""The coach's review of a two-player game, which tells skill apart from luck."""

from dataclasses import dataclass

from war_agents.solvers.one_round.payoffs import payoffs
from war_agents.solvers.one_round.standings import before_the_prize
from war_agents.solvers.two_seats.layout import ValueTable
from war_app.play.coach import DIGITS, Option, advise, chance_of, coached_rules
from war_app.play.games import BiddingGame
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

    @property
    def luck(self) -> float:
        """Both kinds of luck together."""
        return round(self.prize_luck + self.bid_luck, DIGITS)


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
        reviews.append(
            RoundReview(played.stake, played.bids, before, prize_luck, cost, gift, bid_luck, after, own.options)
        )
    return reviews
