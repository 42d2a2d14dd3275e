"""The flags that several commands share."""

from typing import Annotated, Any

from typer import Argument, Option

_RULES = "Rules (an agent file brings its own)"

AgentName = Annotated[
    str,
    Argument(
        metavar="AGENT",
        help="A name, run folder, agent file, counter:AGENT, module:attribute, file.py:attribute or sb3:model.zip.",
    ),
]
Game = Annotated[str | None, Option(help="tactic (the default) or blitz.", rich_help_panel=_RULES)]
Players = Annotated[int | None, Option(help="Seats: 2 (the default) to 8.", rich_help_panel=_RULES)]
Cards = Annotated[int | None, Option(help="Hand size, 2 to 13; 10 in Tactic and 6 in Blitz.", rich_help_panel=_RULES)]
Ties = Annotated[str | None, Option(help="carry (the default) or discard.", rich_help_panel=_RULES)]
Objective = Annotated[str | None, Option(help="win (the default) or points.", rich_help_panel=_RULES)]
Seed = Annotated[int, Option(help="Decides everything that is random.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")]


def rules(
    game: str | None, players: int | None, cards: int | None, ties: str | None, objective: str | None
) -> dict[str, Any]:
    """The rule flags that were given."""
    given = {"game": game, "players": players, "cards": cards, "ties": ties, "objective": objective}
    return {
        name: value.lower() if isinstance(value, str) else value for name, value in given.items() if value is not None
    }
