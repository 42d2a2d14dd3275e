"""The coach's advice and review, checked against the solver, and its solve in the background."""

import threading
from itertools import pairwise

import numpy as np
import pytest
from scipy.optimize import linprog

import war_agents
import war_env
from highs import highs_value
from war_agents.solvers.hidden_bids.solution import hidden_solution
from war_agents.solvers.nash import equilibrium, is_solved
from war_agents.solvers.one_round.payoffs import payoffs
from war_agents.solvers.one_round.ranks import mixes_by_rank
from war_app.play import coach, solver
from war_app.play.games import Game
from war_app.play.review import lesson, review
from war_app.play.setup import Setup
from war_env import WarError
from war_env.bidding.positions import from_seat
from war_env.bidding.spec import Spec

GAMES = [Spec.of("blitz"), Spec.of(cards=5), Spec.of(cards=4, ties="discard")]
CLOSE = 1e-4


def random_game(spec, seed, opponent="random"):
    """Yields the table before each bid of a human who bids at random, and at the end."""
    table, generator = Game.of(Setup(spec, (opponent,)), seed), np.random.default_rng(seed)
    while not table.view.over:
        yield table
        table.play(int(generator.choice(table.view.hands[0])), [war_agents.load(opponent)])
    yield table


def solved_position(view):
    return war_agents.solve(
        **view.spec.options | {"objective": "win"},
        hand=view.hands[0],
        opponent_hand=view.hands[1],
        prize=view.prize,
        deck=view.deck,
        carry=view.carry,
        lead=view.scores[0] - view.scores[1],
    )


@pytest.mark.parametrize("spec", [*GAMES, Spec.of(cards=5, objective="points")], ids=str)
def test_advice_is_the_solvers_answer(spec):
    values = equilibrium(coach.coached_rules(spec))
    for table in (table for seed in range(3) for table in random_game(spec, seed) if not table.view.over):
        advice, exact = coach.advise(table.positions[-1], values), solved_position(table.view)
        assert advice.chance == pytest.approx((1 + exact["value"]) / 2, abs=CLOSE)
        assert [option.card for option in advice.options] == table.view.hands[0]
        for option in advice.options:
            assert option.probability == pytest.approx(exact["mix"][option.card - 1], abs=CLOSE)
            cost = (exact["value"] - exact["bid_values"][option.card - 1]) / 2
            assert option.cost == pytest.approx(cost, abs=CLOSE)
            assert option.probability * option.cost < 1e-3, "Perfect play bids only cards that cost nothing."


def test_advice_on_a_position_worked_by_hand():
    """With two cards and the prize 2 showing, the 2 draws against the other 2, and the 1 loses to it."""
    spec = Spec.of(cards=2)
    tables = (Game.of(Setup(spec, ("nash",)), seed) for seed in range(20))
    advice = coach.advise(next(table for table in tables if table.view.prize == 2).positions[0], equilibrium(spec))
    assert advice == coach.Advice(0.5, [coach.Option(1, 0.0, 0.5, True), coach.Option(2, 1.0, 0.0, False)])


@pytest.mark.parametrize(("bid", "is_marked"), [(2, True), (3, False), (4, False)])
def test_of_two_bids_that_force_a_win_neither_is_marked(bid, is_marked):
    """The 3 and the 4 both win, and the coach always bids the 3."""
    spec = Spec.of(cards=4)
    rounds = review(Game.of(Setup(spec, ("nash",)), 50, [[1, 4], [bid, 1]]), equilibrium(spec))
    assert [option.probability for option in rounds[1].options] == [0, 1, 0]
    assert rounds[1].is_never_bid == is_marked
    assert any("never bids" in line for line in lesson(rounds[1:])) == is_marked


def test_a_won_game_is_not_decided_while_a_bid_that_costs_nothing_can_lose_it():
    """Only the 3 wins against every reply, though the 1 and the 2 win against the one that `nash` makes."""
    spec = Spec.of(cards=5)
    advice = coach.advise(Game.of(Setup(spec, ("nash",)), 69, [[4, 3], [5, 4]]).positions[-1], equilibrium(spec))
    assert advice.chance == 1 and [option.cost for option in advice.options] == [0, 0, 0]
    assert not advice.is_decided


def most_that_an_equilibrium_bids(matrix, row):
    size = len(matrix)
    least_payoffs = np.full(size, highs_value(matrix) - 1e-7)
    return -linprog(-np.eye(size)[row], -matrix.T, -least_payoffs, [[1] * size], [1]).fun


