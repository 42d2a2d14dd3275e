"""`war eval`, `war tournament` and `war simulate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from war_app.cli.options import AgentArgument, AsJson, Rules, Seed, with_rule_flags
from war_app.cli.output import Result, game_name, report, say, span, table


@with_rule_flags()
def evaluate(
    rules: Rules,
    agent: AgentArgument,
    against: Annotated[
        list[str] | None,
        Option(help="Opponents: commas separate matches, and A+B share a table. Default: the heuristics."),
    ] = None,
    games: Annotated[int, Option(help="Games in each match.")] = 10_000,
    record: Annotated[
        Path | None, Option(metavar="FILE", help="Write every game to this file, for `war replay`.")
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Play an agent against opponents, and give its scores with 95% intervals."""
    import war_agents
    from war_agents.naming.seating import tables_in

    tables = [seats for given in against for seats in tables_in(given)] if against else None
    report(lambda: war_agents.evaluate(agent, tables, games, seed, record=record, **rules), as_json, show_evaluation)


def show_evaluation(result: Result) -> None:
    """Print what `evaluate` returned."""
    say(f"{result['agent']} at {game_name(result['rules'])}", "bold")
    counts = ("games", "wins", "draws", "losses")
    table(
        ["opponent", *counts, "score", "95% interval", "return"],
        (
            [
                match["opponent"],
                *(f"{match[count]:,}" for count in counts),
                f"{match['score']:.3f}",
                span(match["interval"]),
                f"{match['mean_return']:+.3f}",
            ]
            for match in result["results"]
        ),
    )
    say(f"The score is the mean share of the win; an even share is {1 / result['rules']['players']:.3f}.", "dim")


@with_rule_flags()
def tournament(
    rules: Rules,
    agents: Annotated[list[str], Argument(metavar="AGENT...", help="At least as many agents as seats.")],
    games: Annotated[int, Option(help="Games at each table.")] = 10_000,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Play every agent against every other, and rank them."""
    import war_agents

    report(lambda: war_agents.tournament(agents, games, seed, **rules), as_json, _show_tournament)


def _show_tournament(result: Result) -> None:
    say(f"{game_name(result['rules'])}: each row's score at tables with each column", "bold")
    numbers = [f"#{number}" for number in range(1, len(result["agents"]) + 1)]
    table(
        ["agent", *numbers],
        (
            [f"{number} {name}", *("·" if score is None else f"{score:.3f}" for score in scores)]
            for number, name, scores in zip(numbers, result["agents"], result["scores"], strict=True)
        ),
    )
    table(
        ["rank", "agent", "mean score", "95% interval"],
        (
            [rank, entry["agent"], f"{entry['score']:.3f}", span(entry["interval"])]
            for rank, entry in enumerate(result["ranking"], start=1)
        ),
        left=2,
    )
    say("Nash averaging: each agent against the mix of them that none beats", "bold")
    table(
        ["rank", "agent", "rating", "weight in the mix"],
        (
            [rank, entry["agent"], f"{entry['rating']:+.3f}", f"{entry['weight']:.1%}"]
            for rank, entry in enumerate(result["nash_ranking"], start=1)
        ),
        left=2,
    )
    say("The rating is the own score minus the mix's. The best is 0.", "dim")


def simulate(
    mode: Annotated[str, Option(help="classic, quick or daily.")] = "classic",
    games: Annotated[int, Option(help="How many games.")] = 100_000,
    game: Annotated[str, Option(hidden=True)] = "classic",
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Give the statistics of classic War, in which nobody has a choice."""
    import war_agents
    from war_env.errors import WarError

    if game.lower() != "classic":
        raise WarError(f"war simulate plays only classic War, not {game}. For the bidding games, use `war eval`.")
    report(lambda: war_agents.simulate(mode.lower(), games, seed), as_json, _show_simulation)


def _show_simulation(result: Result) -> None:
    say(f"Classic War, mode {result['mode']}: {result['games']:,} games", "bold")
    counts = {
        "first seat wins": result["wins"][0],
        "second seat wins": result["wins"][1],
        "draws": result["draws"],
        "of which cycles": result["cycles"],
    }
    table(["ending", "games", "share"], ([name, f"{n:,}", f"{n / result['games']:.2%}"] for name, n in counts.items()))
    say(f"The first seat scores {result['score']:.3f} (95% interval {span(result['interval'])}).")
    say(
        f"Battles in a game: mean {result['mean_battles']:.1f}, standard deviation "
        f"{result['sd_battles']:.1f}, median {result['median_battles']:,}, most {result['most_battles']:,}."
    )
