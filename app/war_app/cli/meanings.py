"""A sentence or two for each figure that the commands print: what it means, and which way is good."""

from war_app.cli.options import Rules
from war_app.cli.output import Result

_SCORE = "A score is the share of the wins, with draws split. Higher is better"


def of_a_score(rules: Rules) -> str:
    """For a match's score."""
    return f"{_SCORE}, and {1 / rules['players']:.3f} is even."


def of_an_exploitability(figure: float, rules: Rules) -> str:
    """For an exact figure."""
    return f"{of_the_scale(rules)}\n{_what_it_gets('an opponent who knows its policy', figure, rules)}"


def of_a_bound(result: Result) -> str:
    """For a lower bound from `exploit`."""
    rules = result["rules"]
    if rules["players"] == 2:
        outcome = f"The agent loses {result['response_wins'] / result['games']:.0%} of its games to this response."
    else:
        outcome = _what_it_gets("this response", result["mean_return"], rules)
    return f"{of_the_scale(rules)}\n{outcome}"


def of_the_scale(rules: Rules) -> str:
    """For an exploitability of any kind."""
    best = "perfect play" if rules["players"] == 2 else "an equilibrium"
    worst = ", and 1 is losing every game" if rules["objective"] == "win" else ""
    return f"Lower is better: an exploitability of 0 is {best}{worst}."


def _what_it_gets(opponent: str, mean_return: float, rules: Rules) -> str:
    from war_app.play.coach import chance_of

    players = rules["players"]
    where = "Against it" if players == 2 else "Among copies of it"
    if rules["objective"] == "points":
        return f"{where}, {opponent} gets {mean_return:z.2f} points a game more than it does."
    share = chance_of(mean_return, players)
    return f"{where}, {opponent} gets {share:.1%} of the wins, where {1 / players:.1%} is even."


def of_a_value(rules: Rules) -> str:
    """For the value of a game or a position."""
    if rules["objective"] == "points":
        return "That is how many more of the points to come you can expect than your opponent, if both play perfectly."
    return "That is your expected result if both sides play perfectly: +1 is a sure win, and -1 a sure loss."


def of_a_measure(name: str) -> str:
    """For a sweep's measure."""
    if name == "score":
        return f"{_SCORE}."
    return "Exploitability is what an opponent who knows the policy wins from it. Lower is better, and 0 is the best."
