"""`war eval`, `war tournament` and `war simulate`."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from war_app.cli import meanings
from war_app.cli.next_steps import command, suggest
from war_app.cli.options import AgentArgument, AsJson, Rules, Seed, with_rule_flags
from war_app.cli.output import Result, game_name, print_columns, print_result, report, say, span

Series = Annotated[
    int, Option(help="Games in a row in which agents with a memory keep it. --games is rounded up to whole series.")
]
_DEFAULT_GAMES = "Default: 10,000, or a few for a player of text."
_COUNTS = ("wins", "draws", "losses")
_PLACES_SHOWN = 10


@with_rule_flags()
def evaluate(
    rules: Rules,
    agent: AgentArgument,
    against: Annotated[
        list[str] | None,
        Option(help="Opponents, or population: commas separate matches, A+B share a table. Default: the heuristics."),
    ] = None,
    games: Annotated[int | None, Option(help=f"Games in each match. {_DEFAULT_GAMES}")] = None,
    series: Series = 1,
    record: Annotated[
        Path | None, Option(metavar="FILE", help="Write every game to this file, for `war replay`.")
    ] = None,
    exact: Annotated[bool, Option("--exact", help="Give the expected results, with no sampling, or refuse.")] = False,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Play an agent against opponents, and give its scores with 95% intervals."""
    import war_agents
    from war_agents.loading.seating import lineups_in

    lineups = [seats for given in against for seats in lineups_in(given)] if against else None
    job = partial(war_agents.evaluate, agent, lineups, games, seed, series=series, record=record, exact=exact, **rules)

    def show(result: Result) -> None:
        _show_evaluation(result)
        _suggest_other_tests(result, _rules_to_name(agent, result["rules"]) | rules)

    _report_what_is_finished(job, as_json, show)


def _rules_to_name(agent: str, rules: Rules) -> Rules:
    """Those of a match's rules that an opponent's file may have brought. A command without that opponent needs them."""
    from war_agents.loading.names import parse
    from war_env import Spec

    usual = Spec.of(rules["game"]).options | {"game": Spec.of().game}
    unusual = {option: value for option, value in rules.items() if value != usual.get(option)}
    if parse(agent).kind == "trained":  # It brings its own, but may play an opponent's order of the prizes.
        return {option: value for option, value in unusual.items() if option == "prize_order"}
    return unusual


def _report_what_is_finished(job: Callable[[], Result], as_json: bool, show: Callable[[Result], None]) -> None:
    """Like `report`. If an error or Ctrl-C stops the job, the matches that it has finished are printed first."""
    try:
        report(job, as_json, show)
    except BaseException as error:
        if finished := getattr(error, "finished", None):
            print("The job stopped early. These are the matches that it finished.", file=sys.stderr)
            print_result(finished, as_json, show)
        raise


def _show_evaluation(result: Result) -> None:
    matches = result["results"]
    games = matches[0]["games"]
    is_exact = not games
    size = "" if is_exact else f": {games:,} games a match"
    say(f"{result['agent']} at {game_name(result['rules'])}{size}", "bold")
    if is_exact:
        rows = ([match["opponent"], f"{match['score']:.6f}", f"{match['mean_return']:+z.6f}"] for match in matches)
        print_columns(["opponent", "exact score", "exact return"], rows)
    else:
        print_columns(["opponent", *_COUNTS, "score", "95% interval", "return"], map(_sampled_row, matches))
    say(meanings.of_a_score(result["rules"]))
    say("A return is the mean reward for a game, and 0 is even.")

    for match in matches:
        if "cost" in match:
            interval = "" if is_exact else f" (95% interval {span(match['cost_interval'])})"
            say(f"Against nash, its bids cost {match['cost']:.4f} a game{interval}.")
            say("That is the return that they give away to perfect play, with most luck taken out. Lower is better.")
            say(f"Invalid replies, which only a language model can give: {match['invalid_replies']:,}.")
    show_invalid_replies(result["agent"], sum(match["invalid_replies"] for match in matches))
    for match in matches:
        show_invalid_replies(match["opponent"], match["opponents_invalid_replies"])
    _show_series(result["series"], "opponent", matches)


def _suggest_other_tests(result: Result, flags: Rules) -> None:
    from war_agents.networks.expert import has_expert
    from war_env import Spec

    agent = result["agent"]
    at_the_tables = {agent, *(name for match in result["results"] for name in match["opponent"].split("+"))}
    steps = {}
    if has_expert(Spec.of(**result["rules"])) and "expert" not in map(str.lower, at_the_tables):
        steps["The bundled expert"] = command("eval", agent, "--against", "expert", rules=flags)
    steps["An opponent who knows its policy"] = command("exploit", agent, rules=flags)
    say("A score says how it does against these opponents only. Others to try:")
    suggest(steps)


