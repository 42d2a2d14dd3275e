"""Prompts, the player of text, and the cost of an agent's bids."""

import re
from collections import defaultdict
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import war_agents
import war_env
from odd_agents import exactly
from war_agents import evaluate, from_text, prompts
from war_env import Spec, WarError
from war_env.bidding.view import past_rounds


def legal_in(prompt):
    return list(map(int, re.findall(r"\d+", prompt.splitlines()[-1])))


def highest(asked):
    return [f"Not [{legal_in(prompt)[0]}], but **[{legal_in(prompt)[-1]}]**." for prompt in asked]


def after(prizes, bids, **rules):
    games = war_env.batch(games=1, seed=0, cards=len(prizes), **{"game": "tactic"} | rules)
    games.reset(options={"prizes": prizes, "bids": bids})
    return games


def test_a_prompt_in_full():
    games = after([3, 1, 4, 2], [[4, 1], [2, 2]])
    rules, situation = prompts(games.positions(1, history=True))[0].split("\n\n", 1)
    assert "for 2 players, over 4 rounds" in rules and "carries over" in rules and "most points" in rules
    assert situation.splitlines() == [
        "Round 1: the prize was 3, you bid 1, your opponent bid 4, and your opponent took it.",
        "Round 2: the prize was 1, you bid 2, your opponent bid 2, and nobody took it.",
        "This is round 3. The prize is 4, plus 1 carried over: 5 in all.",
        "Prizes still to come: 2.",
        "Points: you 0, your opponent 3.",
        "Cards of your opponent: 1, 3.",
        "",
        'End your answer with "I bid [...]", with the number of your card in the brackets.',
        "Your cards, which are your legal bids: 3, 4",
    ]
    assert prompts(games.positions(1))[0].split("\n\n", 1)[1] == situation.split("\n", 2)[2]


def test_each_rule_shows_in_the_prompt():
    options = {"game": ["tactic", "blitz"], "players": [2, 3], "ties": ["carry", "discard"]}
    options |= {"objective": ["win", "points"], "hidden_bids": [False, True]}
    every = [dict(zip(options, values, strict=True)) for values in product(*options.values())]
    every += [{"game": "tactic", "prize_order": order} for order in ("ascending", "descending")]
    texts = [prompts(war_env.batch(games=1, seed=0, cards=4, **each).positions(0))[0] for each in every]
    assert len({text.splitlines()[0] for text in texts}) == len(every)
    assert "to come: 2, 3, 4." in texts[-2] and "to come: 3, 2, 1." in texts[-1]


@settings(max_examples=25)
@given(st.integers(2, 3), st.sampled_from(["carry", "discard"]), st.booleans(), st.integers(0, 2), st.randoms())
def test_two_games_give_one_prompt_just_if_the_seat_cannot_tell_them_apart(players, ties, hidden, rounds, random):
    rules, seat = {"players": players, "ties": ties, "hidden_bids": hidden}, random.randrange(players)
    own, deck, by_view = random.sample(range(1, 5), rounds), random.sample(range(1, 5), 4), defaultdict(set)
    for _ in range(40):
        prizes = deck[: rounds + 1] + random.choice([list(rest) for rest in permutations(deck[rounds + 1 :])])
        by_seat = [own if other == seat else random.sample(range(1, 5), rounds) for other in range(players)]
        bids = [list(cards) for cards in zip(*by_seat, strict=True)]
        takers = [each.taker for each in past_rounds(Spec.of(cards=4, **rules), prizes[:rounds], bids)] if bids else []
        (prompt,) = prompts(after(prizes, bids, **rules).positions(seat, history=True))
        by_view[str(takers if hidden else bids)].add(prompt)
        assert legal_in(prompt) == sorted(set(range(1, 5)) - set(own))
    assert all(len(texts) == 1 for texts in by_view.values()) and len(set.union(*by_view.values())) == len(by_view)


