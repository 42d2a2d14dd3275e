"""How many games train a fitted best response by default, and how many measure a bound. No clock decides that."""

from war_agents.solvers.last_rounds import endings_searched
from war_env import Spec

# A game costs about as much as its seats times the square of its cards. These are so much of that work. With hidden
# bids a game is much cheaper, since the response is a plain policy.
_TRAINING_WORK = {"open": 45_000_000, "hidden": 440_000_000}
_MEASURING_WORK = {"open": 12_000_000, "hidden": 120_000_000}
# A small game needs no more than these.
_ENOUGH_PER_CARD_SQUARED = {"open": 3000, "hidden": 25_000}
_ENOUGH_MEASURED = 200_000

# A search of the last rounds costs by its endings, and needs far fewer games.
_SEARCHING_WORK = 250_000_000
_FEWEST_SEARCHED = 1200
_MOST_SEARCHED = 3000

_QUICK_SAVING = 10
_DRAWING_SAVING = 8  # With open bids, an agent that draws its own card is asked many times for each move.
_ACCELERATORS_GAIN = 16


def default_budget(spec: Spec, draws_its_card: bool, quick: bool, device: str = "cpu") -> int:
    """The games of training."""
    bids = "hidden" if spec.hidden_bids else "open"
    games = min(_TRAINING_WORK[bids] // _cost(spec), _ENOUGH_PER_CARD_SQUARED[bids] * spec.cards**2)
    if device != "cpu":
        games *= _ACCELERATORS_GAIN
    return _reduced(games, draws_its_card, quick)


def games_to_measure(spec: Spec, draws_its_card: bool, quick: bool) -> int:
    """The fresh games whose mean return is the bound."""
    work = _MEASURING_WORK["hidden" if spec.hidden_bids else "open"]
    return _reduced(min(work // _cost(spec), _ENOUGH_MEASURED), draws_its_card, quick)


def games_to_search(spec: Spec, quick: bool) -> int:
    """The same for a search of the last rounds."""
    games = min(max(_SEARCHING_WORK // endings_searched(spec), _FEWEST_SEARCHED), _MOST_SEARCHED)
    return _reduced(games, False, quick)


def _cost(spec: Spec) -> int:
    return spec.players * spec.cards**2


def _reduced(games: float, draws_its_card: bool, quick: bool) -> int:
    """With the savings that apply, and rounded to two digits."""
    if quick:
        games /= _QUICK_SAVING
    if draws_its_card:
        games /= _DRAWING_SAVING
    return int(float(f"{games:.2g}"))
