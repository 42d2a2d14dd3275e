"""What the equilibrium says of a two-player game: advice on a bid, and a review of the whole.

Every figure is a chance of winning, with a draw counted as half, if both sides play perfectly from there on.
"""

from dataclasses import dataclass, replace

from war_agents.analysis.solving import answer
from war_agents.exact.layout import ValueTable
from war_agents.lookahead.one_round import payoffs
from war_agents.lookahead.standings import before_the_prize
from war_app.table.tables import YOU, BiddingTable
from war_env.bidding.bits import to_cards
from war_env.bidding.fields import altered
from war_env.bidding.positions import Positions, from_seat
from war_env.bidding.spec import Spec

_DIGITS = 6  # The solver's tables are float32.


@dataclass(frozen=True)
class Option:
    """A card in hand: how often perfect play bids it, and the chance that bidding it gives up."""

    card: int
    share: float
    cost: float


@dataclass(frozen=True)
class Advice:
    """The chance of winning a position, and each card in hand."""

    chance: float
    options: list[Option]

    def cost_of(self, card: int) -> float:
        """The chance that bidding `card` gives up."""
        return next(option.cost for option in self.options if option.card == card)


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
        return round(self.prize_luck + self.bid_luck, _DIGITS)


def coached_rules(spec: Spec) -> Spec:
    """The game that the coach studies, which is played to win."""
    return replace(spec, objective="win")


def advise(table: BiddingTable, values: ValueTable) -> Advice:
    """Advice on the open round. It rests on the public position alone."""
    return _advice(_coached(table.positions[-1]), values)


def review(table: BiddingTable, values: ValueTable) -> list[RoundReview]:
    """Each round that has been played, with skill told apart from luck."""
    reviews = []
    for position, played in zip(map(_coached, table.positions), table.view.rounds, strict=False):
        own, other = _advice(position, values), _advice(from_seat(position, 1), values)
        ranks = [to_cards(hand).index(card) for hand, card in zip(position.hands[0], played.bids, strict=True)]
        before = _chance(values(before_the_prize(position))[0])
        after = _chance(payoffs(position, values)[0, ranks[0], ranks[1]])
        cost, gift = own.cost_of(played.bids[YOU]), other.cost_of(played.bids[1])
        prize_luck = round(own.chance - before, _DIGITS)
        bid_luck = round(after - own.chance + cost - gift, _DIGITS)
        reviews.append(
            RoundReview(played.stake, played.bids, before, prize_luck, cost, gift, bid_luck, after, own.options)
        )
    return reviews


def _coached(position: Positions) -> Positions:
    return altered(position, spec=coached_rules(position.spec))


def _chance(value: float) -> float:
    return round((1 + float(value)) / 2, _DIGITS)


def _advice(position: Positions, values: ValueTable) -> Advice:
    solution = answer(position, values)
    chance = _chance(solution["value"])
    cards = enumerate(zip(solution["mix"], solution["bid_values"], strict=True), start=1)
    options = [
        Option(card, round(share, _DIGITS), max(round((solution["value"] - value) / 2, _DIGITS), 0.0) + 0.0)
        for card, (share, value) in cards
        if value is not None
    ]
    return Advice(chance, options)