@pytest.mark.slow
@pytest.mark.parametrize("spec", GAMES[:2], ids=str)
def test_a_bid_is_ruled_out_just_if_no_equilibrium_makes_it(spec):
    values, only_in_other_equilibria = equilibrium(spec), 0
    for table in (table for seed in range(20) for table in random_game(spec, seed) if not table.view.over):
        advice, matrix = coach.advise(table.positions[-1], values), payoffs(table.positions[-1], values)[0]
        for row, option in enumerate(advice.options):
            assert option.is_ruled_out == (most_that_an_equilibrium_bids(matrix, row) < 1e-3)
            only_in_other_equilibria += not (option.probability or option.is_ruled_out or advice.is_decided)
    assert only_in_other_equilibria > 3


@pytest.mark.parametrize("rules", [{"hidden_bids": True, "prize_order": "descending"}, {"players": 3}], ids=str)
def test_with_hidden_bids_or_more_seats_the_solvers_error_is_no_cost(rules):
    spec = Spec.of(cards=4, **rules)
    solved, rivals, options = solver._equilibrium_of(spec), ("random",) * (spec.players - 1), []
    for seed in range(12):
        table = Game.of(Setup(spec, rivals), seed)
        for card in np.random.default_rng(seed).permutation([1, 2, 3, 4])[:3].tolist():
            options += coach.advise(table.positions[-1], solved).options
            table.play(card, [war_agents.load(name) for name in rivals])
    assert not any(option.cost for option in options if option.probability > 0.005)
    assert min(option.cost for option in options if option.cost) >= 5e-4
    assert not any(option.is_ruled_out for option in options)


@pytest.mark.parametrize("spec", GAMES, ids=str)
def test_costs_gifts_and_luck_lead_from_an_even_chance_to_the_result(spec):
    for seed in range(6):
        *_, table = random_game(spec, seed)
        rounds = review(table, equilibrium(spec))
        assert [each.bids for each in rounds] == table.moves
        assert rounds[0].before == pytest.approx(0.5, abs=CLOSE)
        assert all(one.after == pytest.approx(two.before, abs=CLOSE) for one, two in pairwise(rounds))
        assert all(each.cost >= 0 and each.gift >= 0 for each in rounds)
        result = {"win": 1, "draw": 0.5, "lose": 0}[table.outcome]
        assert 0.5 + sum(each.gift - each.cost + each.luck for each in rounds) == pytest.approx(result, abs=CLOSE)


def test_a_perfect_opponent_gives_nothing_away():
    spec = Spec.of(cards=5)
    for seed in range(6):
        *_, table = random_game(spec, seed, "nash")
        assert max(each.gift for each in review(table, equilibrium(spec))) < 1e-3


def test_luck_averages_nothing_and_a_bids_cost_ignores_the_card_it_met():
    spec = Spec.of(cards=5)
    setup, values = Setup(spec, ("nash",)), equilibrium(spec)
    seeds = {Game.of(setup, seed).view.prize: seed for seed in range(40)}
    assert len(seeds) == 5
    past = [[1, 2]]  # A lopsided position, where the next prize matters.
    after_one = [Game.of(setup, seed, past) for seed in range(200)]
    by_next_prize = {table.view.prize: table for table in after_one if table.view.rounds[0].prize == 3}
    prize_luck = [
        review(Game.of(setup, table.seed, [*past, [2, 1]]), values)[1].prize_luck for table in by_next_prize.values()
    ]
    assert len(prize_luck) == 4 and max(prize_luck) > 0.001
    assert sum(prize_luck) == pytest.approx(0, abs=CLOSE)
    for prize, seed in seeds.items():
        mix = war_agents.solve(cards=5)["opening"][str(prize)]
        for own in range(1, 6):
            meetings = [review(Game.of(setup, seed, [[own, bid]]), values)[0] for bid in range(1, 6)]
            assert len({each.cost for each in meetings}) == 1
            assert np.dot(mix, [each.bid_luck for each in meetings]) == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    ("spec", "reason"), [(Spec.of(players=3), "too large to solve"), (Spec.of(cards=11), "war solve")]
)
def test_a_game_out_of_reach_is_refused_with_the_reason(spec, reason):
    with pytest.raises(WarError, match=reason):
        solver.Solver().solve(spec)


def test_a_failed_solve_is_reported_once_and_then_tried_again(monkeypatch, tmp_path):
    monkeypatch.setenv("WAR_CACHE_DIR", str(tmp_path))
    spec, solves, go = Spec.of("blitz", cards=3), solver.Solver(), threading.Event()

    def fail(spec, solve):
        go.wait()
        raise WarError("No memory.")

    monkeypatch.setattr(solver, "_in_another_process", fail)
    first = solves.solve(spec)
    go.set()
    first.ended.wait()
    with pytest.raises(WarError, match=r"could not be solved\. No memory"):
        solves.solve(spec)
    monkeypatch.setattr(solver, "_in_another_process", lambda spec, solve: None)
    second = solves.solve(spec)
    second.ended.wait()
    assert second.values is not None


