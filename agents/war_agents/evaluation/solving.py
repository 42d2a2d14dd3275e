"""The equilibrium of a game, or of one position in it, as plain data."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import combinations, islice
from typing import Any, TypeVar

from war_agents.loading.agents import rules_of
from war_agents.solvers.hidden_bids.solution import hidden_solution
from war_agents.solvers.more_seats.solution import solution
from war_agents.solvers.nash import Nash, equilibrium, is_solved, opening_of, require_room, solved
from war_agents.solvers.one_round.matrix_game import solve_all
from war_agents.solvers.one_round.payoffs import payoffs
from war_agents.solvers.one_round.ranks import mixes_by_rank
from war_agents.solvers.one_round.standings import UnreachableError, before_the_deal, before_the_prize
from war_agents.solvers.one_round.value_agent import equilibrium_mixes
from war_agents.solvers.two_seats.hands import HandDetail
from war_agents.solvers.two_seats.layout import Layout, ValueTable
from war_env._util.errors import WarError, is_just, whole_number
from war_env.bidding.bits import to_cards, to_hand
from war_env.bidding.positions import Positions, from_seat, one_position
from war_env.bidding.spec import MAX_CARDS, Spec, fixed_order

T = TypeVar("T")


def solve(
    game: str | None = None,
    *,
    hand: Sequence[int] | None = None,
    opponent_hand: Sequence[int] | None = None,
    prize: int | None = None,
    deck: Sequence[int] | None = None,
    carry: int = 0,
    lead: int = 0,
    **rules: Any,
) -> dict[str, Any]:
    """An equilibrium of a game, which is solved once and cached; or with two open hands, of one position.

    Args:
        game: `"tactic"` (the default) or `"blitz"`.
        hand: The own cards, for a position.
        opponent_hand: The other side's cards.
        prize: The prize on the table.
        deck: The prizes still face down.
        carry: The carry.
        lead: Own score minus the opponent's.
        **rules: `players`, `cards`, `ties`, `objective`, `prize_order` and, for two players, `hidden_bids`.

    Returns:
        `rules` and `value`: the expected final reward under `win`, or the expected points still to be gained
        over the opponent under `points`. For a game, also `positions` and `opening`, which maps each first
        prize (as text) to the probability of each card. For a position, `mix`, the probability of each card of
        the game, and `bid_values`, what each card gets against the mix that `nash` plays in the other seat (None
        if spent). With hidden bids, or three or more seats, `value` is what each seat expects among copies of `nash`,
        and `exploitability` and `nash_conv` say how exact the equilibrium is, as in `exploit`.
    """
    spec = rules_of([], {"game": game, **rules})
    is_level = all(number is None or is_just(number, 0) for number in (carry, lead))
    is_whole_game = is_level and all(part is None for part in (hand, opponent_hand, prize, deck))
    if spec.players > 2 or spec.hidden_bids:
        if not is_whole_game:
            raise WarError(
                "Solving one position needs 2 players and open bids: otherwise its answer depends on the equilibrium "
                "that the table plays. Leave the position out, to solve the whole game."
            )
        solved_game = hidden_solution(spec) if spec.hidden_bids else solution(spec)
        return {
            "rules": spec.options,
            "value": 0.0,  # The seats are alike, and their rewards add up to 0.
            "positions": solved_game.positions,
            "opening": opening_of(Nash(), spec),
            "exploitability": solved_game.exploitability,
            "nash_conv": spec.players * solved_game.exploitability,
        }
    if is_whole_game:
        table = equilibrium(spec)
        return {
            "rules": spec.options,
            "value": round(float(table(before_the_deal(spec))[0]), 7) + 0.0,
            "positions": table.layout.standings,
            "opening": opening_of(Nash(), spec),
        }
    position = _position(spec, hand, opponent_hand, prize, deck, carry, lead)
    if is_solved(spec):
        with suppress(UnreachableError):
            return _answer(position, equilibrium(spec))
    layout = Layout(spec, HandDetail.MIRRORED, root=before_the_prize(position))
    require_room(layout)
    return _answer(position, ValueTable(layout, solved(layout)))


def _answer(position: Positions, table: ValueTable) -> dict[str, Any]:
    """What `solve` says of one position, from the equilibrium's `table`."""
    matrix = payoffs(position, table)
    other_seat = from_seat(position, 1)
    # A side that is lost has many equilibria, and most of them don't punish a blunder. `nash` plays one that does.
    reply = mixes_by_rank(other_seat, equilibrium_mixes(other_seat, table, Nash.optimism))[0, : matrix.shape[2]]
    by_card = dict(zip(to_cards(position.hands[0, 0]), (matrix[0] @ reply).tolist(), strict=True))
    return {
        "rules": position.spec.options,
        "value": float(solve_all(matrix)[0][0]) + 0.0,
        "mix": equilibrium_mixes(position, table, Nash.optimism)[0].tolist(),
        "bid_values": [by_card.get(card) for card in range(1, position.spec.cards + 1)],
    }