def test_the_request_suggests_no_card():
    request = prompts(after([1, 2, 3, 4], []).positions(0))[0].splitlines()[-2]
    assert "[" in request and not re.search(r"\d", request) and war_agents.parse_bid(request, 13) is None


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("[3] or [4]", "no clear bid"),
        (None, "no clear bid"),
        ("Not [3], but [1]", "bid 1,"),
        ("I bid [5]", "no clear bid"),
    ],
)
def test_a_bad_answer_is_asked_for_once_more(answer, reason):
    positions = after([1, 2, 3, 4], [[1, 1]]).positions(0, history=True)[np.zeros(3, int)]
    batches, replies = [], iter([[answer, "[3]", answer], ["[4]", answer]])
    agent = from_text(lambda asked: batches.append(asked) or next(replies))
    assert (agent(positions).argmax(axis=1) + 1).tolist() == [4, 3, 2] and agent.invalid_replies == 1
    assert list(map(len, batches)) == [3, 2] and reason in batches[1][0] and legal_in(batches[1][0]) == [2, 3, 4]
    assert f'You answered:\n"""\n{answer or ""}\n"""' in batches[1][0]


def test_a_match_asks_in_batches_and_never_for_a_forced_move():
    sizes = []
    agent = from_text(lambda asked: sizes.append(len(asked)) or highest(asked))
    assert evaluate(agent, "stake", 20, cards=4)["results"] == evaluate("highest", "stake", 20, cards=4)["results"]
    assert sizes == [10] * 6
    assert war_agents.exploit(agent, cards=3, exact=True)["exploitability"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: from_text("gpt"), "takes a function"),
        (lambda: prompts([1]), "takes Positions"),
        (lambda: evaluate(from_text(lambda asked: "[1]"), "random", 6), "a list of 3 strings"),
        (lambda: evaluate(from_text(lambda asked: [1] * len(asked)), "random", 6), "a list of 3 strings"),
        (lambda: evaluate(from_text(lambda asked: asked[1:]), "random", 6), "a list of 3 strings"),
        (lambda: evaluate(from_text(lambda asked: 1 / 0), "random", 6), "failed with ZeroDivisionError"),
    ],
)
def test_mistakes_are_explained(call, message):
    with pytest.raises(WarError, match=message):
        call()


@pytest.mark.parametrize("rules", [{}, {"objective": "points", "ties": "discard"}, {"game": "blitz"}])
@pytest.mark.parametrize("agent", ["lowest", "random"])
def test_the_cost_is_minus_the_expected_return(agent, rules):
    exact = exactly(agent, "nash", cards=5, **rules)
    (match,) = evaluate(agent, "nash", 20_000, cards=5, **rules)["results"]
    widths = [np.ptp(match[key]) for key in ("cost_interval", "return_interval")]
    assert abs(match["cost"] + exact["mean_return"]) < widths[0] < widths[1]
    assert exact["cost_interval"] == pytest.approx([-exact["mean_return"]] * 2, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["stake", "random"])
def test_the_interval_of_the_cost_covers_it_in_few_games(agent):
    cost = -exactly(agent, "nash", cards=5)["mean_return"]
    intervals = [evaluate(agent, "nash", 20, seed, cards=5)["results"][0]["cost_interval"] for seed in range(600)]
    assert sum(low <= cost <= high for low, high in intervals) >= 570


def test_only_a_duel_with_nash_has_a_cost(cli):
    level, other = evaluate("nash", "nash,match", 50, series=2, cards=4)["results"]
    assert level["cost"] < 1e-4 and "cost" not in other
    assert "cost" not in evaluate("random", "nash", 6, cards=3, players=3)["results"][0]
    printed = cli("eval", "lowest", "--against", "nash", "--cards", 4, "--games", 50).stdout
    assert re.search(r"its bids cost 0\..*Invalid replies.*: 0", printed, re.DOTALL)