@pytest.mark.slow
def test_the_first_solve_runs_in_another_process_and_fills_the_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("WAR_CACHE_DIR", str(tmp_path))
    spec, shares = Spec.of(cards=4), []
    solver._in_another_process(spec, shares.append)
    assert is_solved(spec) and shares[-1] == 1


@pytest.mark.slow
def test_against_nash_no_blunder_passes_for_luck():
    """Over the mix that `nash` really plays, the meeting of the bids is worth nothing, in won positions too."""
    spec, nash, blunders = Spec.of(cards=5), war_agents.load("nash"), 0
    values = equilibrium(spec)
    for table in (table for seed in range(25) for table in random_game(spec, seed) if not table.view.over):
        (own, other), mix = table.view.hands, nash(table._batch.positions(1))[0]
        for card in own:
            games = (Game.of(table.setup, table.seed, [*table.moves, [card, bid]]) for bid in other)
            rounds = [review(game, values)[-1] for game in games]
            assert np.dot(mix[np.array(other) - 1], [each.bid_luck for each in rounds]) == pytest.approx(0, abs=1e-3)
            blunders += rounds[0].cost == 1
    assert blunders


@pytest.mark.slow
@pytest.mark.parametrize(("opponent", "games", "cards"), [("random", 500, 5), ("nash", 150, 5)])
def test_a_certain_win_is_lost_only_at_a_cost(opponent, games, cards):
    spec, nash, thrown_away = Spec.of(cards=cards), war_agents.load("nash"), 0
    values = equilibrium(spec)
    for seed in range(games):
        *_, table = random_game(spec, seed, opponent)
        for position, played in zip(table.positions, review(table, values), strict=True):
            if played.before + played.prize_luck > 1 - CLOSE:
                replies = mixes_by_rank(theirs := from_seat(position, 1), nash(theirs))[0, : len(played.options)]
                rank = [option.card for option in played.options].index(played.bids[0])
                loses_it = payoffs(position, values)[0, rank] @ replies < 1 - CLOSE
                thrown_away += loses_it
                assert loses_it == (played.cost > CLOSE / 2)
                assert opponent != "nash" or abs(played.bid_luck) < CLOSE
    assert thrown_away > games / 50


def test_with_three_seats_the_chances_add_up_and_the_mix_costs_nothing():
    spec = Spec.of(players=3, cards=4)
    solved, costs = solver._equilibrium_of(spec), []
    for moves in ([], [[1, 4, 2]], [[1, 4, 2], [3, 3, 1]], [[4, 1, 1], [3, 2, 2], [2, 3, 3]]):
        position = Game.of(Setup(spec, ("random",) * 2), len(moves), moves).positions[-1]
        advice = [coach.advise(from_seat(position, seat), solved) for seat in range(3)]
        assert sum(each.chance for each in advice) == pytest.approx(1, abs=CLOSE)
        assert max(option.probability * option.cost for each in advice for option in each.options) < 1e-3
        costs += [option.cost for each in advice for option in each.options]
    assert 0.05 < max(costs) <= 1


def test_without_a_solution_the_coach_gives_the_experts_mix_and_no_figures():
    spec = Spec.of(players=4)
    position = Game.of(Setup(spec, ("random",) * 3), 0, [[1, 2, 3, 4]]).positions[-1]
    advice = coach.advise(position, None)
    assert (coach.no_coach(spec), coach.rules_to_solve(spec), advice.source, advice.chance) == (
        "",
        None,
        "expert",
        None,
    )
    assert [each.probability for each in advice.options] == pytest.approx(
        war_agents.load("expert")(position)[0, 1:], abs=CLOSE
    )


@pytest.mark.parametrize(("bids", "is_decided"), [([[1, 2], [3, 3]], False), ([[4, 1], [3, 2]], True)])
def test_with_hidden_bids_only_the_scores_decide_a_game(bids, is_decided):
    """After the first bids, perfect play would have left the rival a losing hand. This rival holds the 4."""
    games = war_env.batch("tactic", 1, cards=4, prize_order="descending", hidden_bids=True)
    games.reset(options={"bids": bids})
    advice = coach.advise(games.positions(0), hidden_solution(games.spec))
    assert advice.chance == pytest.approx(1, abs=1e-4) and advice.is_decided == is_decided
