"""A position as a prompt."""

from collections.abc import Iterable, Iterator

import numpy as np

from war_env import Positions, Spec, WarError
from war_env.bidding.bits import to_cards
from war_env.bidding.positions import known_hands, takers_of
from war_env.bidding.rules import prizes_in
from war_env.bidding.spec import fixed_order

_ORDERS = {"shuffled": "in random order", "descending": "highest first", "ascending": "lowest first"}
# A small model copies any example, so this shows the form with no card in it.
_REQUEST = 'End your answer with "I bid [...]", with the number of your card in the brackets.'
_LONGEST_QUOTE = 4000  # characters. Of a longer answer, a second try shows the end, where the bid should be.


def prompts(positions: Positions) -> list[str]:
    """Each position in words: the rules, all that the seat may see, the rounds so far, and how to answer.

    A prompt's last line holds the legal bids, lowest first, and no other number.

    Args:
        positions: Those with no past rounds get prompts with none, so ask for `positions(seat, history=True)`.

    Example:
        ```python
        print(war_agents.prompts(war_env.batch("blitz", 1, seed=0).positions(0, history=True))[0])
        ```
    """
    if not isinstance(positions, Positions):
        raise WarError(f"prompts takes Positions, such as games.positions(0, history=True), not {positions!r:.80}.")
    rules = " ".join(_rules(positions.spec))
    return ["\n".join([rules, "", *_past(positions, row), *_present(positions, row)]) for row in range(len(positions))]


def last_words(finished: Positions) -> list[str]:
    """In place of a prompt, for games that are over: their rounds, and the scores."""
    names = _names(finished.spec)
    endings = []
    for row, scores in enumerate(finished.scores):
        points = ", ".join(f"{name} {score}" for name, score in zip(names, scores, strict=True))
        endings.append("\n".join([*_past(finished, row), f"The game is over. Points: {points}."]))
    return endings


def asked_again(prompt: str, answer: str | None, bid: int | None) -> str:
    """`prompt` for a second try, after an `answer` with this illegal `bid`, or with none."""
    if bid is None:
        fault = "had no clear bid of one of your cards"
    else:
        fault = f"bid {bid}, which is not one of your cards"
    answer = answer or ""
    if len(answer) > _LONGEST_QUOTE:
        answer = f"...{answer[-_LONGEST_QUOTE:]}"
    situation, _, request = prompt.rpartition("\n\n")
    return f'{situation}\n\nYou answered:\n"""\n{answer}\n"""\nYour last answer {fault}. Try again.\n{request}'


def _rules(spec: Spec) -> Iterator[str]:
    yield f"You are playing a bidding game for {spec.players} players, over {spec.cards} rounds."
    yield f"Each player starts with the cards 1 to {spec.cards}."
    if len(set(spec.prizes)) == 1:
        yield f"Each round's prize is {spec.prizes[0]} point."
    else:
        yield f"Prizes of 1 to {max(spec.prizes)} points come up, one in each round, {_ORDERS[spec.prize_order]}."
    yield "All players bid one card at the same time, in secret, and that card is spent."
    if spec.ties == "discard":
        yield "The highest bid takes the prize. If the highest bid is tied, the prize is thrown away."
    else:
        if spec.players == 2:
            yield "The higher bid takes the prize. If the bids are equal,"
        else:
            yield "Equal bids cancel each other, and the highest bid that nobody else made takes the prize."
            yield "If every bid is cancelled,"
        yield "the prize carries over and is added to the next one. After the last round, it is lost."
    yield "You learn who took each prize, but never the others' bids." if spec.hidden_bids else "Bids are then shown."
    if spec.objective == "win":
        yield "Your goal is to end with the most points. The margin doesn't count, and a tie shares the win."
    else:
        yield "Your goal is to make your points, less the average of the other players' points, as large as you can."


def _names(spec: Spec) -> list[str]:
    rivals = ["your opponent"] if spec.players == 2 else [f"opponent {letter}" for letter in "ABCDEFG"]
    return ["you", *rivals][: spec.players]


def _listed(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, numbers)) or "none"


def _past(positions: Positions, row: int) -> Iterator[str]:
    if positions.past_prizes is None or positions.past_bids is None:
        return
    names = _names(positions.spec)
    bids = positions.past_bids[row]  # (round, seat), with 0 for a hidden bid
    if positions.past_takers is None:
        takers = takers_of(positions.spec, bids[None])[0]
    else:
        takers = positions.past_takers[row]
    for turn in range(np.count_nonzero(bids[:, 0])):
        shown = ", ".join(f"{name} bid {bid}" for name, bid in zip(names, bids[turn], strict=True) if bid)
        taker = "nobody" if takers[turn] < 0 else names[takers[turn]]
        yield f"Round {turn + 1}: the prize was {positions.past_prizes[row, turn]}, {shown}, and {taker} took it."


def _present(positions: Positions, row: int) -> Iterator[str]:
    spec = positions.spec
    names = _names(spec)
    own_hand, *rivals_hands = map(to_cards, known_hands(positions)[row])
    if not own_hand:
        raise WarError("A finished game has no prompt. Give the positions of games that are still going on.")

    prize = positions.prize[row]
    carry = positions.carry[row]
    carried = f", plus {carry} carried over: {prize + carry} in all" if carry else ""
    yield f"This is round {spec.cards - len(own_hand) + 1}. The prize is {prize}{carried}."

    to_come = sorted(prizes_in(spec, positions.deck[row]))
    if order := fixed_order(spec):
        to_come = list(order[spec.cards - len(to_come) :])
    yield f"Prizes still to come: {_listed(to_come)}."

    points = ", ".join(f"{name} {score}" for name, score in zip(names, positions.scores[row], strict=True))
    yield f"Points: {points}."
    if not spec.hidden_bids:
        for name, hand in zip(names[1:], rivals_hands, strict=True):
            yield f"Cards of {name}: {_listed(hand)}."
    yield ""
    yield _REQUEST
    yield f"Your cards, which are your legal bids: {_listed(own_hand)}"
