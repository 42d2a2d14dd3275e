"""`war play`, with piped input."""

import io
import signal
import subprocess
import sys
from datetime import date

import pytest

import war_agents
from notes import without_waits
from war_agents.networks.expert import has_expert
from war_app.play import statistics
from war_app.play.database import database_path
from war_app.play.setup import Setup
from war_env.bidding.spec import Spec
from war_env.bidding.view import Round

SHORT = ("--game", "blitz", "--cards", 3, "--against", "lowest")
QUICK = ("--mode", "quick", "--seed", 1)


class Keyboard(io.StringIO):
    """Typed lines, among which `^C` is Ctrl-C."""

    def readline(self):
        if (line := super().readline()) == "^C\n":
            raise KeyboardInterrupt
        return line


@pytest.fixture
def play(cli, monkeypatch):
    """What `war play` prints when `lines`, separated by commas, are typed at it."""

    def run(lines, *flags):
        monkeypatch.setattr(sys, "stdin", Keyboard(lines and lines.replace(",", "\n") + "\n"))
        result = cli("play", *flags)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run


@pytest.mark.parametrize(
    ("bids", "ending"),
    [("2,3,1", "You win, 2 to 1."), ("3,1,2", "You lose, 1 to 2."), ("1,2,3", "You draw, 0 to 0.")],
)
def test_a_game_ends_with_its_verdict(play, bids, ending):
    assert play(bids, *SHORT).splitlines()[-1] == ending


def test_the_table_shows_the_position_and_who_took_the_last_round_and_why(play):
    last = " ".join(play("2,1", "--cards", 4, "--against", "lowest", "--seed", 1).split("Your bid")[-2].split())
    for part in (
        "round 3 of 4",
        "Prize 4 + carry 0 = stake 4",
        "To come: 3",
        "You · · 3 4 1 2",
        "Lowest · · 3 4 2 1",
        "Lowest took 1 with the 2, the highest bid.",
    ):
        assert part in last


@pytest.mark.parametrize(
    ("typed", "reply"),
    [
        ("two", "'two' is not a card"),
        ("", "Type a card's value"),
        ("-1", "is not a card"),
        ("1 3", "is not a card"),
        ("²", "is not a card"),
        ("[/bold]", "'[/bold]' is not a card"),
        pytest.param("9" * 5000, "is not a card", id="long"),
        ("0", "There is no card 0. You hold 1 3."),
        ("2", "The 2 is spent. You hold 1 3."),
    ],
)
def test_a_typo_or_a_spent_card_asks_again(play, typed, reply):
    output = play(f"2,{typed}, 3 ,1", *SHORT)
    assert reply in output.split("Your bid:")[2]
    assert output.endswith("You win, 2 to 1.\n")


@pytest.mark.parametrize("leaving", [",q,3", ",QUIT,3", ",^C,3", ""])
def test_leaving_is_clean_and_the_same_command_continues(play, leaving):
    assert "Your game is saved" in play(f"2{leaving}", *SHORT)
    output = play("3,1", *SHORT)
    assert output.startswith("Continuing your saved game of Blitz War")
    assert output.endswith("Record at this table: 1 won, 0 drawn, 0 lost.\nYou win, 2 to 1.\n")
    assert "round 1 of 3" in play("", *SHORT)


def test_flags_choose_which_game_continues(play):
    play("2", *SHORT)
    play("y", "--mode", "quick")
    assert "Quick War · battle 1" in play("")
    assert "Blitz War · round 2 of 3" in play("", "--game", "blitz")
    assert "Blitz War · round 1 of 3" in play("", *SHORT, "--seed", 1)
    assert "Tactic War · round 1 of 10" in play("", "--against", "match")
    assert "Blitz War · round 1 of 3" in play("", *SHORT, "--new")


def test_a_deal_that_was_never_begun_comes_back_only_to_its_own_flags(play):
    flags = ("--cards", 13, "--players", 5)
    first = play("", *flags)
    assert play("", *flags) == first
    assert "round 1 of 10" in play("")


