"""How many games train a fitted best response by default, and how many measure it. They never depend on the clock."""

from war_env import Spec

# A game costs about as much as its seats times the square of its cards. These are so much of that work:
_TRAINING, _MEASURING = 45_000_000, 12_000_000
_HIDDEN_SAVING = 10  # With hidden bids, a trained response plays without looking ahead.
_HIDDEN_TRAINING_SAVING, _HIDDEN_NEED = 2, 2.5  # Its games of training are cheaper too, and it needs more.
_ENOUGH_PER_CARD_SQUARED, _ENOUGH_MEASURED = 3000, 200_000
_QUICK_SAVING, _DRAWING_SAVING = 10, 8  # An agent that draws its own card is asked many times for each move.


def default_budget(spec: Spec, draws_its_card: bool, quick: bool) -> int:
    """The games of training."""
    work = _TRAINING * _HIDDEN_TRAINING_SAVING**spec.hidden_bids
    enough = _ENOUGH_PER_CARD_SQUARED * spec.cards**2 * _HIDDEN_NEED**spec.hidden_bids
    return _games(spec, work, enough, draws_its_card, quick)


def games_to_measure(spec: Spec, draws_its_card: bool, quick: bool) -> int:
    """The fresh games whose mean return is the bound."""
    return _games(spec, _MEASURING * _HIDDEN_SAVING**spec.hidden_bids, _ENOUGH_MEASURED, draws_its_card, quick)


def _games(spec: Spec, work: float, enough: float, draws_its_card: bool, quick: bool) -> int:
    games = min(work // (spec.players * spec.cards**2), enough)
    return int(float(f"{games / _QUICK_SAVING**quick / _DRAWING_SAVING**draws_its_card:.2g}"))
