"""The coach's review of a two-player game, which tells skill apart from luck."""

from collections.abc import Sequence
from dataclasses import dataclass

from war_agents.solvers.one_round.payoffs import payoffs
from war_agents.solvers.one_round.standings import before_the_prize
from war_agents.solvers.two_seats.layout import ValueTable
from war_app.play.coach import DIGITS, NO_COST, Option, advise, chance_of, coached_rules
from war_app.play.games import BiddingGame
from war_env._util.wording import listed
from war_env.bidding.bits import to_cards
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.positions import Positions, from_seat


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
        """Whether no equilibrium of this round makes the human's bid."""
        return any(option.card == self.bids[0] and option.is_ruled_out for option in self.options)


def review(game: BiddingGame, values: ValueTable) -> list[RoundReview]:
    """Each round that has been played."""
    reviews = []
    for seen, played in zip(game.positions, game.view.rounds, strict=False):
        position = replace_unchecked(seen, spec=coached_rules(game.spec))
        reviews.append(_review_round(position, played.stake, played.bids, values))
    return reviews


def _review_round(position: Positions, stake: int, bids: list[int], values: ValueTable) -> RoundReview:
    your_bid, their_bid = bids
    your_advice = advise(position, values)
    their_advice = advise(from_seat(position, 1), values)
    chance = your_advice.chance  # with the prize turned up, and before the bids
    cost = your_advice.option_for(your_bid).cost
    gift = their_advice.option_for(their_bid).cost
    assert chance is not None and cost is not None and gift is not None

    your_rank = to_cards(position.hands[0, 0]).index(your_bid)
    their_rank = to_cards(position.hands[0, 1]).index(their_bid)
    before = chance_of(values(before_the_prize(position))[0])
    after = chance_of(payoffs(position, values)[0, your_rank, their_rank])

    return RoundReview(
        stake=stake,
        bids=bids,
        before=before,
        prize_luck=round(chance - before, DIGITS),
        cost=cost,
        gift=gift,
        bid_luck=round(after - chance + cost - gift, DIGITS),
        after=after,
        options=your_advice.options,
        is_decided=your_advice.is_decided,
    )


def lesson(rounds: Sequence[RoundReview]) -> list[str]:
    """What a player should take from these rounds, in a few sentences."""
    by_number = dict(enumerate(rounds, start=1))
    lines = []

    worst_number = max(by_number, key=lambda number: by_number[number].cost)
    worst = by_number[worst_number]
    if worst.cost >= NO_COST:
        likeliest = max(worst.options, key=lambda option: option.probability)
        lines.append(
            f"Your dearest bid was the {worst.bids[0]} in round {worst_number}, for a stake of {worst.stake}. It took "
            f"{max(worst.cost, 0.001):.1%} off your expected result; the coach bids the {likeliest.card} there "
            f"{likeliest.probability:.0%} of the time."
        )

    never_bid = [number for number, played in by_number.items() if played.is_never_bid]
    if never_bid:
        lines.append(f"Perfect play never bids as you did in {_rounds_in_words(never_bid)}.")
    if not lines:
        lines.append("While the game was open, perfect play might have made each of your bids.")
    lines.append("Even a bid that costs nothing is safe only as part of a mix: a fixed habit can be read and beaten.")

    # The last card leaves no choice anyway.
    decided = [number for number, played in by_number.items() if played.is_decided and number < len(rounds)]
    if decided:
        lines.append(
            f"Against perfect play the game was already decided in {_rounds_in_words(decided)}, "
            "so your bids there aren't judged."
        )
    return lines


def _rounds_in_words(numbers: list[int]) -> str:
    noun = "round" if len(numbers) == 1 else "rounds"
    return f"{noun} {listed([str(number) for number in numbers])}"
