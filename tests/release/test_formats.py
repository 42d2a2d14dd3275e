"""docs/reference/formats.md is enough to write another reader: tests/reader follows it, and agrees with war-env."""

import json
import re
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import war_agents
import war_env
from reader import deals, solved
from reader.agents import ActorCritic, MergedTable, Value, read_agent
from reader.files import read_table, read_tensors
from reader.games import Game, Rules, mask, replayed
from war_agents.networks import tensor_file
from war_agents.networks.refining import inputs_by_seat, judged_payoffs, with_sorted_seats
from war_agents.solvers.one_round.ranks import rank_combinations
from war_env.bidding.positions import hand_size
from war_env.bidding.rules import return_range

ROOT = Path(__file__).parents[2]
SAMPLES, WEIGHTS = ROOT / "tests/samples", ROOT / "agents/war_agents/networks/weights"
BUNDLED = ("blitz-2p-6-carry", "blitz-3p-6-carry", "tactic-3p-10-carry", "tactic-2p-13-discard-hidden-descending")


def some_rounds(rules, games):
    """Each round of some random games: war-env's batch, and the reader's position for each of its rows."""
    batch, rng = war_env.batch(games=games, seed=0, **asdict(rules)), np.random.default_rng(0)
    standings = [Game.start(rules)] * games
    for _ in range(rules.cards):
        prizes = batch.positions(0).prize.tolist()
        positions = [game.turn_up(prize) for game, prize in zip(standings, prizes, strict=True)]
        yield batch, positions
        bids = [tuple(int(rng.choice(hand)) for hand in game.hands) for game in positions]
        standings = [game.bid(cards) for game, cards in zip(positions, bids, strict=True)]
        batch.step(np.array(bids) - 1)


def assert_alike(theirs, agent, games=12):
    """In each position, the reader's agent has the mix of `agent`, or one that solves the same game."""
    regrets = []
    for batch, positions in some_rounds(theirs.rules, games):
        by_seat = [agent(batch.positions(seat, history=True)) for seat in range(theirs.rules.players)]
        for row, game in enumerate(positions):
            own, *rivals = (mixes[row, np.array(hand) - 1] for mixes, hand in zip(by_seat, game.hands, strict=True))
            mix = theirs.mix(game)
            if isinstance(theirs, Value):
                matrix = theirs.matrix_with_optimism(game)
                assert (own @ matrix).min() == pytest.approx((mix @ matrix).min(), abs=1e-5)
            elif isinstance(theirs, ActorCritic) and mix is None:
                if (payoffs := theirs.payoffs(game)) is None:
                    continue
                if theirs.refines(game):
                    np.testing.assert_allclose(payoffs, refined_payoffs(agent, batch.positions(0)[[row]]), atol=1e-4)
                for rival in reversed(rivals):
                    payoffs = payoffs @ rival
                regrets.append(payoffs.max() - own @ payoffs)
                assert theirs.refines(game) or regrets[-1] < 0.005  # the smoothing
            else:
                np.testing.assert_allclose(mix, own, atol=1e-4)
    assert sum(regrets) <= 0.005 * len(regrets)  # Regret matching doesn't converge in every round.


def refined_payoffs(agent, position):
    """The first seat's, as the agent has them: by each seat's rank."""
    (ordered, (places,)), size, players = with_sorted_seats(position), hand_size(position.hands), agent.spec.players
    terms = agent.refine(ordered, inputs_by_seat(ordered))[2]
    judge = terms.scaled_payoffs if terms else partial(judged_payoffs, agent.critic.by_seat, ordered)
    shares, (least, most) = judge(rank_combinations(players, size)[None]), return_range(agent.spec)
    return least + (most - least) * shares[0, :, places[0]].reshape([size] * players).transpose(places)


def test_the_reader_imports_nothing_of_ours():
    code = "import sys, reader.agents, reader.deals, reader.solved; print([m for m in sys.modules if 'war_' in m])"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / "tests", text=True) == "[]\n"


