"""From the flags of `war play` to a game: a saved one that they fit, or a new deal."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any, NamedTuple

from war_agents.loading.agents import rules_of
from war_agents.loading.seating import fill_seats, lineups_in, load_lineups
from war_app.play.names import agent_name, gone_note, seat_names, source_of
from war_app.play.opponents import alike_note, default_opponents, stand_in_note
from war_app.play.saves import NoSuchGameError, Save, Saves
from war_app.play.setup import Setup
from war_env._util.errors import WarError, one_of
from war_env._util.wording import listed
from war_env.bidding.agent import Agent, spec_of
from war_env.bidding.spec import LATER_OPTIONS
from war_env.classic.batch import today
from war_env.games import ENV_NAMES


class Seating(NamedTuple):
    """A saved game, and its opponents ready to play."""

    game_id: str
    opponents: list[Agent]


@dataclass(frozen=True)
class Flags:
    """The flags that were given.

    Attributes:
        rules: The game and its options, the mode included.
        against: The opponents as they were typed.
    """

    rules: Mapping[str, Any]
    against: tuple[str, ...]
    seed: int | None

    @classmethod
    def of(cls, rules: Mapping[str, Any], mode: str | None, against: str | None, seed: int | None) -> "Flags":
        """These flags, if they can go together. A mode implies classic War."""
        rules = dict(rules)
        if mode is not None:
            rules.setdefault("game", "classic")
            rules["mode"] = mode.lower()

        if one_of("game", rules.get("game", "tactic"), ENV_NAMES) == "classic":
            if rules.get("players") == 2:
                del rules["players"]
            misplaced = [name for name in rules if name not in ("game", "mode")]
            if against is not None:
                misplaced.append("against")
            if misplaced:
                flag = misplaced[0].replace("_", "-")
                raise WarError(
                    f"--{flag} doesn't apply to classic War, which has two sides and no choices. "
                    "Leave it out, or choose --game tactic or blitz."
                )
        elif mode is not None:
            raise WarError(f"--mode belongs to classic War. Leave it out to play {rules['game']}.")

        lineups = [[]] if against is None else lineups_in(against)
        if len(lineups) > 1:
            raise WarError("You play at one table, so --against takes no commas. Write A+B to seat both.")
        return cls(rules, tuple(map(agent_name, lineups[0])), seed)

    def fits(self, setup: Setup) -> bool:
        """Whether `setup` has a seat for the human, and no flag contradicts it."""
        if setup.watch:
            return False
        its_rules = LATER_OPTIONS | setup.rules if setup.spec else setup.rules
        if any(its_rules.get(name) != value for name, value in self.rules.items()):
            return False
        if self.rules.get("mode") == "daily" and setup.day != today():
            return False
        if not self.against:
            return True

        # A short list of opponents is repeated to fill the seats.
        sources = [source_of(name) for name in self.against]
        seats = max(len(setup.opponents), len(sources))
        return tuple(islice(cycle(sources), seats)) == setup.opponents

    def new_setup(self) -> tuple[Setup, list[Agent]]:
        """The game that the flags deal, and its opponents."""
        if self.rules.get("game") == "classic":
            return Setup.classic(self.rules.get("mode", "classic"), self.seed), []
        if not self.against:
            spec = rules_of([], self.rules)
            setup = Setup(spec, default_opponents(spec), seed=self.seed)
            return setup, _opponents_of(setup)

        [named] = load_lineups([self.against])
        agents = [seat.agent for seat in named]
        rules = dict(self.rules)
        if not any(spec_of(agent) for agent in agents):
            rules.setdefault("players", len(named) + 1)
        spec = rules_of(agents, rules)
        seated = fill_seats(named, spec)
        setup = Setup(spec, tuple(source_of(seat.name) for seat in seated), seed=self.seed)
        return setup, [seat.agent for seat in seated]


def take_seat(saves: Saves, flags: Flags, new: bool, say: Callable[[str], None]) -> Seating:
    """Continue the last unfinished game that fits the flags, or else the one that they would deal, or else deal it.

    A seed names one particular game, so then only the second can be continued. A deal in which no move was
    made comes back only to the flags that would deal it.
    """
    half_played = [] if new else [save for save in saves.newest_first() if save.begun and not save.finished]
    if flags.seed is None:
        last = next((save for save in half_played if flags.fits(save.setup)), None)
        seating = _resumed(saves, last, flags, say) if last else None
        if seating:
            return seating

    setup, opponents = flags.new_setup()
    _mention_stand_ins(setup, flags, say)
    same = next((save for save in half_played if save.setup == setup), None)
    if same and _continues(saves, same, say):
        return Seating(same.id, opponents)
    return Seating(saves.deal(setup), opponents)


def _resumed(saves: Saves, save: Save, flags: Flags, say: Callable[[str], None]) -> Seating | None:
    """The seating at a saved game; None if it is damaged, or has opponents that weren't named and can't be loaded."""
    try:
        opponents = _opponents_of(save.setup)
    except WarError as error:
        if flags.against:
            raise
        names = listed(seat_names(save.setup.opponents))
        reason = gone_note(save.setup.opponents) or error
        say(f"Your saved game against {names} is kept, but can't go on. {reason}")
        return None

    if not _continues(saves, save, say):
        return None
    _mention_stand_ins(save.setup, flags, say)
    return Seating(save.id, opponents)


def _opponents_of(setup: Setup) -> list[Agent]:
    if setup.spec is None:
        return []
    [lineup] = load_lineups([setup.opponents])
    return [seat.agent for seat in fill_seats(lineup, setup.spec)]


def _continues(saves: Saves, save: Save, say: Callable[[str], None]) -> bool:
    try:
        saves.open(save.id)
    except NoSuchGameError:
        return False
    say(f"Continuing your saved game of {save.setup.title}. Add --new to deal afresh.")
    return True


def _mention_stand_ins(setup: Setup, flags: Flags, say: Callable[[str], None]) -> None:
    if setup.spec is None:
        return
    notes = []
    if not flags.against and setup.opponents == default_opponents(setup.spec):
        notes.append(stand_in_note(setup.spec))
    notes.append(alike_note(setup.spec, setup.opponents))
    for note in notes:
        if note:
            say(note)