def test_a_seed_repeats_a_game(play):
    first, again, other = (
        play("1,2,3,4,5,6,7,8,9", "--against", "random", "--new", "--seed", seed) for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize(
    "rules", [{}, {"game": "blitz"}, {"players": 3}, {"players": 5}, {"cards": 4}, {"ties": "discard"}], ids=str
)
def test_the_expert_is_the_default_and_a_stand_in_is_announced(play, rules):
    output = play("1", *(part for name, value in rules.items() for part in (f"--{name}", value)))
    bundled = has_expert(Spec.of(**rules))
    assert ("│  Expert " in output, "No expert plays" in output) == (bundled, not bundled)


def test_several_opponents_take_a_seat_each(play):
    output = play("3,2,1", "--game", "blitz", "--cards", 3, "--against", "lowest+highest")
    assert "The 3s cancelled. Lowest took 1 with the 1." in output
    assert "Lowest wins. Standings: Lowest 3, You 0, Highest 0." in output and output.endswith("You lose, 0 to 3.\n")


def test_three_cancelled_cards_are_listed_with_commas():
    played = Round(prize=1, stake=1, bids=[12, 7, 6] * 2, taker=None, cancelled=list(range(6)), carried=True)
    assert played.explain("ABCDEF") == "The 12s, 7s and 6s cancelled, so the stake of 1 carries over."


def test_a_trained_agent_brings_its_rules_and_a_damaged_one_is_named(play, run_folder):
    output = play("1,2", "--against", "runs/first")
    assert "Blitz War · round 3 of 6" in output and "│  first " in output
    (run_folder / "agent.safetensors").write_bytes(b"scribble")
    assert "Your saved game against first is kept, but can't go on." in play("")


def test_a_hint_shows_the_mix_and_plays_nothing(play):
    output = play("h,2,hint", *SHORT)
    assert "Expected result: 50.0%" in output
    assert output.count("Perfect play draws from this mix") == 2
    assert "round 2 of 3" in output and "round 3 of 3" not in output


def test_a_hint_at_a_larger_table_says_why_there_is_none(play):
    assert "too large to solve" in play("h", "--players", 5)
    assert "war solve" in play("h", "--cards", 13)


@pytest.mark.parametrize(
    ("bids", "rival", "verdict"), [("2,3,4", "lowest", "good play wins"), ("4,3,2", "highest", "this game is lost")]
)
def test_a_hint_in_a_decided_game_says_so_and_shows_no_mix(play, bids, rival, verdict):
    output = " ".join(play(f"{bids},h", "--game", "blitz", "--cards", 5, "--against", rival).split())
    assert verdict in output and "draws from this mix" not in output


def test_a_watched_game_is_not_continued(play, saves):
    watched = saves.deal(Setup(Spec.of("blitz"), ("lowest", "highest"), watch=True))
    saves.play(watched, 0, [None], [war_agents.load("lowest"), war_agents.load("highest")])
    assert "round 1 of 10" in play("q")


def test_the_review_comes_before_the_verdict(play):
    *_, review, _, verdict = play("2,3,1", *SHORT, "--review").splitlines()
    assert review.startswith("Your bids cost") and verdict == "You win, 2 to 1."


def test_classic_war_takes_guesses_and_autoplay_leaves_the_cards_alone(play, saves):
    output = play("y,n,,maybe,a 5,a", *QUICK)
    [table] = [saves.open(save.id) for save in saves.newest_first()]
    assert table.moves == [0, 1] + [None] * 98
    assert "'maybe' is not a move" in output and "Quick War · battle 8 " in output
    assert "After 100 battles" in output and f"Guesses: {table.guesses[0]} of 2 right." in output
    assert output.splitlines()[-1] == play("auto", *QUICK).splitlines()[-1]
    assert output.splitlines()[-1].startswith(f"You {table.outcome}")


def test_autoplay_keeps_its_pace_and_ctrl_c_returns_to_the_prompt(play, monkeypatch):
    pauses = []

    def sleep(seconds):
        pauses.append(seconds)
        if len(pauses) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(Keyboard, "isatty", lambda _: True)
    monkeypatch.setattr("war_app.terminal.game.time", type("Clock", (), {"sleep": staticmethod(sleep)}))
    output = play("a,y", *QUICK, "--pace", 2)
    assert pauses == [2, 2, 2]
    assert "battle 3 " in output and "battle 4 " in output and "of 1 right" in output


def test_asking_for_the_daily_deal_never_continues_an_older_one(play, saves):
    saves.play(saves.deal(Setup(mode="daily", day=date(2020, 1, 1))), 0, [None], [])
    assert "Daily War · the deal" in play("", "--mode", "daily")


def test_the_terminal_and_the_browser_share_games_and_statistics(play, client, saves):
    play("2", *SHORT)
    [game] = client.get("/api/menu").json()["saves"]
    client.post(f"/api/games/{game['id']}/moves", json={"turn": 1, "bid": 3})
    assert play("1", *SHORT).endswith("You win, 2 to 1.\n")
    assert [record["wins"] for record in client.get("/api/statistics").json()["records"]] == [1]


def test_a_bid_typed_after_another_window_moved_is_not_played(play, saves, monkeypatch):
    typed = Keyboard.readline

    def overtaken(keyboard):
        if keyboard.tell() == 0:
            saves.play(next(saves.newest_first()).id, 0, [2], [lambda positions: [[1, 0, 0]]])
        return typed(keyboard)

    monkeypatch.setattr(Keyboard, "readline", overtaken)
    output = play("1,3,1", *SHORT)
    assert "The game has moved on" in output and output.endswith("You win, 2 to 1.\n")
    assert [record.games for record in statistics.records(saves.database)] == [1]


def test_a_save_whose_agent_file_has_gone_says_so_and_is_kept(play, agent_script):
    play("2", "--game", "blitz", "--cards", 3, "--against", "mine.py:bid")
    moved = agent_script.rename(agent_script.with_name("moved.py"))
    output = play("")
    assert f"{agent_script}, has gone" in output and "round 1 of 10" in output
    moved.rename(agent_script)
    assert play("3,1").endswith("You win, 2 to 1.\n")


@pytest.mark.parametrize("flags", [(), ("--new",)])
@pytest.mark.parametrize("whole_file", [False, True])
def test_damage_is_told_and_a_new_game_begins(play, sql, whole_file, flags):
    play("2", *SHORT)
    if whole_file:
        database_path().write_bytes(b"scribble" * 1000)
    else:
        sql("UPDATE saves SET moves = '[[2,1],[2,2]]'")
    output = play("2,3,1", *SHORT, *flags)
    assert output.count("set aside") == 1 and output.endswith("You win, 2 to 1.\n")


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("--game clasic", "Did you mean 'classic'"),
        ("--mode dayly", "Did you mean 'daily'"),
        ("--against mach", "Did you mean 'match'"),
        ("--against runs/none", "no run folder"),
        ("--against match,random", "Write A+B"),
        ("--against match+random --players 2", "--players 3"),
        ("--against expert --cards 4", "No expert"),
        ("--against nash --players 3", "out of reach"),
        ("--game classic --against match", "--against doesn't apply"),
        ("--game blitz --mode quick", "--mode belongs"),
        ("--players 9", "from 2 to 8"),
        ("--seed -1", "seed must be"),
        ("--pace nan", "--pace must be"),
    ],
)
def test_bad_flags_get_one_clear_message(cli, flags, reason):
    result = cli("play", *flags.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert reason in result.stderr and len(result.stderr.splitlines()) == 1


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows can't send Ctrl-C to one process.")
def test_the_real_command_survives_bad_bytes_and_leaves_cleanly_on_ctrl_c(play, tmp_path):
    # A shell starts background jobs with Ctrl-C ignored, and the command would inherit that from the tests.
    code = "import signal, war_app.cli; signal.signal(2, signal.default_int_handler); war_app.cli.main()"
    pipe = subprocess.PIPE
    command = [sys.executable, "-c", code, "play", *map(str, SHORT)]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=tmp_path) as game:
        game.stdin.write(b"\xff\xfe\n2\r\n")
        game.stdin.flush()
        assert any(b"round 2 of 3" in line for line in game.stdout)
        game.send_signal(signal.SIGINT)
        assert b"Your game is saved" in game.stdout.read()
        assert (game.wait(), without_waits(game.stderr.read().decode())) == (0, "")
    assert play("3,1").endswith("You win, 2 to 1.\n")