def _listed(name: str, given: Any) -> list[Any]:
    if not isinstance(given, Iterable) or getattr(given, "ndim", 1) != 1:
        raise WarError(f"{name} must be a list of numbers, as in [1, 4], not {given!r:.80}.")
    return list(islice(given, MAX_CARDS + 1))


def _hand(spec: Spec, name: str, cards: Sequence[int] | None) -> int:
    cards = [] if cards is None else _listed(name, cards)
    if not cards:
        raise WarError(f"A position needs {name}, as in --hand 1,4 --opponent-hand 2,3 --prize 3 --deck 1.")
    hand = to_hand(whole_number(f"A card of {name}", card, 1, spec.cards) for card in cards)
    if hand.bit_count() != len(cards):
        raise WarError(f"{name} holds a card twice: {list(cards)}. Each side has one of each.")
    return hand


def _position(
    spec: Spec,
    hand: Sequence[int] | None,
    opponent_hand: Sequence[int] | None,
    prize: int | None,
    deck: Sequence[int] | None,
    carry: int,
    lead: int,
) -> Positions:
    hands = [_hand(spec, "hand", hand), _hand(spec, "opponent_hand", opponent_hand)]
    size = hands[0].bit_count()
    if hands[1].bit_count() != size:
        raise WarError(f"Both hands must have the same number of cards, not {size} and {hands[1].bit_count()}.")
    prize, deck = _prizes_left(spec, size, prize, deck)

    played = spec.total - prize - sum(deck)
    if not is_just(carry, 0) and spec.ties == "discard":
        raise WarError("There is no carry when ties discard. Leave carry out, or use --ties carry.")
    carry = whole_number(f"With {played} points turned up before, carry", carry, 0, played)
    lead = whole_number(f"With {played - carry} points taken, lead", lead, carry - played, played - carry)
    return one_position(spec, hands, [max(lead, 0), max(-lead, 0)], prize, deck, carry)


def _prizes_left(spec: Spec, size: int, prize: int | None, deck: Sequence[int] | None) -> tuple[int, list[int]]:
    """The checked prize and deck, for hands of `size` cards. What can be only one thing may be left out."""
    in_order = fixed_order(spec)[-size:]  # empty if they are shuffled
    if prize is None:
        prize = in_order[0] if in_order else _only(spec.prizes)
    prize = whole_number("prize", prize, 1, max(spec.prizes))

    if deck is None:
        others = (Counter(spec.prizes) - Counter([prize])).elements()
        deck = in_order[1:] or _only(combinations(others, size - 1)) or []
    deck = [whole_number("A prize of deck", other, 1, max(spec.prizes)) for other in _listed("deck", deck)]

    if in_order and (prize != in_order[0] or sorted(deck) != sorted(in_order[1:])):
        raise WarError(
            f"With {spec.prize_order} prizes and {size} cards in hand, the prize is {in_order[0]} and the deck is "
            f"{list(in_order[1:])}. Leave both out."
        )
    if len(deck) != size - 1:
        raise WarError(f"With {size} cards in hand, deck must list the {size - 1} prizes still face down.")
    if twice := Counter([prize, *deck]) - Counter(spec.prizes):
        raise WarError(f"The prize {min(twice)} is given twice. deck lists only the prizes still face down.")
    return prize, deck


def _only(choices: Iterable[T]) -> T | None:
    distinct = set(choices)
    return distinct.pop() if len(distinct) == 1 else None
