"""The table under the terminal and the browser: deals, moves, outcomes and default opponents."""

from datetime import date

import pytest

import war_agents
import war_env
from referee import EVERY_SEAT_COUNT
from war_agents.networks.expert import has_expert
from war_app.play.games import Game
from war_app.play.names import seat_names
from war_app.play.opponents import alike_note, default_opponents, stand_in_note
from war_app.play.setup import Setup
from war_env import WarError
from war_env.bidding.spec import Spec


def played(bids, against=("lowest",), seed=0, game="blitz", **rules):
    table = Game.of(Setup(Spec.of(game, players=len(against) + 1, **rules), against), seed)
    for bid in bids:
        table.play(bid, [war_agents.load(name) for name in against])
    return table


def fought(setup, seed, guess=None):
    table = Game.of(setup, seed)
    while not table.view.over:
        table.play(guess)
    return table


@pytest.mark.parametrize("ties", ["carry", "discard"])
@pytest.mark.parametrize("players", [2, 3, 8])
def test_a_table_scores_as_the_environment_does(players, ties):
    for seed in range(5):
        table = played([3, 1, 5, 2, 4], ("random",) * (players - 1), seed, "tactic", cards=5, ties=ties)
        env = war_env.parallel_env("tactic", players=players, cards=5, ties=ties, illegal="raise")
        env.reset(options={"prizes": [each.prize for each in table.view.rounds]})
        for bids in table.moves:
            *_, infos = env.step({f"player_{seat}": bid - 1 for seat, bid in enumerate(bids)})
        assert table.scores == [infos[f"player_{seat}"]["score"] for seat in range(players)]


@pytest.mark.parametrize(
    ("bids", "against", "standing", "outcome"),
    [
        ([2, 3, 1], ("lowest",), [2, 1], "win"),
        ([3, 1, 2], ("lowest",), [1, 2], "lose"),
        ([1, 2, 3], ("lowest",), [0, 0], "draw"),
        ([3, 2, 1], ("lowest", "highest"), [0, 3, 0], "lose"),
        ([1, 2, 3], ("lowest", "lowest"), [0, 0, 0], "draw"),
    ],
)
def test_the_outcome_is_the_humans(bids, against, standing, outcome):
    assert played(bids[:-1], against, cards=3).outcome is None
    table = played(bids, against, cards=3)
    assert (table.scores, table.outcome) == (standing, outcome)


def test_the_seed_decides_the_deal_and_the_opponents_draws():
    first, again, other = (played(range(1, 11), ("random",), seed, "tactic").view for seed in (1, 1, 2))
    assert first == again != other


def test_a_replay_needs_no_agent_and_goes_on_as_the_game_would_have():
    whole = played(range(1, 11), ("random",), 5, "tactic")
    table = Game.of(whole.setup, 5, whole.moves[:4])
    for bid in range(5, 11):
        table.play(bid, [war_agents.load("random")])
    assert table.view == whole.view


def test_opponents_bid_without_seeing_the_humans_card():
    for seed in range(5):
        assert len({played([bid], ("random",), seed).moves[0][1] for bid in range(1, 7)}) == 1


@pytest.mark.parametrize(
    ("bid", "reason"),
    [(2, "The 2 is spent. You hold 1 3 4 5 6"), (0, "no card 0"), (7, "no card 7"), (True, "no card True")],
)
def test_a_refused_bid_changes_nothing(bid, reason):
    table = played([2])
    with pytest.raises(WarError, match=reason):
        table.play(bid, [war_agents.load("lowest")])
    assert table.view == played([2]).view


def test_a_failing_agent_changes_nothing():
    table = played([2])
    with pytest.raises(WarError, match="ZeroDivisionError"):
        table.play(1, [lambda positions: 1 / 0])
    assert table.view == played([2]).view


def test_a_finished_game_takes_no_move():
    with pytest.raises(WarError, match="game is over"):
        played([1, 2, 1], cards=2)


def test_guesses_are_counted_and_never_touch_the_cards():
    unguessed, hopeful, gloomy = (fought(Setup.classic("quick"), 3, guess) for guess in (None, 0, 1))
    assert unguessed.view == hopeful.view == gloomy.view
    takers = [battle.view.last.taker for battle in unguessed.battles]
    assert unguessed.guesses == (0, 0)
    assert hopeful.guesses == (takers.count(0), len(takers))
    assert gloomy.guesses == (takers.count(1), len(takers))


def test_the_daily_deal_is_the_environments_whatever_the_seed():
    env = war_env.parallel_env("classic", mode="daily")
    env.reset(options={"date": "2026-12-25"})
    piles = [env.step({"player_0": 0, "player_1": 0})[-1]["player_0"]["cards"] for _ in range(20)]
    for seed in (1, 2):
        table = Game.of(Setup(mode="daily", day=date(2026, 12, 25)), seed, [None] * 20)
        assert [battle.view.cards[0] for battle in table.battles] == piles


@EVERY_SEAT_COUNT
@pytest.mark.parametrize("game", ["tactic", "blitz"])
def test_the_expert_is_the_default_wherever_one_fits(game, players):
    spec = Spec.of(game, players=players)
    seated = default_opponents(spec)
    if has_expert(spec):
        assert (seated, stand_in_note(spec)) == (("expert",) * (players - 1), "")
    else:
        assert len(seated) == players - 1 and not alike_note(spec, seated)
        assert all(name in stand_in_note(spec) for name in ("No expert", *seat_names(seated)))


def test_seats_are_named_by_as_little_as_tells_them_apart():
    sources = ["/runs/first/agent.safetensors", "/other/first", "counter:/runs/second", "match", "match"]
    assert seat_names(sources) == ["runs/first", "other/first", "counter:second", "Match 1", "Match 2"]
    files = ["/runs/a/best.safetensors", "/runs/b/best.safetensors", "/runs/run-2.safetensors"]
    assert seat_names(files) == ["a/best", "b/best", "run-2"]
