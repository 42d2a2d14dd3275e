"""Rivals' bids that fit what one seat saw of Goofspiel with hidden bids: its own bids, and who took each round.

The search chooses each round's *top*: its highest bid, and the seats that made it. That is the taker alone, or two
seats if nobody took the round. The other bids then only have ceilings, and the lowest cards fit those if any do.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, islice
from typing import NamedTuple

from war_env import WarError

Bids = list[list[int]]  # by round, and then by seat


class _Top(NamedTuple):
    card: int
    seats: tuple[int, ...]


_Tops = dict[int, _Top]  # by round


@lru_cache(maxsize=2**15)
def stand_in_bids(players: int, cards: int, own_bids: tuple[int, ...], takers: tuple[int, ...]) -> Bids:
    """Bids with `own_bids` in seat 0, such that `takers` take the rounds. A taker of -1 means nobody."""
    if not own_bids:
        return []
    search = _Search(players, cards, own_bids, takers)
    rounds_won = {turn: _Top(own_bids[turn], (0,)) for turn, taker in enumerate(takers) if taker == 0}

    # The first tops that fit always work with two players, and they are much quicker to find.
    bids = search.complete(rounds_won, backtrack=False) or search.complete(rounds_won, backtrack=True)
    if bids is None:
        raise WarError(
            f"No game reaches this position: with the own bids {list(own_bids)}, no rivals' bids fit its takers."
        )
    return bids


@dataclass(frozen=True)
class _Search:
    players: int
    cards: int
    own_bids: tuple[int, ...]
    takers: tuple[int, ...]

    def complete(self, tops: _Tops, backtrack: bool) -> Bids | None:
        """Bids that have these tops and fit every round; None if none are found."""
        open_rounds = [turn for turn in range(len(self.own_bids)) if turn not in tops]
        if not open_rounds:
            return self._bids_under(tops)

        # Rounds that nobody took come first, and among each kind, those with a high own bid.
        open_rounds.sort(key=lambda turn: (self.takers[turn] >= 0, -self.own_bids[turn]))
        if backtrack:
            by_round = [list(self._extended(tops, turn)) for turn in open_rounds]
            extensions = min(by_round, key=len)
        else:
            extensions = list(islice(self._extended(tops, open_rounds[0]), 1))

        for extended in extensions:
            if bids := self.complete(extended, backtrack):
                return bids
        return None

    def _extended(self, tops: _Tops, turn: int) -> Iterator[_Tops]:
        """`tops` with each top for one more round that leaves every rival enough cards."""
        for top in self._possible_tops(turn):
            extended = {**tops, turn: top}
            if self._bids_under(extended):
                yield extended

    def _possible_tops(self, turn: int) -> Iterator[_Top]:
        """For a round that seat 0 didn't take."""
        own_bid = self.own_bids[turn]
        taker = self.takers[turn]
        rivals = range(1, self.players)
        higher_cards = range(self.cards, own_bid, -1)

        if taker >= 0:
            for card in higher_cards:
                yield _Top(card, (taker,))
            return
        for rival in rivals:
            yield _Top(own_bid, (0, rival))
        for pair in combinations(rivals, 2):
            for card in higher_cards:
                yield _Top(card, pair)

    def _bids_under(self, tops: _Tops) -> Bids | None:
        """Bids that have these tops, whoever takes the other rounds; None if there are none."""
        bids = [[card] for card in self.own_bids]
        for seat in range(1, self.players):
            its_bids = self._rivals_bids_under(tops, seat)
            if its_bids is None:
                return None
            for turn, card in its_bids.items():
                bids[turn].append(card)
        return bids

    def _rivals_bids_under(self, tops: _Tops, seat: int) -> dict[int, int] | None:
        """One rival's bid in each round. Its lowest spare cards go to the rounds with the lowest ceilings."""
        bids = {turn: top.card for turn, top in tops.items() if seat in top.seats}
        spent = set(bids.values())
        if len(spent) < len(bids):
            return None

        spare_cards = [card for card in range(1, self.cards + 1) if card not in spent]
        ceilings = sorted((self._ceiling(tops, turn), turn) for turn in range(len(self.own_bids)) if turn not in bids)
        for card, (ceiling, turn) in zip(spare_cards, ceilings, strict=False):
            if card > ceiling:
                return None
            bids[turn] = card
        return bids

    def _ceiling(self, tops: _Tops, turn: int) -> int:
        """The highest card that a seat outside the round's top may have bid."""
        if turn not in tops:
            return self.cards
        is_taken = self.takers[turn] >= 0
        return tops[turn].card - 1 if is_taken else tops[turn].card
