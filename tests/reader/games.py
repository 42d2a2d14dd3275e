"""A bidding game in the page's notation."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Rules:
    game: str
    players: int
    cards: int
    ties: str
    objective: str
    prize_order: str = "shuffled"
    hidden_bids: bool = False

    @property
    def prizes(self):
        return tuple(range(1, self.cards + 1)) if self.game == "tactic" else (1,) * self.cards


@dataclass(frozen=True)
class Game:
    """A position; or, with no prize on the table, a standing. The agent has seat 0."""

    rules: Rules
    hands: tuple
    scores: tuple
    deck: tuple
    carry: int = 0
    prize: int = 0
    past: tuple = ()  # each earlier round's position, bids and taker

    @classmethod
    def start(cls, rules):
        return cls(rules, (tuple(range(1, rules.cards + 1)),) * rules.players, (0,) * rules.players, rules.prizes)

    @property
    def n(self):
        return len(self.hands[0])

    @property
    def stake(self):
        return self.prize + self.carry

    @property
    def left(self):
        return sum(self.deck) + self.stake

    @property
    def is_for_the_win(self):
        return self.rules.objective == "win"

    @property
    def lead(self):
        """Over the other of two players, as far as it counts."""
        return (self.scores[0] - self.scores[1]) * self.is_for_the_win

    @property
    def return_range(self):
        most = 1 if self.is_for_the_win else sum(self.rules.prizes)
        return -most / (self.rules.players - 1), most

    @property
    def is_decided(self):
        second, best = sorted(self.scores)[-2:]
        return self.n == 1 or (self.is_for_the_win and best - second > self.left)

    @property
    def next_prizes(self):
        return {"shuffled": self.deck, "ascending": self.deck[:1], "descending": self.deck[-1:]}[self.rules.prize_order]

    @property
    def standing(self):
        """The one that this position came from."""
        return replace(self, prize=0, deck=tuple(sorted((*self.deck, self.prize))))

    def turn_up(self, prize):
        at = self.deck.index(prize)
        return replace(self, prize=prize, deck=self.deck[:at] + self.deck[at + 1 :])

    def bid(self, bids):
        alone = max((card for card in bids if bids.count(card) == 1), default=None)
        carries = self.rules.ties == "carry"
        taker = bids.index(alone) if alone and (carries or alone == max(bids)) else None
        hands = tuple(tuple(c for c in hand if c != card) for hand, card in zip(self.hands, bids, strict=True))
        scores = tuple(score + self.stake * (seat == taker) for seat, score in enumerate(self.scores))
        carry = self.stake * (carries and taker is None)
        return Game(self.rules, hands, scores, self.deck, carry, 0, (*self.past, (self, bids, taker)))

    def seated(self, seats):
        return replace(self, hands=tuple(self.hands[s] for s in seats), scores=tuple(self.scores[s] for s in seats))

    def from_seat(self, seat):
        return self.seated([(seat + step) % self.rules.players for step in range(self.rules.players)])

    def padded(self, values):
        return [*values, *[0] * (self.rules.cards - len(values))]

    def one_at(self, index):
        return [place == index for place in range(self.rules.cards)]

    def deck_flags(self):
        is_tactic = self.rules.game == "tactic"
        return [prize in self.deck for prize in self.rules.prizes] if is_tactic else self.padded(self.deck)

    def compact(self, hand):
        return self.padded([card in hand for card in sorted(set().union(*self.hands))])

    def stake_ranks(self):
        a, b = sum(prize < self.stake for prize in self.deck), sum(prize <= self.stake for prize in self.deck)
        return [a <= index <= b for index in range(self.rules.cards)]

    def beaten_fractions(self, rival):
        return [sum(other < card for other in rival) / self.n for card in self.hands[0]]

    def tie_flags(self, rival):
        return self.padded([card in rival for card in self.hands[0]])


def mask(flags):
    return sum(int(flag) << bit for bit, flag in enumerate(flags))


def replayed(rules, prizes, bids):
    """The standing after these rounds."""
    game = Game.start(rules)
    for prize, cards in zip(prizes, bids, strict=False):
        game = game.turn_up(prize).bid(tuple(cards))
    return game
