"""From the flags of `war play` to a game: a saved one that they fit, or a new deal."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any, NamedTuple

from war_agents.loading.agents import rules_of
from war_agents.loading.seating import fill_seats, lineups_in, load_lineups
from war_app.play.names import agent_name, gone_note, listed, seat_names, source_of
from war_app.play.opponents import alike_note, default_opponents, stand_in_note
from war_app.play.saves import NoSuchGameError, Save, Saves
from war_app.play.setup import Setup
from war_env._util.errors import WarError, one_of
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
        rules = dict(rules) if mode is None else {"game": "classic", **rules, "mode": mode.lower()}
        if one_of("game", rules.get("game", "tactic"), ENV_NAMES) == "classic":
            if rules.get("players") == 2:
                del rules["players"]
            extra = [name for name in rules if name not in ("game", "mode")] + ["against"] * (against is not None)
            if extra:
                raise WarError(
                    f"--{extra[0].replace('_', '-')} doesn't apply to classic War, which has two sides and no choices. "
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
        if setup.watch or any(
            ((LATER_OPTIONS if setup.spec else {}) | setup.rules).get(name) != value
            for name, value in self.rules.items()
        ):
            return False
        if self.rules.get("mode") == "daily" and setup.day != today():
            return False
        seats = max(len(setup.opponents), len(self.against))
        return not self.against or tuple(islice(cycle(map(source_of, self.against)), seats)) == setup.opponents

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
        seats = {} if any(map(spec_of, agents)) else {"players": len(named) + 1}
        spec = rules_of(agents, seats | dict(self.rules))
        seated = fill_seats(named, spec)
        setup = Setup(spec, tuple(source_of(seat.name) for seat in seated), seed=self.seed)
        return setup, [seat.agent for seat in seated]


def take_seat(saves: Saves, flags: Flags, new: bool, say: Callable[[str], None]) -> Seating:
    """Continue the last unfinished game that fits the flags, or else the one that they would deal, or else deal it.

    A seed names one particular game, so then only the second can be continued. A deal in which no move was
    made comes back only to the flags that would deal it.
    """
    known = [] if new else [save for save in saves.newest_first() if save.begun and not save.finished]
    last = next((save for save in known if flags.fits(save.setup)), None) if flags.seed is None else None
    if last:
        try:
            opponents = _opponents_of(last.setup)
        except WarError as error:
            if flags.against:
                raise
            names = listed(seat_names(last.setup.opponents))
            reason = gone_note(last.setup.opponents) or error
            say(f"Your saved game against {names} is kept, but can't go on. {reason}")
        else:
            if _continues(saves, last, say):
                _mention_stand_ins(last.setup, flags, say)
                return Seating(last.id, opponents)
    setup, opponents = flags.new_setup()
    same = next((save for save in known if save.setup == setup), None)
    _mention_stand_ins(setup, flags, say)
    return Seating(same.id if same and _continues(saves, same, say) else saves.deal(setup), opponents)


def _opponents_of(setup: Setup) -> list[Agent]:
    if setup.spec is None:
        return []
    return [seat.agent for seat in fill_seats(load_lineups([setup.opponents])[0], setup.spec)]


def _continues(saves: Saves, save: Save, say: Callable[[str], None]) -> bool:
    try:
        saves.open(save.id)
    except NoSuchGameError:
        return False
    say(f"Continuing your saved game of {save.setup.title}. Add --new to deal afresh.")
    return True


def _mention_stand_ins(setup: Setup, flags: Flags, say: Callable[[str], None]) -> None:
    by_default = setup.spec and not flags.against and setup.opponents == default_opponents(setup.spec)
    if setup.spec and by_default and (note := stand_in_note(setup.spec)):
        say(note)
    if setup.spec and (note := alike_note(setup.spec, setup.opponents)):
        say(note)
