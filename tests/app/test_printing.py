"""What the commands print for people agrees with what they print as JSON."""

import json
from importlib.metadata import version


def both(cli, command):
    return cli(*command.split()).stdout, json.loads(cli(*command.split(), "--json").stdout)


def test_the_version(cli):
    assert cli("--version").stdout == f"war-env {version('war-env')}\n"


def test_a_solved_position_has_a_row_for_each_card_in_hand(cli):
    text, result = both(cli, "solve --cards 4 --hand 1,4 --opponent-hand 2,3 --prize 3 --deck 1")
    rows = [line.split() for line in text.splitlines() if line.strip()[:1].isdigit()]
    assert [(row[0], row[-1]) for row in rows] == [(c, f"{result['bid_values'][int(c) - 1]:+.4f}") for c in "14"]


def test_a_lower_bound_is_called_one(cli):
    text, result = both(cli, "exploit stake --cards 4 --quick")
    assert f"at least {result['exploitability']:.3f}" in text and "This is a lower bound" in text


def test_a_tournament_prints_both_rankings_in_order(cli):
    text, result = both(cli, "tournament random match one-up --cards 4 --games 200")
    ranked = [line.split()[:3] for line in text.splitlines() if line.strip()[:1].isdigit()]
    by_score = [[e["agent"], f"{e['score']:.3f}"] for e in result["ranking"]]
    by_rating = [[e["agent"], f"{e['rating']:+.3f}"] for e in result["nash_ranking"]]
    assert ranked == [[str(place % 3 + 1), *row] for place, row in enumerate(by_score + by_rating)]
