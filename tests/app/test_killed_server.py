"""Killing the real server loses at most the move in flight."""

import http.client
import random
import threading

import pytest

from war_app.play.database import database_path

pytestmark = pytest.mark.slow
SHORT = {"game": "blitz", "cards": 3, "opponents": ["lowest"]}
WINNING_BIDS = [2, 3, 1]


class Player:
    """Wins short games as fast as it can, and remembers how many moves the server confirmed."""

    def __init__(self, server):
        self.server, self.moves = server, 0

    def move(self):
        _, menu = self.server.call("GET", "menu")
        assert menu["notices"] == []
        [game] = menu["saves"] or [self.server.call("POST", "games", SHORT)[1]]
        move = {"turn": game["turn"], "bid": WINNING_BIDS[game["turn"]]}
        assert self.server.call("POST", f"games/{game['id']}/moves", move)[0] == 200
        self.moves += 1

    def moves_saved(self):
        records = self.server.call("GET", "statistics")[1]["records"]
        saves = self.server.call("GET", "menu")[1]["saves"]
        return len(WINNING_BIDS) * sum(each["wins"] for each in records) + sum(each["turn"] for each in saves)


def test_a_kill_at_any_moment_loses_at_most_the_move_in_flight(server, sql):
    player, delays = Player(server.start()), random.Random(0)
    for _ in range(5):
        player.move()
        killer = threading.Timer(delays.uniform(0, 0.3), server.kill)
        killer.start()
        with pytest.raises((OSError, http.client.HTTPException)):
            while True:
                player.move()
        killer.join()
        server.start()
        saved = player.moves_saved()
        assert saved - player.moves in (0, 1)
        player.moves = saved
    assert sql("SELECT * FROM set_aside") == []
    assert list(database_path().parent.glob("*damaged*")) == []


def test_a_kill_in_the_middle_of_a_move_leaves_it_to_be_played_again(server, agent_script):
    fuse = agent_script.with_name("fuse")
    with agent_script.open("a") as script:
        script.write(
            "import os\n"
            "def fatal(positions):\n"
            f"    return os._exit(9) if os.path.exists({str(fuse)!r}) else bid(positions)\n"
        )
    server.start("--against", "mine.py:fatal")
    path = "games/" + server.call("POST", "games", {"game": "blitz"})[1]["id"]
    _, before = server.call("POST", f"{path}/moves", {"turn": 0, "bid": 2})
    fuse.touch()
    with pytest.raises((OSError, http.client.HTTPException)):
        server.call("POST", f"{path}/moves", {"turn": 1, "bid": 3})
    server.kill()
    fuse.unlink()
    server.start("--against", "mine.py:fatal")
    assert server.call("GET", path) == (200, before)
    assert server.call("POST", f"{path}/moves", {"turn": 1, "bid": 3})[1]["standing"] == [2, 0]
