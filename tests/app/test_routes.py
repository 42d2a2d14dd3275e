"""The routes that the page calls: whole games, the coach, repeats, restarts, and what is kept from the page."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

import war_agents
from calls import SHORT, answer, deal, once_solved, play, records, send
from war_agents.networks.expert import has_expert
from war_app.play import solver
from war_app.play.database import database_path
from war_app.play.games import Game
from war_app.play.setup import Setup
from war_env.bidding.spec import Spec


@pytest.fixture
def held_solve(monkeypatch, tmp_path):
    """Makes every solve a first one, which stays at 40% until the event is set."""
    monkeypatch.setenv("WAR_CACHE_DIR", str(tmp_path / "cache"))
    release = threading.Event()

    def hold(spec, listener):
        listener(0.4)
        release.wait()

    monkeypatch.setattr(solver, "_in_another_process", hold)
    return release


@pytest.mark.parametrize("players", [2, 3, 4, 5, 8])
@pytest.mark.parametrize("name", ["tactic", "blitz"])
def test_a_whole_game_against_the_suggested_opponents(client, name, players):
    spec = Spec.of(name, players=players)
    suggested = answer(client.get("/api/opponents", params={"game": name, "players": players}))["defaults"]
    assert ("expert" in suggested) == has_expert(spec)
    game = play(client, deal(client, game=name, opponents=suggested), *range(1, spec.cards + 1))
    assert game["hands"] == [[]] * players
    assert sorted(each["prize"] for each in game["rounds"]) == list(spec.prizes)
    assert game["standing"] == [
        sum(each["stake"] for each in game["rounds"] if each["taker"] == seat) for seat in range(players)
    ]
    assert game["outcome"] in ("win", "draw", "lose")
    assert [each["games"] for each in records(client)] == [1]


def test_a_trained_agent_is_suggested_for_its_own_rules_and_refused_for_others(connect, run_folder):
    client = connect(str(run_folder))
    assert answer(client.get("/api/menu"))["rules"] == Spec.of("blitz").options
    assert play(client, deal(client, game="blitz"), 1)["names"] == ["You", "first"]
    refused = client.post("/api/games", json={"game": "tactic", "opponents": ["own-1"]})
    assert refused.status_code == 400 and "first plays only Blitz War" in refused.json()["error"]


def test_a_round_shows_its_cancelled_ties_and_its_carry(client):
    game = play(client, deal(client, game="blitz", opponents=["lowest", "lowest"]), 1)
    assert (game["names"], game["carry"]) == (["You", "Lowest 1", "Lowest 2"], 1)
    assert game["rounds"][0]["cancelled"] == [0, 1, 2]
    assert game["rounds"][0]["story"] == "The 1s cancelled, so the stake of 1 carries over."


def test_classic_war_counts_guesses_and_says_why_it_ended(client, saves):
    game_id = saves.deal(Setup.classic("quick", 1))
    saves.play(game_id, 0, [None] * 97, [])
    game = answer(client.get(f"/api/games/{game_id}"))
    for guess in ("you", None, "rival"):
        game = answer(send(client, game, guess=guess))
    first, second, third = game["battles"][-3:]
    verdicts = [first["taker"] == 0, None, third["taker"] == 1]
    assert [first["right"], second["right"], third["right"]] == verdicts
    assert game["guesses"] == {"right": verdicts.count(True), "made": 2}
    assert game["ending"] == "After 100 battles, the larger pile wins."


@pytest.mark.parametrize(("mode", "limit"), [("classic", None), ("quick", 100), ("daily", 1000)])
def test_each_classic_mode_deals(client, mode, limit):
    game = deal(client, game="classic", mode=mode)
    assert (game["standing"], game["limit"], bool(game["date"])) == ([26, 26], limit, mode == "daily")


def test_deals_that_differ_only_in_what_is_hidden_look_the_same(client, saves):
    def prizes(seed):
        table = Game.of(Setup(Spec.of(cards=5), ("match",)), seed, [[card, card] for card in range(1, 6)])
        return [each.prize for each in table.view.rounds]

    def all_that_is_told(seed):
        game_id = saves.deal(Setup(Spec.of(cards=5), ("match",), seed=seed))
        told = [answer(client.get(f"/api/games/{game_id}"))]
        told.append(play(client, told[0], 4))
        told.append(once_solved(client, f"/api/games/{game_id}/advice"))
        told += [client.get(path).text for path in ("/api/menu", f"/api/games/{game_id}/review")]
        told += [send(client, told[1], bid=4).text, send(client, told[0], bid=1).text]
        client.delete(f"/api/games/{game_id}")
        return repr(told).replace(game_id, "")

    order = prizes(0)
    twin = next(seed for seed in count(1) if prizes(seed)[:2] == order[:2] and prizes(seed) != order)
    assert all_that_is_told(0) == all_that_is_told(twin)


@pytest.mark.parametrize("request_", [{"game": "tactic", "opponents": ["random"]}, {"game": "classic"}])
def test_fresh_deals_tell_nothing_but_the_first_prize(client, sql, request_):
    looks, seeds = set(), set()
    for _ in range(4):
        game = deal(client, **request_)
        seeds |= set(sql("SELECT seed FROM saves"))
        client.delete(f"/api/games/{game['id']}")
        prizes = sorted([game.pop("prize", 0), *game.pop("to_come", [])])
        looks.add(repr([game | {"id": None}, prizes]))
    assert (len(looks), len(seeds)) == (1, 4)


def test_no_opponent_is_asked_before_a_legal_bid_is_in(connect, agent_script):
    asked = agent_script.with_name("asked")
    with agent_script.open("a") as script:
        script.write(f"def spy(positions):\n    open({str(asked)!r}, 'w').close()\n    return bid(positions)\n")
    client = connect(f"{agent_script}:spy")
    game = deal(client, game="blitz")
    assert send(client, game, bid=7).status_code == 400
    assert not asked.exists()
    play(client, game, 1)
    assert asked.exists()


def test_a_repeated_request_plays_nothing_and_gets_the_game_as_it_stands(client):
    game = deal(client, **SHORT)
    played = play(client, game, 2)
    for bid in (2, 3):
        repeat = send(client, game, bid=bid)
        assert (repeat.status_code, repeat.json()["game"]) == (409, played)


def test_racing_tabs_and_servers_finish_a_game_once(connect):
    clients = [connect(), connect()] * 3
    game = play(clients[0], deal(clients[0], **SHORT), 2, 3)
    with ThreadPoolExecutor(6) as pool:
        statuses = pool.map(lambda client: send(client, game, bid=1).status_code, clients)
    assert sorted(statuses) == [200] + [409] * 5
    assert [(each["games"], each["wins"]) for each in records(clients[1])] == [(1, 1)]


def test_a_double_click_on_deal_deals_once(client):
    assert deal(client, game="tactic", opponents=["match"]) == deal(client, game="tactic", opponents=["match"])


def test_a_new_server_lists_and_continues_the_game(connect):
    first, second = connect(), connect()
    game = play(first, deal(first, **SHORT), 2)
    [listed] = answer(second.get("/api/menu"))["saves"]
    assert answer(second.get(f"/api/games/{listed['id']}")) == game
    assert play(second, game, 3, 1)["outcome"] == "win"
    assert answer(second.get("/api/menu"))["saves"] == []


def test_statistics_can_be_seen_and_reset(client):
    play(client, deal(client, **SHORT), 3, 1, 2)
    [record] = records(client)
    assert (record["game"], record["opponents"], record["losses"]) == ("blitz", ["Lowest"], 1)
    assert answer(client.delete("/api/statistics")) == {"records": []}
    assert records(client) == []


@pytest.mark.parametrize("whole_file", [False, True])
def test_damage_is_told_once_and_the_player_starts_afresh(client, sql, whole_file):
    game = play(client, deal(client, **SHORT), 2)
    if whole_file:
        database_path().write_bytes(b"scribble" * 1000)
    else:
        sql("UPDATE saves SET moves = '[[2,1],[2,2]]'")
    assert send(client, game, bid=1).status_code == 404
    menu = answer(client.get("/api/menu"))
    assert menu["saves"] == [] and ["set aside" in notice for notice in menu["notices"]] == [True]
    assert answer(client.get("/api/menu"))["notices"] == []
    assert play(client, deal(client, **SHORT), 1)["turn"] == 1


def test_a_save_waits_for_its_agent_and_says_when_the_file_has_gone(connect, agent_script):
    client = connect(f"{agent_script}:bid")
    game = play(client, deal(client, game="blitz"), 2)
    assert game["names"] == ["You", "mine.py:bid"]
    without = connect()
    assert "war serve --against" in send(without, game, bid=1).json()["error"]
    moved = agent_script.rename(agent_script.with_name("moved.py"))
    [listed] = answer(without.get("/api/menu"))["saves"]
    assert f"{agent_script}, has gone" in listed["obstacle"]
    assert "has gone" in send(without, game, bid=1).json()["error"]
    moved.rename(agent_script)
    assert play(connect(f"{agent_script}:bid"), game, 1)["turn"] == 2


def test_a_failing_agent_is_named_and_the_game_stays(connect, agent_script):
    agent_script.write_text("def bid(positions):\n    raise KeyError('oops')\n")
    client = connect(f"{agent_script}:bid")
    game = deal(client, game="blitz")
    assert "bid failed with KeyError" in send(client, game, bid=1).json()["error"]
    assert answer(client.get(f"/api/games/{game['id']}")) == game


def test_the_coach_advises_during_a_game_and_reviews_after_it(client):
    war_agents.solve("blitz", cards=3)
    game = deal(client, **SHORT)
    path = f"/api/games/{game['id']}"
    advice = once_solved(client, f"{path}/advice")
    assert advice["chance"] == pytest.approx(0.5)
    assert sum(option["share"] for option in advice["options"]) == pytest.approx(1, abs=1e-4)
    assert "after the game" in client.get(f"{path}/review").json()["error"]
    play(client, game, 2, 3, 1)
    rounds = once_solved(client, f"{path}/review")["rounds"]
    assert sum(each["gift"] - each["cost"] + each["luck"] for each in rounds) == pytest.approx(0.5, abs=1e-4)
    assert "game is over" in client.get(f"{path}/advice").json()["error"]


@pytest.mark.parametrize(
    ("request_", "reason"),
    [({"game": "classic"}, "no coach"), ({"game": "tactic", "opponents": ["match"] * 4}, "too large to solve")],
)
def test_other_games_have_no_coach(client, request_, reason):
    response = client.get(f"/api/games/{deal(client, **request_)['id']}/advice")
    assert response.status_code == 400 and reason in response.json()["error"]


def test_with_hidden_bids_the_coach_grades_each_bid_from_what_its_seat_has_seen(client):
    game = deal(client, game="tactic", cards=4, hidden_bids=True, prize_order="descending", opponents=["match"])
    path = f"/api/games/{game['id']}"
    first = once_solved(client, f"{path}/advice")
    assert first["chance"] == pytest.approx(0.5, abs=1e-3)
    play(client, game, 4, 1, 3, 2)
    rounds = once_solved(client, f"{path}/rounds")["advice"]
    assert rounds[0][0]["options"] == rounds[0][1]["options"] == first["options"]
    assert [[option["card"] for option in advice["options"]] for advice in rounds[2]] == [[2, 3], [1, 2]]
    assert max(option["cost"] for option in rounds[1][0]["options"]) > 0.1
    assert rounds[3][0]["source"] == "forced" and "open bids" in client.get(f"{path}/review").json()["error"]


def test_play_goes_on_during_the_first_solve_and_the_coach_shows_its_progress(client, held_solve):
    game = deal(client, **SHORT)
    path = f"/api/games/{game['id']}/advice"
    while (advice := answer(client.get(path)))["solving"] == 0:
        pass
    assert advice == {"turn": 0, "solving": 0.4}
    play(client, game, 2)
    held_solve.set()
    assert [option["card"] for option in once_solved(client, path)["options"]] == [1, 3]


@pytest.mark.parametrize("hidden_bids", [False, True])
def test_the_perfect_opponent_bids_once_its_solve_is_done(hidden_bids, client, held_solve):
    game = deal(client, **SHORT | {"opponents": ["nash"], "hidden_bids": hidden_bids})
    early = send(client, game, bid=1)
    assert early.status_code == 409 and "still solving" in early.json()["error"]
    held_solve.set()
    assert play(client, once_solved(client, f"/api/games/{game['id']}"), 1, 2, 3)["outcome"]
