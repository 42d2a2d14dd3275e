"""The commands that a result suggests running next."""

import shlex
from typing import TYPE_CHECKING

from war_app.cli.options import Rules
from war_app.cli.output import say

if TYPE_CHECKING:
    from war_env import Spec

_EASY_TO_EXPLOIT = 0.25  # of the most that a seat can win
_FOR_LONG_RUNS = {
    "goofspiel-expert": " --set device=cuda  # It takes days without a GPU.",
    "tactic-expert-3": "  # It may take an hour.",
    "tactic-expert-4": "  # It may take an hour or more.",
}


def command(*words: str, rules: Rules | None = None) -> str:
    """A `war` command that a shell can run as it stands, with a flag for each of `rules`."""
    flags = []
    for option, value in (rules or {}).items():
        name = option.replace("_", "-")
        if isinstance(value, bool):
            flags.append(f"--{name}" if value else f"--no-{name}")
        else:
            flags += [f"--{name}", str(value)]
    return shlex.join(["war", *words, *flags])


def suggest(steps: dict[str, str]) -> None:
    """Print commands under each other, each after what it is for."""
    width = max(map(len, steps), default=0) + 1
    for purpose, line in steps.items():
        say(f"  {purpose + ':':{width}} {line}")


def suggest_a_better_preset(exploitability: float, rules: Rules) -> None:
    """If that figure is high, name the preset that trains toward an equilibrium of the same game."""
    from war_env import Spec
    from war_env.bidding.rules import return_range

    spec = Spec.of(**rules)
    _, most = return_range(spec)
    if exploitability >= _EASY_TO_EXPLOIT * most:
        say("It is easy to exploit, whatever it scores. This preset trains an agent toward an equilibrium:")
        say(f"  {training_toward_an_equilibrium(spec)}")


def training_toward_an_equilibrium(spec: "Spec") -> str:
    """The command, with the flags that move its preset to this game."""
    import war_training
    from war_env.bidding.spec import RULE_OPTIONS

    preset = _preset_for(spec)
    usual = war_training.load_config(preset).game.spec
    options = [option for option in ("game", *RULE_OPTIONS) if getattr(spec, option) != getattr(usual, option)]
    if "game" in options and "cards" not in options:
        options.append("cards")  # Each game has a default of its own.
    line = command("train", preset, rules={option: getattr(spec, option) for option in options})
    if preset == "tactic-expert-4" and spec.players > 4:  # Such a round has far more combinations of bids.
        line += " --set nash_policy.solved_cards=2"
    return line + _FOR_LONG_RUNS.get(preset, "")


def _preset_for(spec: "Spec") -> str:
    if spec.hidden_bids:
        return "goofspiel-expert" if spec.players == 2 and spec.cards > 8 else "goofspiel-5"
    if spec.players == 2:
        if spec.game == "blitz":
            return "blitz-expert"
        return "tactic-quick" if spec.cards <= 10 else "tactic-13"
    if spec.players == 3:
        return "tactic-3-small" if spec.cards <= 6 else "tactic-expert-3"
    return "tactic-expert-4"
