"""`war solve` and `war exploit`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from war_app.cli import meanings
from war_app.cli.matches import show_invalid_replies
from war_app.cli.next_steps import command, suggest_a_better_preset
from war_app.cli.options import AgentArgument, AsJson, Rules, Seed, with_rule_flags
from war_app.cli.output import Result, game_name, print_columns, report, say

_POSITION = "One position"
_CARDS_SHOWN = 4  # of a mix
_SPOTS_SHOWN = 3
_LEAST_LOSS_SHOWN = 0.005
_NEARLY_ALL = 0.9  # a bound under `win` that leaves little room above it
_APPROXIMATIONS = {
    "fitted": "a fitted best response",
    "lookahead": "an approximate best response",
    "last rounds": "a full search of the last rounds",
    "ppo": "a PPO exploiter",
}


@with_rule_flags()
def solve(
    rules: Rules,
    hand: Annotated[str | None, Option(help="Your cards, such as 1,4.", rich_help_panel=_POSITION)] = None,
    opponent_hand: Annotated[str | None, Option(help="The opponent's cards.", rich_help_panel=_POSITION)] = None,
    prize: Annotated[int | None, Option(help="The prize on the table.", rich_help_panel=_POSITION)] = None,
    deck: Annotated[
        str | None,
        Option(
            help="The prizes still face down. With a fixed order, this and --prize are optional.",
            rich_help_panel=_POSITION,
        ),
    ] = None,
    carry: Annotated[int, Option(help="The stake carried from ties.", rich_help_panel=_POSITION)] = 0,
    lead: Annotated[int, Option(help="Your points minus the opponent's.", rich_help_panel=_POSITION)] = 0,
    plot: Annotated[Path | None, Option(help="Draw the opening as a heat map, into a PNG, SVG or PDF file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Compute an equilibrium of a game; or with two players and open bids, of one position in it."""
    import war_agents
    from war_env import WarError

    position: dict[str, Any] = {
        "hand": _numbers("--hand", hand),
        "opponent_hand": _numbers("--opponent-hand", opponent_hand),
        "deck": _numbers("--deck", deck),
    }
    if plot:
        from war_agents.evaluation import figures

        figures.check_format(plot)
        if hand is not None:
            raise WarError("--plot draws the opening of a whole game. Leave out the position, or --plot.")

    def job() -> Result:
        result = war_agents.solve(prize=prize, carry=carry, lead=lead, **position, **rules)
        if plot:
            figures.save(figures.opening_figure(result["opening"], game_name(result["rules"])), plot)
        return result

    report(job, as_json, _show_solution)
    if plot and not as_json:
        say(f"The heat map is in {plot}.")


