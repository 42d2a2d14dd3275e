"""A position as a prompt."""

from collections.abc import Iterable, Iterator

import numpy as np

from war_env import Positions, Spec, WarError
from war_env.bidding.bits import to_cards
from war_env.bidding.positions import known_hands, takers_of
from war_env.bidding.rules import prizes_in
from war_env.bidding.spec import fixed_order

_ORDERS = {"shuffled": "in random order", "descending": "highest first", "ascending": "lowest first"}
_ASKING = "End your answer with your bid in square brackets, as in [7] for a card numbered 7."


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
        cancelling = "Equal bids cancel each other, and the highest bid that nobody else made takes the prize."
        yield "The higher bid takes the prize." if spec.players == 2 else cancelling
        yield "If the bids are equal," if spec.players == 2 else "If every bid is cancelled,"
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
    spec, bids, names = positions.spec, positions.past_bids[row], _names(positions.spec)
    takers = takers_of(spec, bids[None])[0] if positions.past_takers is None else positions.past_takers[row]
    for turn in range(np.count_nonzero(bids[:, 0])):
        shown = ", ".join(f"{name} bid {bid}" for name, bid in zip(names, bids[turn], strict=True) if bid)
        taker = [*names, "nobody"][takers[turn]]
        yield f"Round {turn + 1}: the prize was {positions.past_prizes[row, turn]}, {shown}, and {taker} took it."


def _present(positions: Positions, row: int) -> Iterator[str]:
    spec, names, hands = positions.spec, _names(positions.spec), list(map(to_cards, known_hands(positions)[row]))
    prize, carry, to_come = positions.prize[row], positions.carry[row], prizes_in(spec, positions.deck[row])
    if not hands[0]:
        raise WarError("A finished game has no prompt. Give the positions of games that are still going on.")
    stake = f", plus {carry} carried over: {prize + carry} in all" * bool(carry)
    yield f"This is round {spec.cards - len(hands[0]) + 1}. The prize is {prize}{stake}."
    order = fixed_order(spec)
    yield f"Prizes still to come: {_listed(order[spec.cards - len(to_come) :] if order else sorted(to_come))}."
    yield f"Points: {', '.join(f'{name} {score}' for name, score in zip(names, positions.scores[row], strict=True))}."
    for name, hand in () if spec.hidden_bids else zip(names[1:], hands[1:], strict=True):
        yield f"Cards of {name}: {_listed(hand)}."
    yield from ("", _ASKING, f"Your cards, which are your legal bids: {_listed(hands[0])}")