@pytest.mark.parametrize("path", sorted(SAMPLES.rglob("*.safetensors")), ids=lambda path: path.name)
def test_the_checksum_holds_and_covers_header_and_tensors(path):
    data = path.read_bytes()
    header, tensors = read_tensors(data)
    assert tensors and ("kind" in header or header["steps"] == header["metrics"][-1]["steps"])
    for damaged in (data[:-1] + bytes([data[-1] ^ 1]), re.sub(rb'(format\\": )\d', rb"\g<1>0", data, count=1)):
        with pytest.raises(ValueError, match="checksum"):
            read_tensors(damaged)


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_the_reader_alone_gives_the_stored_probabilities(version):
    """The game is that of `probe`, in test_agent_files.py."""
    for kind, mixes in json.loads((SAMPLES / f"mixes-v{version}.json").read_text()).items():
        agent = read_agent((SAMPLES / f"{kind}-v{version}.safetensors").read_bytes())
        game, cards = Game.start(agent.rules), agent.rules.cards
        prizes = [prize for prize in (2, 3, 5, 1, 4) if prize <= cards]
        for stored, prize, bids in zip(mixes, prizes, ([3, 3, 3], [5, 1, 2], [1, 4, 4], [2, 2, 1]), strict=False):
            game = game.turn_up(prize)
            if (mix := agent.mix(game)) is not None:
                np.testing.assert_allclose(mix, [stored[card - 1] for card in game.hands[0]], atol=1e-3, err_msg=kind)
            wanted = zip(np.minimum(bids, cards).tolist(), game.hands, strict=False)
            game = game.bid(tuple(card if card in hand else hand[0] for card, hand in wanted))


@pytest.mark.parametrize(
    "path",
    [*sorted(SAMPLES.glob("*.safetensors")), *(WEIGHTS / f"{name}.safetensors" for name in BUNDLED)],
    ids=lambda path: path.stem,
)
def test_the_reader_plays_each_agent_file_as_we_do(path):
    theirs = read_agent(path.read_bytes())
    assert_alike(theirs, war_agents.load(path), 12 if theirs.rules.cards < 6 else 3)


@pytest.mark.parametrize("sample", ["value-v1", "actor-critic-v2", "order-v1", "refining-v3", "hidden-policy-v3"])
def test_the_reader_follows_the_rules_in_the_header(sample, tmp_path):
    header, tensors = read_tensors((SAMPLES / f"{sample}.safetensors").read_bytes())
    header["rules"] |= {"game": "blitz", "ties": "discard", "objective": "points"}
    tensor_file.write(path := tmp_path / "agent.safetensors", header, tensors)
    assert_alike(read_agent(path.read_bytes()), war_agents.load(path), 4)


@pytest.mark.parametrize(
    "rules", [{"players": 3}, {"game": "blitz", "objective": "points"}, {"players": 3, "prize_order": "descending"}]
)
@pytest.mark.parametrize("hidden", [False, True])
def test_the_reader_plays_responses_and_their_mixtures(rules, hidden, tmp_path):
    members = [war_agents.best_response(name, cards=3, hidden_bids=hidden, **rules) for name in ("random", "match")]
    members.append(war_agents.best_response(war_agents.mixture(members)))
    war_agents.save(mixture := war_agents.mixture(members), tmp_path / "agent.safetensors")
    assert_alike(read_agent((tmp_path / "agent.safetensors").read_bytes()), mixture, 60)


@pytest.mark.parametrize(
    ("agent", "rules"),
    [
        ("stake", {"players": 3}),
        ("random", {"game": "blitz"}),
        (war_agents.mixture(["match", "hoard"]).__call__, {"hidden_bids": True}),
        ("one-up", {"hidden_bids": True, "players": 3, "prize_order": "descending"}),
    ],
)
def test_the_reader_plays_tables_of_mixes(agent, rules, tmp_path):
    war_agents.save(agent, tmp_path / "agent.safetensors", cards=4, **rules)
    assert_alike(read_agent((tmp_path / "agent.safetensors").read_bytes()), war_agents.load(agent), 30)