def _numbers(flag: str, text: str | None) -> list[int] | None:
    from war_env import WarError

    try:
        return None if text is None else [int(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise WarError(f"{flag} takes numbers separated by commas, such as 1,4, not {text!r}.") from None


def _percent(probability: float) -> str:
    return f"{100 * probability:.1f}" if probability >= 0.0005 else "·"


def _show_solution(result: Result) -> None:
    rules = result["rules"]
    say(game_name(rules), "bold")
    if "exploitability" in result:
        figure = result["exploitability"]
        say(f"Exploitability: {figure:.6f}, exact. {meanings.of_an_exploitability(figure, rules)}")
        if rules["players"] > 2:
            say("This is one equilibrium of many. It promises an even share only among copies of itself.")
    else:
        say(f"Value: {result['value']:+z.4f}")
        say(meanings.of_a_value(rules))
    if "opening" in result:
        say(f"It took {result['positions']:,} positions to solve. Draw your first bid with these chances, in percent:")
        bids = map(str, range(1, rules["cards"] + 1))
        rows = [[prize, *map(_percent, mix)] for prize, mix in result["opening"].items()]
        print_columns(["prize \\ bid", *bids], rows)
    else:
        rows = []
        for card, (probability, value) in enumerate(zip(result["mix"], result["bid_values"], strict=True), start=1):
            if value is not None:
                rows.append([card, _percent(probability), f"{value:+.4f}"])
        say("Draw your bid with these chances. A bid's value is against perfect play, and higher is better.")
        print_columns(["bid", "percent", "value"], rows)


@with_rule_flags()
def exploit(
    rules: Rules,
    agent: AgentArgument,
    exact: Annotated[bool, Option("--exact", help="Refuse at once, where the figure would be a bound.")] = False,
    quick: Annotated[
        bool, Option("--quick", help="Settle for a lower bound, from a tenth of the usual training.")
    ] = False,
    fitted: Annotated[
        bool, Option("--fitted", help="Settle for a fitted response's lower bound, and try no other.")
    ] = False,
    budget: Annotated[
        int | None, Option(metavar="GAMES", help="That response's games of training. The default suits the game.")
    ] = None,
    ppo: Annotated[
        bool, Option("--ppo", help="Settle for the lower bound of the preset exploiter, which finds less.")
    ] = False,
    steps: Annotated[int | None, Option(help="That exploiter's budget.")] = None,
    games: Annotated[int | None, Option(help="The games that measure a lower bound.")] = None,
    device: Annotated[str, Option(help="Where a fitted response for hidden bids trains, such as cuda.")] = "cpu",
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Measure an agent's exploitability: what a best response wins from it. It is exact wherever possible."""
    import war_agents

    method: dict[str, Any] = {"exact": exact, "quick": quick, "fitted": fitted, "ppo": ppo, "device": device}
    job = partial(war_agents.exploit, agent, budget=budget, steps=steps, games=games, seed=seed, **method, **rules)
    report(job, as_json, partial(_show_exploitability, given=rules))


def _mix(mix: Sequence[float]) -> str:
    """Its likeliest cards."""
    likely = [(probability, card) for card, probability in enumerate(mix, start=1) if probability >= 0.005]
    parts = [f"{card} ({probability:.0%})" for probability, card in sorted(likely, reverse=True)]
    if len(parts) > _CARDS_SHOWN:
        parts[_CARDS_SHOWN:] = ["..."]
    return ", ".join(parts)


def _show_exploitability(result: Result, given: Rules) -> None:
    agent = result["agent"]
    rules = result["rules"]
    figure = result["exploitability"]
    say(f"{agent} at {game_name(rules)}", "bold")
    if result["exact"]:
        say(f"Exploitability: {figure:z.6f}, exact. NashConv: {result['nash_conv']:z.6f}, the sum over the seats.")
        say(meanings.of_an_exploitability(figure, rules))
    else:
        _show_bound(result)
    show_invalid_replies(agent, result["invalid_replies"])
    _show_weak_spots(result)

    say()
    suggest_a_better_preset(figure, rules)
    if result["method"] != "ppo":
        response = "its best response" if result["exact"] else "the response that this command finds by default"
        say(f"To play it against {response}:")
        say(f"  {command('eval', agent, '--against', f'counter:{agent}', rules=given)}")


def _show_bound(result: Result) -> None:
    """The games' noise is given as ±, since an interval's upper end would read as a limit on the exploitability."""
    response = _APPROXIMATIONS[result["method"]]
    low, high = result["return_interval"]
    earned = f"{result['mean_return']:+.3f} ±{(high - low) / 2:.3f} in {result['games']:,} fresh games"
    if low > 0:
        say(f"Exploitability: at least {result['exploitability']:.3f}. This is a lower bound: {response} got {earned}.")
        say(meanings.of_a_bound(result))
        if result["rules"]["objective"] != "win" or result["exploitability"] < _NEARLY_ALL:
            say("The true figure may be higher, and for a strong agent several times as high.")
    else:
        trained = f" with {result['budget']:,} games of training" if result["budget"] else ""
        say(f"No weakness was found{trained}: {response} got {earned}. That doesn't show that there is none.")
        say(meanings.of_the_scale(result["rules"]))

    if result["curve"]:
        say("How its return grew, in its own games of training:")
        games, returns = zip(*result["curve"], strict=True)
        print_columns(
            ["games", *(f"{count:,}" for count in games)], [["return", *(f"{mean:+.3f}" for mean in returns)]]
        )
    if result["still_rising"]:
        say(f"It may still have been improving after {result['budget']:,} games of training. Try a larger --budget.")


def _taken_by(taker: int, is_duel: bool) -> str:
    if taker == -1:
        return "tied"
    if taker == 0:
        return "won"
    return "lost" if is_duel else f"lost to rival {taker}"


def _listed(numbers: Sequence[int]) -> str:
    return ",".join(map(str, numbers)) or "none"


def _show_weak_spots(result: Result) -> None:
    rules = result["rules"]
    spots = [spot for spot in result["weak_spots"] if spot["loss"] >= _LEAST_LOSS_SHOWN][:_SPOTS_SHOWN]
    if spots:
        is_open_duel = rules["players"] == 2 and not rules.get("hidden_bids")
        say(f"\nWhere it loses most, {'against that opponent' if is_open_duel else 'among copies of itself'}:", "bold")
    for spot in spots:
        _show_weak_spot(spot, rules)


def _show_weak_spot(spot: Result, rules: Rules) -> None:
    is_duel = rules["players"] == 2
    hands = _listed(spot["hand"])
    has_hidden_bids = "past_takers" in spot
    if not has_hidden_bids:
        hands += " against " + " and ".join(map(_listed, spot["opponent_hands"]))
    carry = f" + carry {spot['carry']}" if spot["carry"] else ""
    facts = [f"Hand {hands}", f"prize {spot['prize']}{carry}"]
    facts.append(f"lead {spot['lead']}" if is_duel else f"scores {_listed(spot['scores'])}")
    if rules["game"] == "tactic":  # Blitz's prizes are all the same.
        facts.append(f"prizes to come {_listed(spot['deck'])}")
    say(f"\n  {'; '.join(facts)}")

    if spot.get("past_takers"):
        rounds = zip(spot["past_bids"], spot["past_prizes"], spot["past_takers"], strict=True)
        told = (f"{bid} for the {prize} ({_taken_by(taker, is_duel)})" for bid, prize, taker in rounds)
        say(f"    it has bid    {', '.join(told)}")
    say(f"    it bids       {_mix(spot['mix'])}")
    if spot["equilibrium_mix"]:
        say(f"    perfect play  {_mix(spot['equilibrium_mix'])}")
    reached = f"{spot['frequency']:.1%} of games come here"
    say(f"    The best response bids {spot['reply']}, which gains {spot['loss']:.3f} of return. {reached}.")
