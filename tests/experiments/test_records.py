import json

import numpy as np
import pytest
from PIL import Image, ImageSequence

from war_agents import evaluate, replay
from war_env import WarError

# Round 1 ties and carries 2, seat 0 takes 3 + 2, and seat 1 takes 1.
GAME = {
    "format": 1,
    "rules": {"game": "tactic", "cards": 3},
    "seats": ["a", "b"],
    "prizes": [2, 3, 1],
    "bids": [[2, 2], [3, 1], [1, 3]],
    "scores": [5, 1],
    "winners": [0],
}


def games_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize(
    ("against", "rules"),
    [("match,lowest", {}), ("highest+lowest", {"players": 3, "game": "blitz"}), ("match", {"ties": "discard"})],
)
def test_a_record_holds_the_games_that_were_scored(against, rules, tmp_path):
    file = tmp_path / "new folder/games.jsonl"
    result = evaluate("random", against, 50, record=file, **rules)
    assert result == evaluate("random", against, 50, **rules)
    games = games_in(file)
    assert replay(file)["games"] == len(games) == 50 * len(result["results"])
    for number, match in enumerate(result["results"]):
        own = [(game, game["seats"].index("random")) for game in games[50 * number :][:50]]
        assert sum(game["winners"] == [seat] for game, seat in own) == match["wins"]
        assert sum(game["scores"][seat] for game, seat in own) / 50 == match["mean_points"]
    for game in games:
        if "lowest" in game["seats"]:
            bids = [cards[game["seats"].index("lowest")] for cards in game["bids"]]
            assert bids == sorted(bids)


def test_a_failed_evaluation_leaves_the_old_record(tmp_path):
    def broken(positions):
        raise RuntimeError

    (tmp_path / "games.jsonl").write_text("old")
    with pytest.raises(WarError):
        evaluate("random", ["match", broken], 10, record=tmp_path / "games.jsonl")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"games.jsonl": "old"}


def test_a_folder_is_no_place_for_a_record(tmp_path):
    with pytest.raises(WarError, match="not a plain file"):
        evaluate("random", "match", 10, record=tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scores": [3, 1]}, "make the scores [5, 1], not [3, 1]"),
        ({"winners": [1]}, "make the winners [0], not [1]"),
        ({"rules": {"cards": 3, "ties": "discard"}}, "make the scores [3, 1]"),
        ({"bids": [[2, 2], [3, 2], [1, 3]]}, "in round 2, seat 1 bids 2, but its hand is [1, 3]"),
        ({"bids": [[2, 2], [3, 1], [-1, 3]]}, "in round 3, seat 0 bids -1"),
        ({"bids": [[2, 2], [3, 1]]}, "bids must be a list of 3 lists of 2 whole numbers"),
        ({"bids": [[2, 2], [3, 1], [1]]}, "bids must be"),
        ({"bids": [[2, 2], [3, 1], [1.5, 3]]}, "bids must be"),
        ({"prizes": [2, 3, 10**30]}, "prizes must be"),
        ({"prizes": [2, 3, 3]}, "prizes must be an order of [1, 2, 3]"),
        ({"seats": ["a"]}, "seats must be a list of 2 names"),
        ({"rules": {"card": 3}}, "Did you mean 'cards'?"),
        ({"rules": {"cards": [3]}}, "rules must be"),
        ({"format": 3}, "Upgrade war-env"),
    ],
)
def test_a_wrong_game_is_found_on_any_line(change, message, tmp_path):
    (tmp_path / "games.jsonl").write_text("\n".join(map(json.dumps, [GAME, GAME, GAME | change])))
    with pytest.raises(WarError, match=r"games\.jsonl, line 3: ") as refusal:
        replay(tmp_path / "games.jsonl")
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no games"),
        (json.dumps(GAME).encode()[:-9], "not a whole game"),
        (b'{"format": 1}', "'rules' is missing"),
        (b"[" * 100_000, "not a whole game"),
        (bytes(range(128, 256)), "not a whole game"),
    ],
    ids=["empty", "cut", "bare", "deep", "binary"],
)
def test_a_file_that_is_no_record_is_refused(content, message, tmp_path):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(WarError, match=message):
        replay(tmp_path / "file")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_a_record_reads_after_a_trip_through_windows(encoding, tmp_path):
    line = json.dumps(GAME | {"seats": ["Zoë", "b"], "note": "ignored"}, ensure_ascii=False)
    (tmp_path / "games.jsonl").write_bytes(f"{line}\r\n\r\n{line}\r\n".encode(encoding))
    result = replay(tmp_path / "games.jsonl", 2)
    assert (result["games"], result["game"]["seats"]) == (2, ["Zoë", "b"])


def test_a_record_reads_after_a_trip_through_a_data_frame(tmp_path):
    floats = json.loads(json.dumps(GAME), parse_int=float)
    (tmp_path / "games.jsonl").write_text(json.dumps(floats).replace("tactic", "Tactic"))
    assert json.dumps(replay(tmp_path / "games.jsonl")["game"]["bids"]) == "[[2, 2], [3, 1], [1, 3]]"


def test_the_commands_record_and_show_a_game(cli, tmp_path):
    assert cli("eval", "highest", "--against", "lowest", "--cards", 3, "--games", 4, "--record", "g").returncode == 0
    shown = cli("replay", "g", "--number", 3)
    assert "Games checked: 4" in shown.stdout and "The 2s cancelled" in shown.stdout
    game = json.loads(cli("replay", "g", "--number", 3, "--json").stdout)["game"]
    assert game | {"format": 2} == games_in(tmp_path / "g")[2]
    for arguments, message in [(["g", "--number", 5], "holds 4 games"), (["gone"], "Cannot read")]:
        refused = cli("replay", *arguments)
        assert refused.returncode == 2 and message in refused.stderr


def test_the_stored_record_still_opens(samples):
    result = replay(samples / "games.jsonl", 3)
    assert (result["games"], result["game"]["scores"]) == (3, games_in(samples / "games.jsonl")[2]["scores"])


def test_a_game_is_drawn_round_by_round_with_its_seats_names(cli, tmp_path):
    def frames(opponent):
        assert not cli(
            "eval", "lowest", "--against", opponent, "--cards", 4, "--games", 1, "--record", "a.jsonl"
        ).returncode
        assert "The GIF is in a.gif" in cli("replay", "a.jsonl", "--out", "a.gif").stdout
        with Image.open(tmp_path / "a.gif") as film:
            return [np.array(frame.convert("L"), int) for frame in ImageSequence.Iterator(film)]

    first, renamed = frames("highest"), frames("HIGHEST")
    assert len({frame.tobytes() for frame in first}) == 5
    rows, columns = np.nonzero(np.abs(first[0] - renamed[0]) > 60)
    assert rows.min() > 258 and columns.max() < 124, "Only the second seat's name differs."
    (tmp_path / "mine.gif").write_text("mine")
    for out, message in (("mine.gif", "is not a GIF"), ("a.mp4", "must end in .gif")):
        assert message in cli("replay", "a.jsonl", "--out", out).stderr
