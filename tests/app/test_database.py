"""The SQLite file: where it lies, the stored sample of its format, and damage to the whole of it."""

import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from itertools import repeat
from pathlib import Path

import pytest
from platformdirs import user_data_path

import war_agents
from war_app.play import memories, statistics, watched_mixes
from war_app.play.database import StorageError, database_path
from war_app.play.saves import Saves
from war_app.play.schema import VERSION as SCHEMA_VERSION
from war_app.play.setup import Setup
from war_env import Spec

# Never write this file again: a new schema adds a sample of its own, and must still open this one.
SAMPLE = Path(__file__).parent / "samples" / "war-v1.sqlite3"


def set_aside_files():
    return list(database_path().parent.glob("war.damaged-*.sqlite3"))


def test_the_file_is_in_the_users_data_folder_unless_overridden(monkeypatch, tmp_path, sql):
    monkeypatch.delenv("WAR_DATA_DIR")
    assert database_path() == user_data_path("war-env", appauthor=False) / "war.sqlite3"
    monkeypatch.setenv("WAR_DATA_DIR", str(tmp_path / "new" / "folder"))
    Saves(pytest.fail)
    assert [path.name for path in (tmp_path / "new" / "folder").iterdir()] == ["war.sqlite3"]
    assert sql("PRAGMA user_version") == [(SCHEMA_VERSION,)]


def test_the_sample_of_version_1_opens_whole(sql):
    shutil.copyfile(SAMPLE, database_path())
    assert sql("PRAGMA user_version") == [(1,)]
    saves = Saves(pytest.fail)
    ids = [save.id for save in saves.newest_first()]
    games = [
        (table.setup.title, table.setup.variant, table.names[1:], table.turn, table.scores, table.outcome)
        for table in map(saves.open, ids)
    ]
    assert games == [
        ("Tactic War", "2 players", ["Expert"], 3, [4, 4], None),
        ("Tactic War", "3 players, 5 cards, ties discard, for points", ["first", "Easy"], 2, [1, 5, 0], None),
        ("Classic War", "classic", ["Rival"], 0, [26, 26], None),
        ("Daily War", "daily", ["Rival"], 5, [23, 29], None),
        ("Quick War", "quick", ["Rival"], 96, [52, 0], "win"),
        ("Blitz War", "2 players", ["Lowest"], 6, [5, 1], "win"),
    ]
    assert list(map(astuple, statistics.records(saves.database))) == [
        ("classic", "quick", [], 1, 1, 0, 0, 6, 10),
        ("blitz", "2 players", ["Lowest"], 1, 1, 0, 0, 0, 0),
    ]
    assert sql("SELECT moves, reason FROM set_aside") == [
        ("[[2,1],[2,2]]", "it breaks the rules: The 2 is spent. You hold 1 3 4 5 6")
    ]
    assert [game.id for game in statistics.past_games(saves.database, 0, 9)[0]] == ids[4:]
    assert sql("PRAGMA user_version") == [(SCHEMA_VERSION,)]
    assert saves.play(ids[0], 3, [1], [war_agents.load("lowest")]).turn == 4


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: b"not a database " * 500, id="text"),
        pytest.param(lambda data: data[: len(data) // 2], id="cut short"),
        pytest.param(lambda data: data[:4096] + b"\xff" * (len(data) - 4096), id="pages overwritten"),
        pytest.param(lambda data: data.replace(b"standing TEXT", b"standinG TEXT"), id="column renamed"),
    ],
)
def test_a_damaged_file_is_set_aside_unchanged(damage, notices):
    damaged = damage(SAMPLE.read_bytes())
    database_path().write_bytes(damaged)
    saves = Saves(notices.append)
    [kept], [notice] = set_aside_files(), notices
    assert kept.read_bytes() == damaged
    assert str(kept) in notice
    assert list(saves.newest_first()) == []
    assert saves.open(saves.deal(Setup.classic())).turn == 0


def test_damage_in_mid_session_is_set_aside_once_however_many_threads_meet_it(saves, notices):
    for times in (1, 2):
        database_path().write_bytes(b"scribble" * 1000)
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(statistics.records, [saves.database] * 8)) == [[]] * 8
        assert len(set_aside_files()) == len(notices) == times


def test_a_file_from_a_later_release_is_refused_and_left_alone(saved_game, sql):
    saved_game(1)
    sql(f"PRAGMA user_version = {SCHEMA_VERSION + 1}")
    before = database_path().read_bytes()
    with pytest.raises(StorageError, match=f"schema version {SCHEMA_VERSION + 1}.*Upgrade"):
        Saves(pytest.fail)
    assert database_path().read_bytes() == before


def test_a_folder_that_cannot_be_made_is_named(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("WAR_DATA_DIR", str(tmp_path / "file" / "data"))
    with pytest.raises(StorageError, match=r"file.data.*WAR_DATA_DIR"):
        Saves(pytest.fail)


@pytest.mark.parametrize(
    ("text", "bit"),
    [(b"CHECK", 0x80), (b"TABLE saves", 0x80), (b"'draw'", 0x01), (b"UNIQUE", 0x01), (b"\0\1\1\0@", 0x80)],
)
def test_a_flipped_bit_in_the_schema_or_header_is_damage(text, bit, notices):
    content = bytearray(SAMPLE.read_bytes())
    content[content.rindex(text) + 1] ^= bit
    database_path().write_bytes(content)
    assert list(Saves(notices.append).newest_first()) == []
    assert "is damaged" in notices[0] and [path.read_bytes() for path in set_aside_files()] == [content]


def test_the_database_is_opened_without_a_deprecated_argument(monkeypatch):
    """Python 3.13 warns of any but the path being given by position."""
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, **keywords: connect(path, **keywords))
    assert list(Saves(pytest.fail).newest_first()) == []