def test_records_replay_to_their_results():
    page = (ROOT / "docs/reference/formats.md").read_text("utf-8")
    lines = [line for path in SAMPLES.glob("games*.jsonl") for line in path.read_text("utf-8").splitlines()]
    records = [json.loads(line) for line in [*lines, *re.findall(r"```json\n(.*)", page)]]
    assert {record["format"] for record in records} == {1, 2}
    for record in records:
        scores = list(replayed(Rules(**record["rules"]), record["prizes"], record["bids"]).scores)
        assert record["scores"] == scores
        assert record["winners"] == [seat for seat, score in enumerate(scores) if score == max(scores)]


@pytest.mark.parametrize(
    "rules",
    [
        Rules("tactic", 2, 4, "carry", "win"),
        Rules("blitz", 2, 5, "discard", "win"),
        Rules("tactic", 2, 4, "carry", "points", "descending"),
    ],
)
def test_a_solved_table_for_two_has_each_value_in_its_place(rules, tmp_path, monkeypatch):
    monkeypatch.setenv("WAR_CACHE_DIR", str(tmp_path))
    war_agents.solve(**asdict(rules))
    (path,) = tmp_path.glob("nash-*.table")
    by_label = dict(zip(solved.labels(rules), read_table(path.read_bytes()), strict=True))
    spec, nash = war_env.Spec.of(**asdict(rules)), war_agents.load("nash")
    standings = [game.standing for _, games in some_rounds(rules, 20) for game in games]
    for game in (game for game in standings if abs(game.lead) <= game.left):
        hands = [mask(card in hand for card in range(1, rules.cards + 1)) for hand in game.hands]
        ours = war_agents.Standings(spec, [hands], [game.scores], [mask(game.deck_flags())], [game.carry])
        assert solved.look_up(by_label, game) == nash.values(ours)[0]


def test_a_solved_table_for_three_holds_the_mixes_of_nash(tmp_path, monkeypatch):
    monkeypatch.setenv("WAR_CACHE_DIR", str(tmp_path))
    war_agents.save("nash", tmp_path / "nash.safetensors", players=3, cards=3)
    saved = read_agent((tmp_path / "nash.safetensors").read_bytes())
    values = read_table((tmp_path / "nash-tactic-3p-3-carry-win.v1.table").read_bytes())
    exploitability, values, tensors = values[0], values[1:], dict(saved.tensors)
    for n in (2, 3):
        keys = len(tensors[f"keys.{n}"])
        mixes, returns, values = np.split(values, np.cumsum([keys * n * 3 * n, keys * 3]))
        tensors[f"mixes.{n}"] = mixes.reshape(-1, 3, n)
        np.testing.assert_allclose(returns.reshape(keys, 3).sum(axis=1), 0, atol=1e-6)
    assert not len(values) and exploitability == war_agents.solve(players=3, cards=3)["exploitability"]
    assert_alike(MergedTable(saved.rules, {}, tensors), war_agents.load("nash"))


def test_saved_games_replay_from_their_seeds():
    for version in (1, 2):
        path = ROOT / f"tests/app/samples/war-v{version}.sqlite3"
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
            saves = database.execute(
                "SELECT setup, seed, moves, standing FROM saves WHERE setup LIKE '%tactic%'"
            ).fetchall()
            memories = database.execute("SELECT memory, crc32 FROM memories").fetchall() if version > 1 else None
        assert saves
        for setup, seed, moves, standing in ([json.loads(cell) for cell in save] for save in saves):
            rules = Rules(**setup["rules"])
            prizes = rules.prizes[::-1] if rules.prize_order == "descending" else deals.shuffled(rules.prizes, seed)
            assert list(replayed(rules, prizes, moves).scores) == standing
    assert memories and all(zlib.crc32(memory) == checksum for memory, checksum in memories)


@pytest.mark.parametrize(
    ("cards", "options"), [(deals.shuffled(deals.RANKS, 7), {}), (deals.daily("2026-12-25"), {"date": "2026-12-25"})]
)
def test_classic_deals_are_those_of_the_page(cards, options):
    ours, theirs = war_env.batch("classic", 1), war_env.batch("classic", 1)
    ours.reset(7, options)
    theirs.reset(options={"piles": [cards[:26], cards[26:]]})
    for _ in range(26):
        np.testing.assert_array_equal(ours.step([[0, 0]]).observation, theirs.step([[0, 0]]).observation)
