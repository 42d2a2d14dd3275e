"""The reference of commands and flags, from the same declarations as `--help`."""

from typing import Any

import typer

from markdown_parts import table
from war_app.cli import app

_START = """<!-- `make reference` writes this page from the commands' help. Edit that. -->

# Commands

`python training/train.py` and `python training/evaluate.py` do what `war train` and `war eval` do. Each command has
`--help`. One that takes `--json` then prints what its function in [the API](api.md) returns, with its progress on
stderr. A mistake gets one message on stderr, and exit status 2."""
_RULES = """## The rule flags

They set [the game's options](games.md#options). An agent file brings its own rules, and in a config
the flags replace the keys under `game`."""


def page() -> str:
    """The whole page."""
    commands: dict[str, Any] = typer.main.get_command(app).commands  # type: ignore[attr-defined]
    rule_flags = [flag for flag in commands["eval"].params if _is_a_rule(flag)]
    rule_rows = [_row(flag) for flag in rule_flags]

    parts = [_START]
    for name, command in commands.items():
        rows = [row for row in map(_row, command.params) if row not in rule_rows]
        takes_rules = " It takes [the rule flags](#the-rule-flags)." if any(map(_is_a_rule, command.params)) else ""
        parts += [f"## war {name}", command.help + takes_rules, table(["argument or flag", "default", "meaning"], rows)]
    parts += [_RULES, table(["flag", "default", "meaning"], rule_rows)]
    return "\n\n".join(parts) + "\n"


def _is_a_rule(flag: Any) -> bool:
    return (flag.rich_help_panel or "").startswith("Rules")


def _row(flag: Any) -> list[str]:
    if flag.param_type_name == "argument":
        return [f"`{flag.metavar or flag.name.upper()}`", "required", flag.help]
    value = f" {flag.metavar}" if flag.metavar else ""
    names = ", ".join(f"`{name}{value}`" for name in (*flag.opts, *flag.secondary_opts))
    default = "" if flag.default is None or flag.is_flag else f"`{flag.default}`"
    return [names, default, flag.help]
