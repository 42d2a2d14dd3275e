"""The flags that several commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

Command = Callable[..., None]
# The rule flags that were given, by the name of their option.
Rules = dict[str, Any]
_RULE_FLAGS: dict[str, tuple[type, str]] = {
    "game": (str, "tactic (the default) or blitz."),
    "players": (int, "Seats: 2 (the default) to 8."),
    "cards": (int, "Hand size, 2 to 13; 10 in Tactic and 6 in Blitz."),
    "ties": (str, "carry (the default) or discard."),
    "objective": (str, "win (the default) or points."),
    "prize_order": (str, "shuffled (the default), descending or ascending."),
    "hidden_bids": (bool, "Show a seat only who took each round, and never another's cards."),
}

AgentArgument = Annotated[
    str,
    Argument(
        metavar="AGENT",
        help="A name, run folder, RUN@best, agent file, counter:AGENT, file.py:attribute or sb3:model.zip.",
    ),
]
Seed = Annotated[int, Option(help="Decides everything that is random.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")]


def with_rule_flags(**own_help: str) -> Callable[[Command], Command]:
    """Give a command a flag for each rule. It receives those that were given as its parameter `rules`."""

    def flag(name: str, kind: Any, text: str) -> inspect.Parameter:
        option = Option(help=own_help.get(name, text), rich_help_panel="Rules (an agent file brings its own)")
        return inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
        )

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            rules = {}
            for name in _RULE_FLAGS:
                value = arguments.pop(name)
                if value is not None:
                    rules[name] = value.lower() if isinstance(value, str) else value
            command(rules=rules, **arguments)

        # typer reads the flags from the signature.
        parameters = [value for name, value in inspect.signature(command).parameters.items() if name != "rules"]
        parameters += [flag(name, kind, text) for name, (kind, text) in _RULE_FLAGS.items()]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