def test_a_half_played_game_is_continued_after_another_has_been_finished(play):
    play("2", "--cards", 4, "--against", "Easy")
    play("a", *QUICK)
    for flags in ((), ("--against", "random", "--prize-order", "shuffled", "--no-hidden-bids")):
        assert "│  Easy " in (output := play("", *flags)) and "round 2 of 4" in output


def test_hidden_bids_show_only_at_the_end(play):
    *during, end = play("2,3,1", *SHORT, "--hidden-bids").split("Your bid")
    assert "with the" not in "".join(during) and "░ ░ " in during[1] and "Lowest took 1 with the 3" in end


def test_adaptive_remembers_until_it_is_told_to_forget(play):
    flags = "--game", "blitz", "--cards", 4, "--against", "Adaptive"
    outputs = [play("4,3,2,1", *flags) for _ in range(3)]
    assert "Adaptive's note on you after 3 games: bids the highest card" in outputs[-1]
    assert "1 game" in play("4,3,2,1", *flags, "--forget")


def test_the_coach_helps_at_three_seats(play):
    assert "Expert's suggestion" in play("h", "--players", 3)
    output = play("h,1,2,3", *SHORT, "--players", 3, "--review")
    assert "Expected share of the win: 33.3%" in output and "coach bids it" in output
    assert "Lowest 1 and Lowest 2 play alike" in output


def test_the_daily_counts_once(play):
    first, again = (play("a", "--mode", "daily") for _ in range(2))
    assert "doesn't count" in again and "doesn't count" not in first and "streak: 1." in again
    assert first.splitlines()[-2] == again.splitlines()[-2]
