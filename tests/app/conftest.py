import http.client
import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

import war_agents
from war_agents.networks.expert import WEIGHTS
from war_app.play.database import database_path
from war_app.play.saves import Saves
from war_app.play.setup import Setup
from war_app.web.server import create_app
from war_env.bidding.spec import Spec

LOWEST_CARD = """
import numpy as np

def bid(positions):
    return np.eye(positions.spec.cards)[positions.legal.argmax(axis=1)]
"""


@pytest.fixture
def notices():
    """What `saves` has told the player."""
    return []


@pytest.fixture
def saves(notices):
    return Saves(notices.append)


@pytest.fixture
def sql():
    """Runs a statement on the database, behind the product's back."""

    def run(statement, *values):
        with closing(sqlite3.connect(database_path())) as db, db:
            return db.execute(statement, values).fetchall()

    return run


@pytest.fixture
def saved_game(saves):
    """Saves a seeded game, Blitz unless told otherwise, with the human's `bids` played. Returns its id."""

    def deal(*bids, against=("lowest",), seed=1, game="blitz", **rules):
        game_id = saves.deal(Setup(Spec.of(game, players=len(against) + 1, **rules), against, seed=seed))
        if bids:
            saves.play(game_id, 0, bids, [war_agents.load(name) for name in against])
        return game_id

    return deal


@pytest.fixture
def agent_script(tmp_path):
    """A user's file, whose agent `bid` always bids its lowest card."""
    path = tmp_path / "mine.py"
    path.write_text(LOWEST_CARD)
    return path


@pytest.fixture
def run_folder(tmp_path):
    """`runs/first`, whose trained agent plays two-player Blitz."""
    folder = tmp_path / "runs" / "first"
    folder.mkdir(parents=True)
    shutil.copyfile(WEIGHTS / "blitz-2p-6-carry.safetensors", folder / "agent.safetensors")
    return folder


@pytest.fixture
def connect():
    """Starts the application in this process, with these agents, and returns a client of it."""

    def start(*against, host="127.0.0.1"):
        return TestClient(create_app(against, host), base_url="http://127.0.0.1:8052")

    return start


@pytest.fixture
def client(connect):
    return connect()


class Server:
    """The real `war serve`, in a process of its own. It comes back on the same port after a kill."""

    def __init__(self, folder):
        self.folder, self.port, self.process = folder, 0, None

    def start(self, *flags):
        command = [sys.executable, "-m", "war_app", "serve", "--no-open", "--port", str(self.port), *flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=self.folder)
        self.url = re.search(r"http://\S+", self.process.stdout.readline())[0]
        self.port = int(self.url.strip("/").rpartition(":")[2])
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process.stdout.close()

    def call(self, method, path, body=None):
        """The status and the JSON of one request under /api."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)) as connection:
            sent = None if body is None else json.dumps(body)
            connection.request(method, f"/api/{path}", sent, {"Content-Type": "application/json"})
            response = connection.getresponse()
            return response.status, json.loads(response.read())


@pytest.fixture
def server(tmp_path):
    """A server that has not been started yet, and that is killed after the test."""
    server = Server(tmp_path)
    yield server
    server.kill()
