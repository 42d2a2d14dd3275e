"""`war sweep`, `war report` and `war replay`."""

import sys
from itertools import groupby
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from war_app.cli import meanings, output
from war_app.cli.next_steps import command
from war_app.cli.options import AsJson, Rules, Seed, with_rule_flags
from war_app.cli.output import Result, Terminated, game_name, print_columns, say, span
from war_app.cli.training import Settings, overrides_from, rule_overrides

_FAILURES_SHOWN = 10


@with_rule_flags()
def sweep(
    rules: Rules,
    config: Annotated[str, Argument(help="A sweep's YAML file, or a shipped one's name such as blitz-study.")],
    out: Annotated[Path | None, Option(help="The sweep's folder. Default: runs/ and the config's name.")] = None,
    settings: Settings = None,
    workers: Annotated[int | None, Option(help="Local processes. Default: as many as the cores hold.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check every setting and list the runs. It writes nothing.")
    ] = False,
    seed: Annotated[int | None, Option(help="Replaces the sweep's seed.")] = None,
    as_json: AsJson = False,
) -> None:
    """Train a grid or a search of settings, with several seeds. Run it again to do what is missing."""
    import war_training

    overrides = overrides_from(settings) | rule_overrides(rules)
    folder = out or Path("runs", Path(config).stem)
    try:
        result = war_training.sweep(
            config, folder, overrides=overrides, seed=seed, workers=workers, scheduler=scheduler, dry_run=dry_run
        )
    except (KeyboardInterrupt, Terminated):
        print("Stopped. The same command goes on from here.", file=sys.stderr)
        raise
    output.report(lambda: result, as_json, _show_sweep)
    if result["failed"]:
        raise Exit(1)


def _show_sweep(result: Result) -> None:
    runs = result["runs"]
    done = sum(run["status"] == "done" for run in runs)
    say(f"{done:,} of {len(runs):,} runs are done in {result['sweep']}", "bold")

    _show_settings(result)
    if result["measure"] == "exploitability" and any(run["exact"] is False for run in runs):
        say("Not every exploitability is exact: some are lower bounds.", "dim")
    if result["level_with_best"]:
        level = ", ".join([result["best"], *result["level_with_best"]])
        say(f"No setting is clearly the best. These can't be told apart: {level}. More seeds may separate them.")
    elif result["best"]:
        say(f"Best: {result['best']}")

    failures = [run for run in runs if run["status"] == "failed"]
    for run in failures[:_FAILURES_SHOWN]:
        say(f"{run['run']} failed: {run['error']}", "red")
    if result["failed"]:
        say(f"Failed runs: {result['failed']:,}, all listed in sweep.json. The same command tries them again.")
    if done:
        say(f"Curves and tables: {command('report', result['sweep'])}")


def _show_settings(result: Result) -> None:
    is_measured = any(setting["value"] is not None for setting in result["settings"])
    measure = result["measure"] if is_measured else None
    headers = ["setting", "runs done"]
    if measure:
        headers += [measure, "95% interval over seeds"]

    rows = []
    for setting in result["settings"]:
        seeds = len(result["runs"]) // len(result["settings"])
        row = [setting["name"], f"{setting['done']} of {seeds}"]
        if measure:
            row.append("·" if setting["value"] is None else f"{setting['value']:.4f}")
            row.append(span(setting["interval"]) if setting["interval"] else "·")
        rows.append(row)
    print_columns(headers, rows)
    if measure:
        say(meanings.of_a_measure(measure))


def report(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Runs, sweeps, folders of them, or CSV curves.")],
    out: Annotated[Path, Option(help="The report's folder. An earlier report there is replaced.")] = Path("report"),
    games: Annotated[int, Option(help="Games for each line-up of the cross-play; 0 leaves it out.")] = 2_000,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Write an HTML page of runs' curves, cross-play and openings, with PNG, PDF and CSV files."""
    import war_training

    output.report(lambda: war_training.report(folders, out, games=games, seed=seed), as_json, _show_report)


def _show_report(result: Result) -> None:
    for note in result["notes"]:
        say(note, "dim")
    say(f"The report is in {result['page']}", "bold")
    say("Open it in a browser. Its figures and numbers are beside it, as PNG, PDF and CSV files.")


def replay(
    file: Annotated[Path, Argument(help="A record, from `war eval --record`.")],
    number: Annotated[int, Option(help="Which game to show, counting from 1.")] = 1,
    out: Annotated[Path | None, Option(metavar="FILE", help="Draw that game into this .gif file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check every game of a record against the rules, and show one."""
    import war_agents

    output.report(lambda: war_agents.replay(file, number, out=out), as_json, _show_game)


def _show_game(result: Result) -> None:
    from war_agents.evaluation.gif import seat_names
    from war_agents.evaluation.records import final_view
    from war_env._util.wording import listed

    game = result["game"]
    view = final_view(game)
    names = seat_names(game)
    say(f"Games checked: {result['games']:,}. All follow the rules.")
    say(f"Game {result['number']:,}: {game_name(game['rules'])}", "bold")

    scores = [0] * len(names)
    rows = []
    for number, played in enumerate(view.rounds, start=1):
        if played.taker is not None:
            scores[played.taker] += played.stake
        so_far = " : ".join(map(str, scores))
        rows.append([number, played.prize, played.stake, *played.bids, so_far, played.explain(names)])
    bids = [f"{name} bids" for name in names]
    print_columns(["round", "prize", "stake", *bids, "points", "result"], rows, left=len(names) + 5)

    if "transcript" in game:
        _show_transcript(game, names, result.get("costs"))

    winners = listed([names[seat] for seat in view.winners])
    verb = "wins" if len(view.winners) == 1 else "share the win"
    say(f"{winners} {verb}, with {max(scores)} points.", "bold")
    if result["film"]:
        say(f"The GIF is in {result['film']}.")


def _show_transcript(game: Result, names: list[str], costs: list[list[float]] | None) -> None:
    for (number, seat), exchanges in groupby(game["transcript"], lambda entry: (entry["round"], entry["seat"])):
        heading = f"Round {number}: {names[seat]} bid {game['bids'][number - 1][seat]}"
        if costs and number <= len(costs):
            heading += f", at a cost of {costs[number - 1][seat]:.3f}"
        say(f"{heading}.", "bold")
        for exchange in exchanges:
            say("Prompt:")
            say(_quoted(exchange["prompt"]), "dim")
            say("Reply, with no legal bid:" if exchange["invalid"] else "Reply:")
            say(_quoted(exchange["reply"] or ""))
        say()
    if costs:
        say("A cost is the expected return that a bid gives up against perfect play. 0 is best.", "dim")


def _quoted(text: str) -> str:
    """Each line behind a bar, and with nothing that a terminal would obey."""
    lines = text.replace("\r\n", "\n").expandtabs(4).split("\n")
    shown = ("".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line) for line in lines)
    return "\n".join(f"  | {line}" for line in shown)
