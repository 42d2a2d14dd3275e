"""`war train`."""

import sys
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from war_app.cli import meanings
from war_app.cli.next_steps import command, suggest, suggest_a_better_preset
from war_app.cli.options import AsJson, Rules, with_rule_flags
from war_app.cli.output import Result, Terminated, report, say

Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a key, such as ppo.entropy=0.05. Repeatable.")
]


def overrides_from(settings: list[str] | None) -> dict[str, Any]:
    """The keys and values of `--set` flags."""
    from war_env import WarError

    overrides = {}
    for setting in settings or ():
        if "=" not in setting:
            raise WarError(f"--set takes key=value, as in --set steps=100000, not {setting!r}.")
        key, value = setting.split("=", 1)
        overrides[key] = value
    return overrides


def rule_overrides(rules: Rules) -> dict[str, Any]:
    """The config's keys for the rule flags."""
    overrides = {}
    for option, value in rules.items():
        key = "name" if option == "game" else option
        overrides[f"game.{key}"] = value
    return overrides


@with_rule_flags()
def train(
    rules: Rules,
    config: Annotated[str, Argument(help="A YAML file, or a preset's name such as blitz, tactic or tactic-quick.")],
    out: Annotated[Path | None, Option(help="The run folder. Default: a new one under runs/.")] = None,
    settings: Settings = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the last checkpoint in --out.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Check the config, and print it with every default.")] = False,
    seed: Annotated[int | None, Option(help="Replaces the config's seed.")] = None,
    as_json: AsJson = False,
) -> None:
    """Train an agent from a config."""
    import war_training
    from war_env import WarError
    from war_training.config.text import as_yaml

    overrides = overrides_from(settings) | rule_overrides(rules)
    if seed is not None:
        overrides["seed"] = seed
    checked = war_training.load_config(config, overrides)
    if dry_run:
        report(checked.resolved, as_json, lambda resolved: print(as_yaml(resolved), end=""))
        return

    if resume and out is None:
        raise WarError("--resume needs the run's folder. Add --out DIR.")
    folder = out or Path("runs", f"{Path(config).stem}-{datetime.now():%Y%m%d-%H%M%S}")
    job = partial(war_training.train, checked, folder, resume=resume)
    try:
        report(job, as_json, partial(_show_run, learner=checked.learner))
    except (KeyboardInterrupt, Terminated):
        stored = folder / "config.yaml"
        if stored.exists():
            resuming = command("train", str(stored), "--out", str(folder), "--resume")
            print(f"Stopped. Go on with: {resuming}", file=sys.stderr)
        raise


def _show_run(result: Result, learner: str) -> None:
    from war_training.learners.registry import SHIPPED

    run = result["run"]
    rules = result["rules"]
    metrics = result["metrics"]
    say(f"Trained {result['steps']:,} steps in {metrics['seconds']:.0f} s. The agent is in {result['agent']}", "bold")
    if "score_vs_random" in metrics:
        say(f"Its score against random: {metrics['score_vs_random']:.3f}")
        say(meanings.of_a_score(rules))
    if "exploitability" in metrics:
        figure = metrics["exploitability"]
        say(f"Its exploitability: {figure:z.3f}")
        say(meanings.of_an_exploitability(figure, rules))
        suggest_a_better_preset(figure, rules)
    elif learner in SHIPPED and SHIPPED[learner].seeks_equilibrium:
        say("This learner aims to be hard to exploit, so its scores may fall as it improves.")
    say("Next:")
    suggest(
        {
            "Its scores": command("eval", run),
            "Its weak spots" if "exploitability" in metrics else "Its exploitability": command("exploit", run),
            "Play against it": command("play", "--against", run),
        }
    )
