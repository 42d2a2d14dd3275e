"""The SQLite file: where it lies, the stored sample of its format, and damage to the whole of it."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path

import pytest
from platformdirs import user_data_path

import war_agents
from war_app.table import statistics
from war_app.table.database import SCHEMA_VERSION, StorageError, database_path
from war_app.table.saves import Saves
from war_app.table.setup import Setup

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
        (table.setup.title, table.setup.variant, table.names[1:], table.turn, table.standing, table.outcome)
        for table in map(saves.open, ids)
    ]
    assert games == [
        ("Tactic War", "2 players", ["expert"], 3, [4, 4], None),
        ("Tactic War", "3 players, 5 cards, ties discard, for points", ["first", "random"], 2, [1, 5, 0], None),
        ("Classic War", "classic", ["Rival"], 0, [26, 26], None),
        ("Daily War", "daily", ["Rival"], 5, [23, 29], None),
        ("Quick War", "quick", ["Rival"], 96, [52, 0], "win"),
        ("Blitz War", "2 players", ["lowest"], 6, [5, 1], "win"),
    ]
    assert list(map(astuple, statistics.records(saves.database))) == [
        ("classic", "quick", [], 1, 1, 0, 0, 6, 10),
        ("blitz", "2 players", ["lowest"], 1, 1, 0, 0, 0, 0),
    ]
    assert sql("SELECT moves, reason FROM set_aside") == [
        ("[[2,1],[2,2]]", "it breaks the rules: The 2 is spent. You hold 1 3 4 5 6")
    ]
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
