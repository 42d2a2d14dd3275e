"""Rivals' bids that fit what a seat has seen of a game with hidden bids and ties that discard."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from war_env._util.errors import WarError

# The bids that decide a round, by seat. They are equal, and the other seats' are lower, or in a tie no higher.
Top = dict[int, int]


def stand_in_bids(players: int, cards: int, own: Sequence[int], takers: Sequence[int]) -> list[list[int]]:
    """Each round's bids by seat, with `own` first, such that `takers` take the rounds.

    It chooses each round's top bid. The other bids then only have ceilings, and the lowest cards fit those if any do.
    The first choices that fit always work with two players. Failing that, it searches, from the round with the fewest.
    """

    def filled(tops: dict[int, Top]) -> list[list[int]] | None:
        """The bids with these tops, and with no ceiling in the other rounds."""
        bids = [[card] for card in own]
        ceilings = {turn: max(top.values()) - (takers[turn] >= 0) for turn, top in tops.items()}
        for seat in range(1, players):
            fixed = {turn: top[seat] for turn, top in tops.items() if seat in top}
            spare = sorted(set(range(1, cards + 1)) - set(fixed.values()))
            others = sorted((ceilings.get(turn, cards), turn) for turn in range(len(own)) if turn not in fixed)
            if len(spare) + len(fixed) > cards or any(c > most for c, (most, _) in zip(spare, others, strict=False)):
                return None
            for turn, card in (fixed | {turn: card for card, (_, turn) in zip(spare, others, strict=False)}).items():
                bids[turn].append(card)
        return bids

    def options(turn: int) -> Iterator[Top]:
        bid, taker, rivals = own[turn], takers[turn], range(1, players)
        if taker < 0:
            yield from ({0: bid, seat: bid} for seat in rivals)
        for seats in combinations(rivals, 2) if taker < 0 else [(taker,)]:
            yield from (dict.fromkeys(seats, card) for card in range(cards, bid, -1))

    def search(tops: dict[int, Top], is_thorough: bool) -> list[list[int]] | None:
        left = sorted(set(range(len(own))) - set(tops), key=lambda turn: (takers[turn] >= 0, -own[turn]))
        if not left:
            return filled(tops)

        def fitting(turn: int) -> Iterator[dict[int, Top]]:
            return (more for top in options(turn) if filled(more := tops | {turn: top}))

        tried = min(map(list, map(fitting, left)), key=len) if is_thorough else islice(fitting(left[0]), 1)
        return next(filter(None, (search(more, is_thorough) for more in tried)), None)

    won = {turn: {0: own[turn]} for turn, taker in enumerate(takers) if taker == 0}
    if not (found := search(won, False) or search(won, True)) and own:
        raise WarError(f"No game reaches this position: with the own bids {list(own)}, no rivals' bids fit its takers.")
    return found or []