def test_the_upgrade_keeps_every_row_and_finds_the_dailies(sql):
    shutil.copyfile(SAMPLE, database_path())
    sql("UPDATE saves SET finished = 1 WHERE setup LIKE '%daily%'")
    [(saved, day)] = sql("SELECT id, json_extract(setup, '$.date') FROM saves WHERE setup LIKE '%daily%'")
    for game_id, ended in ((saved, "2030-01-01T00"), ("first", "2020-05-05T10"), ("again", "2020-05-05T11")):
        sql("INSERT INTO results VALUES (?, 'classic', 'daily', '', 'win', 0, 0, ?)", game_id, ended)
    before = [sql(f"SELECT * FROM {table}") for table in ("saves", "results", "set_aside")]
    Saves(pytest.fail)
    assert [sql(f"SELECT * FROM {table}") for table in ("saves", "results", "set_aside")] == before
    assert sql("SELECT * FROM dailies ORDER BY date") == [("2020-05-05", "first"), (day, saved)]


KILLED_UPGRADE = """
import os, sqlite3, sys
from itertools import count
from pathlib import Path
from war_app.play.database import Database

def connect(*arguments, real=sqlite3.connect, **keywords):
    db, steps = real(*arguments, **keywords), count()
    db.execute("PRAGMA cache_size = 0")  # What is half done then reaches the file.
    db.set_trace_callback(lambda _: next(steps) == fatal and os._exit(9))
    return db

sqlite3.connect = connect
for fatal, path in enumerate(sys.argv[1:]):
    if not os.fork():
        Database(Path(path), print)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_the_upgrade_survives_a_kill_before_any_statement(tmp_path, monkeypatch, sql):
    files = [tmp_path / str(step) / "war.sqlite3" for step in range(17)]
    for file in files:
        file.parent.mkdir()
        shutil.copyfile(SAMPLE, file)
    endings = subprocess.check_output([sys.executable, "-c", KILLED_UPGRADE, *files], text=True).split()
    assert endings[0] == "9" and endings[-1] == "0"
    assert any(file.with_name("war.sqlite3-journal").exists() for file in files)
    contents = set()
    for file in files:
        monkeypatch.setenv("WAR_DATA_DIR", str(file.parent))
        Saves(pytest.fail)
        contents.add(repr([sql(f"SELECT * FROM {table}") for table in ("saves", "results", "past_games")]))
    assert len(contents) == 1 and sql("SELECT COUNT(*) FROM past_games") == [(2,)]


def test_the_sample_of_version_2_opens_whole(sql):
    shutil.copyfile(SAMPLE.with_stem("war-v2"), database_path())
    saves = Saves(pytest.fail)
    tables = [saves.open(game_id) for (game_id,) in sql("SELECT id FROM saves ORDER BY played_at")]
    assert [(table.setup.variant, table.turn, table.setup.watch, bool(table.setup.replay)) for table in tables] == [
        ("2 players, 4 cards", 4, False, False),
        ("2 players, 4 cards", 1, False, True),
        ("3 players, descending prizes, hidden bids", 2, False, False),
        ("2 players", 1, True, False),
        ("daily", 124, False, False),
    ]
    assert [saves.open(game.id).outcome for game in statistics.past_games(saves.database, 0, 9)[0]] == ["lose"] * 4
    assert sql("SELECT date FROM dailies") == [("2026-12-25",)]
    assert [(note.games, note.noticed[:16]) for note in memories.notes(saves.database)] == [(3, "bids the highest")]
    assert saves.recalled(tables[0].setup, [war_agents.load("adaptive")])[1]["rivals"]["bids"] == 9


def test_finished_games_that_version_2_kept_only_as_saves_become_past_games(saves, sql):
    watched = saves.deal(Setup(Spec.of(cards=2), ("lowest", "highest"), watch=True))
    saves.play(watched, 0, repeat(None), [war_agents.load("lowest"), war_agents.load("highest")])
    for _ in range(2):
        saves.play(second_go := saves.deal(Setup.classic("daily")), 0, repeat(None), [])
    saves.play(reset_since := saves.deal(Setup.classic("quick")), 0, repeat(None), [])
    sql("DELETE FROM past_games WHERE id IN (?, ?, ?)", watched, second_go, reset_since)
    sql("DROP TABLE mixes")
    sql("PRAGMA user_version = 2")

    games, total = statistics.past_games(Saves(pytest.fail).database, 0, 9)
    assert total == 3 and (games[0].id, games[2].id) == (second_go, watched)
    assert watched_mixes.by_round(saves.database, watched, saves.open(watched)) == [None, None]


def test_the_sample_of_version_3_opens_whole(sql):
    shutil.copyfile(SAMPLE.with_stem("war-v3"), database_path())
    saves = Saves(pytest.fail)
    games, _ = statistics.past_games(saves.database, 0, 9)
    assert [(game.setup.title, game.setup.watch, saves.open(game.id).turn) for game in games] == [
        ("Tactic War", True, 3),
        ("Daily War", False, 124),
        ("Daily War", False, 124),
        *[("Tactic War", False, 4)] * 3,
    ]
    assert [record.games for record in statistics.records(saves.database)] == [3, 1]
    first_round, *_ = watched_mixes.by_round(saves.database, games[0].id, saves.open(games[0].id))
    assert first_round == [[1, 0, 0], pytest.approx([1 / 3] * 3)]
    assert [saves.open(save.id).turn for save in saves.newest_first() if not save.finished] == [1]
    assert [(note.games, note.noticed[:16]) for note in memories.notes(saves.database)] == [(3, "bids the highest")]
    assert saves.recalled(games[-1].setup, [war_agents.load("adaptive")])[1]["rivals"]["bids"] > 0