def _sampled_row(match: Result) -> list[str]:
    counts = [f"{match[name]:,}" for name in _COUNTS]
    return [match["opponent"], *counts, *_score(match), f"{match['mean_return']:+.3f}"]


def show_invalid_replies(agent: str, count: int) -> None:
    """Say how often a player of text gave no legal bid, if it ever did."""
    if count:
        say(f"{agent} gave no legal bid for {count:,} of its moves, and played its lowest card there.", "yellow")


def _score(entry: Result) -> list[str]:
    return [f"{entry['score']:.3f}", span(entry["interval"])]


def _show_ranking(entries: list[Result], headers: list[str], cells: Callable[[Result], list[str]]) -> None:
    rows = ([rank, entry["agent"], *cells(entry)] for rank, entry in enumerate(entries, start=1))
    print_columns(["rank", "agent", *headers], rows, left=2)


def _show_series(series: int, name: str, entries: list[Result]) -> None:
    if series > 1:
        say(f"The score by place in a series of {series:,}. The intervals above are taken over whole series.", "bold")
        places = sorted({round(step * (series - 1) / (_PLACES_SHOWN - 1)) for step in range(_PLACES_SHOWN)})
        rows = ([entry[name], *(f"{entry['by_game'][place]:.2f}" for place in places)] for entry in entries)
        print_columns([name, *(str(place + 1) for place in places)], rows)


@with_rule_flags()
def tournament(
    rules: Rules,
    agents: Annotated[
        list[str], Argument(metavar="AGENT...", help="At least as many agents as seats, or a folder of them.")
    ],
    games: Annotated[int | None, Option(help=f"Games for each line-up. {_DEFAULT_GAMES}")] = None,
    series: Series = 1,
    time_limit: Annotated[
        float | None,
        Option(metavar="SECONDS", help="For loading an entrant's code, and for each call of it. Default: 30."),
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Play every agent against every other, and rank them."""
    import war_agents

    job = partial(war_agents.tournament, agents, games, seed, series=series, time_limit=time_limit, **rules)
    _report_what_is_finished(job, as_json, _show_tournament)


def _show_tournament(result: Result) -> None:
    say(f"{game_name(result['rules'])}: each row's score at tables with each column", "bold")
    labels = [f"#{number}" for number in range(1, len(result["agents"]) + 1)]
    rows = []
    for label, name, scores in zip(labels, result["agents"], result["scores"], strict=True):
        cells = ["·" if score is None else f"{score:.3f}" for score in scores]
        rows.append([f"{label} {name}", *cells])
    print_columns(["agent", *labels], rows)
    say(meanings.of_a_score(result["rules"]))

    if "ranking" in result:  # An unfinished tournament has none.
        _show_rankings(result)
    for agent, count in zip(result["agents"], result["invalid_replies"], strict=True):
        show_invalid_replies(agent, count)
    for forfeit in result["forfeits"]:
        say(f"{forfeit['agent']} forfeits. {forfeit['reason']}")


def _show_rankings(result: Result) -> None:
    _show_ranking(result["ranking"], ["mean score", "95% interval"], _score)
    _show_series(result["series"], "agent", result["ranking"])
    say("Nash averaging: a ranking that more copies of a weak agent can't sway", "bold")
    headers = ["rating", "weight in the mixture"]
    _show_ranking(result["nash_ranking"], headers, lambda entry: [f"{entry['rating']:+.3f}", f"{entry['weight']:.1%}"])
    say("A rating is the agent's score minus that of the hardest mixture of them all. Higher is better, up to 0.")


def simulate(
    mode: Annotated[str, Option(help="classic, quick or daily.")] = "classic",
    games: Annotated[int, Option(help="How many games.")] = 100_000,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Give the statistics of classic War, in which nobody has a choice."""
    import war_agents

    report(lambda: war_agents.simulate(mode.lower(), games, seed), as_json, _show_simulation)


def _show_simulation(result: Result) -> None:
    say(f"Classic War, mode {result['mode']}: {result['games']:,} games", "bold")
    counts = {"first seat wins": result["wins"][0], "second seat wins": result["wins"][1], "draws": result["draws"]}
    if result["cycles"]:
        counts["of which cycles"] = result["cycles"]
    rows = ([ending, f"{count:,}", f"{count / result['games']:.2%}"] for ending, count in counts.items())
    print_columns(["ending", "games", "percent"], rows)
    say(
        f"The first seat scores {result['score']:.3f} (95% interval {span(result['interval'])}). "
        "That is its share of the wins: at 0.5, neither seat has an edge."
    )
    say(
        f"Battles in a game: mean {result['mean_battles']:.1f}, standard deviation "
        f"{result['sd_battles']:.1f}, median {result['median_battles']:,}, most {result['most_battles']:,}."
    )
