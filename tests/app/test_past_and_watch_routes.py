"""The routes for past games, replays, watching, the house rules and the Daily."""

import pytest

from calls import SHORT, answer, deal, once_solved, play, records, send

WATCHED = SHORT | {"watch": True, "opponents": ["lowest", "random"]}
LEARNER = """
import numpy as np
import war_agents

class Learner:
    def initial_memory(self, spec):
        return np.zeros(1)

    def remember(self, games):
        return games.memory + 1

    def __call__(self, positions):
        return war_agents.load("highest" if positions.memory[0, 0] else "lowest")(positions)

agent = Learner()
"""


def test_a_past_game_outlives_its_save_and_is_listed_page_by_page(client, monkeypatch):
    monkeypatch.setattr("war_app.web.routes.records._GAMES_ON_A_PAGE", 2)
    games = [play(client, deal(client, **SHORT), *bids) for bids in ([2, 3, 1], [1, 2, 3], [3, 1, 2])]
    first = answer(client.get("/api/past-games"))
    second = answer(client.get("/api/past-games", params={"offset": first["next"]}))
    assert [each["outcome"] for each in first["games"] + second["games"]] == ["lose", "draw", "win"]
    assert second["next"] is None and answer(client.get(f"/api/games/{second['games'][0]['id']}")) == games[0]
    rounds = once_solved(client, f"/api/games/{games[2]['id']}/rounds")
    assert [each["hands"] for each in rounds["positions"]] == [[[1, 2, 3]] * 2, [[1, 2], [2, 3]], [[2], [3]]]
    review = once_solved(client, f"/api/games/{games[2]['id']}/review")["rounds"]
    assert [own["options"] for own, _ in rounds["advice"]] == [each["options"] for each in review]
    client.delete("/api/statistics")
    assert answer(client.get("/api/past-games"))["games"] == []


def test_a_replay_keeps_the_prizes_erases_nothing_and_does_not_count(client):
    request = {"game": "tactic", "cards": 5, "opponents": ["lowest"]}
    past = play(client, deal(client, **request), 1, 2, 3, 4, 5)
    under_way = play(client, deal(client, **request), 3)
    client.post(f"/api/games/{past['id']}/replays", json={"turn": 1})  # Left untouched, this one makes way.
    replay = answer(client.post(f"/api/games/{past['id']}/replays", json={"turn": 2}))
    assert (replay["rounds"], replay["counts"]) == (past["rounds"][:2], False)
    assert [save["begun"] for save in answer(client.get("/api/menu"))["saves"]] == [False, True]
    ended = play(client, replay, 4, 5, 3)
    assert [each["prize"] for each in ended["rounds"]] == [each["prize"] for each in past["rounds"]]
    assert [each["games"] for each in records(client)] == [1]
    assert [each["replay"] for each in answer(client.get("/api/past-games"))["games"]] == [True, False]
    for game, turn, reason in (
        (under_way, 0, "Only a finished game"),
        (past, 5, "from 0 to 4"),
        (past, -1, "from 0 to 4"),
    ):
        assert reason in client.post(f"/api/games/{game['id']}/replays", json={"turn": turn}).json()["error"]
    assert "after the game" in client.get(f"/api/games/{under_way['id']}/rounds").json()["error"]


@pytest.mark.parametrize(("table", "move"), [(SHORT, {"bid": 2}), (WATCHED, {})], ids=["played", "watched"])
def test_a_deal_that_may_not_replace_a_game_returns_it(client, table, move):
    game = answer(send(client, deal(client, **table), **move))
    refused = client.post("/api/games", json=table | {"replace": False})
    assert (refused.status_code, refused.json()["game"]) == (409, game)
    assert deal(client, **table)["turn"] == 0


def test_the_daily_goes_on_and_counts_once(client):
    game = answer(send(client, deal(client, game="classic", mode="daily"), guess="you"))
    assert deal(client, game="classic", mode="daily") == game
    ended = answer(send(client, game, to_the_end=True))
    assert ended["summary"]["piles"][:: ended["turn"]] == [26, ended["standing"][0]]
    again = answer(send(client, deal(client, game="classic", mode="daily"), to_the_end=True))
    assert (ended["counts"], again["counts"], again["daily"]["streak"]) == (True, False, 1)
    assert [each["games"] for each in records(client)] == [1]


@pytest.mark.parametrize("by_discarding", [True, False])
def test_the_first_guesses_at_a_daily_stand(client, by_discarding):
    game = deal(client, game="classic", mode="daily")
    for _ in range(2):
        game = answer(send(client, game, guess="you"))
    if by_discarding:
        answer(client.delete(f"/api/games/{game['id']}"))
    again = deal(client, game="classic", mode="daily", replace=not by_discarding)
    assert (again["turn"], again["counts"]) == (0, False)
    assert [each["id"] for each in answer(client.get("/api/past-games"))["games"]] == [game["id"]]
    assert answer(client.get(f"/api/games/{game['id']}"))["outcome"]
    answer(send(client, answer(send(client, again, guess="rival")), to_the_end=True))
    [record] = records(client)
    assert (record["games"], record["guesses"], record["right_guesses"]) == (1, 2, game["guesses"]["right"])


def test_discarding_an_untouched_daily_costs_nothing(client):
    answer(client.delete(f"/api/games/{deal(client, game='classic', mode='daily')['id']}"))
    assert deal(client, game="classic", mode="daily")["counts"] and records(client) == []


def test_a_second_go_at_a_daily_is_discarded_without_being_played_out(client):
    first = answer(send(client, deal(client, game="classic", mode="daily"), to_the_end=True))
    second = answer(send(client, deal(client, game="classic", mode="daily"), guess="you"))
    answer(client.delete(f"/api/games/{second['id']}"))
    assert [each["id"] for each in answer(client.get("/api/past-games"))["games"]] == [first["id"]]


def test_a_repeated_move_is_told_from_another_for_the_same_turn(client):
    game = deal(client, **SHORT)
    answer(send(client, game, bid=2))
    assert "played already" in send(client, game, bid=2).json()["error"]
    assert "played otherwise" in send(client, game, bid=3).json()["error"]


def test_a_watched_game_shows_each_mix_and_is_nobodys_save(client):
    game = deal(client, game="blitz", cards=3, watch=True, hidden_bids=True, opponents=["lowest", "random", "highest"])
    assert game["names"] == ["Lowest", "Easy", "Highest"] and game["hands"] == [[1, 2, 3]] * 3
    assert game["mixes"] == [[1, 0, 0], pytest.approx([1 / 3] * 3), [0, 0, 1]]
    assert "no bid" in send(client, game, bid=1).json()["error"]
    game = answer(send(client, game))
    assert game["mixes"][0] == [0, 1, 0] and answer(client.get("/api/menu"))["saves"] == []
    assert [each["id"] for each in answer(client.get("/api/menu"))["watched"]] == [game["id"]]
    assert answer(send(client, game, to_the_end=True))["outcome"] and records(client) == []


def test_a_watched_game_keeps_the_mixes_of_an_agent_that_has_learned_and_is_gone(connect, agent_script, sql):
    agent_script.write_text(LEARNER)
    client = connect(f"{agent_script}:agent")
    game, shown = deal(client, **WATCHED | {"opponents": ["own-1", "random"]}), []
    while not game["outcome"]:
        shown.append(game["mixes"])
        game = answer(send(client, game))
    assert shown[0][0] == [1, 0, 0]
    assert deal(client, **WATCHED | {"opponents": ["own-1", "random"]})["mixes"][0] == [0, 0, 1]

    def kept():
        return [each["mixes"] for each in once_solved(connect(), f"/api/games/{game['id']}/rounds")["positions"]]

    assert kept() == shown
    sql("UPDATE mixes SET mixes = '[[1], 2]' WHERE turn = 1")
    assert kept() == [shown[0], None, shown[2]]


def test_games_that_differ_only_in_hidden_bids_are_told_alike(client, saves, saved_game):
    def all_that_is_told(rivals_bids):
        game_id = saved_game(game="tactic", cards=5, against=("random", "random"), hidden_bids=True)
        for turn, (own, bids) in enumerate(zip((5, 1), rivals_bids, strict=True)):
            saves.play(
                game_id, turn, [own], [lambda _, bid=bid: [[card == bid for card in range(1, 6)]] for bid in bids]
            )
        told = [client.get(f"/api/games/{game_id}{part}").text for part in ("", "/advice", "/review", "/rounds")]
        told += [client.get("/api/menu").text, send(client, {"id": game_id, "turn": 0}, bid=2).text]
        told.append(send(client, {"id": game_id, "turn": 2}, bid=5).text)
        return repr(told).replace(game_id, "")

    assert all_that_is_told([(1, 1), (5, 2)]) == all_that_is_told([(2, 4), (4, 3)])


def test_a_failing_agent_does_not_give_its_hidden_hand_away(connect, agent_script):
    agent_script.write_text("def bid(positions):\n    return positions.legal * 0.9\n")
    client = connect(f"{agent_script}:bid")
    error = send(client, deal(client, game="blitz", hidden_bids=True), bid=1).json()["error"]
    assert error == "An opponent failed to bid. The server's terminal says why."


def test_the_offer_says_who_cannot_play_and_seats_others(client):
    query = {"game": "blitz", "players": 3, "hidden_bids": True, "seated": "adaptive,lowest"}
    offer = answer(client.get("/api/opponents", params=query))
    assert {each["id"] for each in offer["opponents"] if each["refusal"]} == {"expert", "nash", "adaptive"}
    assert offer["seated"] == ["stake", "lowest"] and offer["rules"]["hidden_bids"]


def test_adaptive_waits_for_its_solve_remembers_and_forgets(client):
    game = once_solved(client, f"/api/games/{deal(client, **SHORT | {'opponents': ['adaptive']})['id']}")
    [note] = play(client, game, 3, 2, 1)["notes"]
    assert [each["story"] for each in answer(client.get("/api/memories"))["memories"]] == [note]
    assert answer(client.delete("/api/memories")) == {"memories": []}
