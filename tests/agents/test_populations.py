"""Mixtures, best responses as agents, and matches without sampling."""

import json
from itertools import permutations, product
from math import prod
from pathlib import Path

import numpy as np
import pytest

import war_agents
import war_env
from odd_agents import brooding, drawing, exactly, moody
from war_agents import best_response, evaluate, exploit, load, mixture
from war_agents.networks import tensor_file
from war_env import Spec, WarError

SAMPLES = Path(__file__).parents[1] / "samples"
FOUR = ["match", "one-up", "lowest", "random"]


def naive(spec, weights):
    """A plain recursion that knows nothing of mixtures: each rival's member is a hidden chance move.

    It returns what the best response wins. A world is a deal, the bids so far, the rivals' members and their chance.
    """

    def after(deal, past):
        games = war_env.batch(games=1, **spec.options)
        games.reset(options={"prizes": list(deal), "bids": [list(bids) for bids in past]})
        return games

    def best(worlds):
        states = {}
        for world in worlds:
            seen = after(*world[:2]).positions(0, history=True)
            states.setdefault(seen.observation(history=True).tobytes(), (seen, []))[1].append(world)
        return sum(max(gets(alike, card) for card in np.flatnonzero(seen.legal[0])) for seen, alike in states.values())

    def gets(worlds, card):
        total, following = 0, []
        for deal, past, members, chance in worlds:
            games = after(deal, past)
            mixes = [member(games.positions(seat, history=True))[0] for seat, member in enumerate(members, 1)]
            for cards in product(*map(np.flatnonzero, mixes)):
                share, bids = (
                    chance * prod(mix[c] for mix, c in zip(mixes, cards, strict=True)),
                    np.array([card, *cards]),
                )
                if len(past) < spec.cards - 1:
                    following.append((deal, [*past, (bids + 1).tolist()], members, share))
                else:
                    (last := after(deal, past)).step(bids[None])
                    total += share * (spec.players * last.shares[0, 0] - 1) / (spec.players - 1)
        return total + best(following)

    deals = list(permutations(spec.prizes)) if spec.prize_order == "shuffled" else [spec.prizes[::-1]]
    drawn = list(product(weights, repeat=spec.players - 1))
    return best(
        [(deal, [], list(map(load, m)), prod(map(weights.get, m)) / len(deals)) for deal, m in product(deals, drawn)]
    )


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize(("players", "order"), [(2, "shuffled"), (3, "descending")])
def test_a_mixture_is_equal_to_a_naive_recursion(players, order, hidden):
    spec = Spec.of(players=players, cards=3, prize_order=order, hidden_bids=hidden)
    weights = {"lowest": 0.3, moody: 0.5, "random": 0.2}
    found = exploit(mixture(weights), exact=True, **spec.options)["exploitability"]
    assert found == pytest.approx(naive(spec, weights), abs=1e-6)


def test_a_mixture_is_not_the_mean_of_its_members_mixes():
    def mean(positions):
        return np.mean([load(name)(positions) for name in FOUR], axis=0)

    figures = [exploit(agent, cards=5, ties="discard")["exploitability"] for agent in (mean, mixture(FOUR))]
    assert np.round(figures, 3).tolist() == [0.698, 0.922]


def test_each_seat_draws_its_own_member_for_a_whole_game(tmp_path):
    evaluate("random", mixture({"lowest": 3, "highest": 1}), 4000, players=3, cards=4, record=tmp_path / "games")
    records = [json.loads(line) for line in (tmp_path / "games").read_text().splitlines()]
    bids = np.array([[[b[s] for b in r["bids"]] for s in range(3) if r["seats"][s] == "mixture"] for r in records])
    is_lowest, is_highest = ((bids == order).all(axis=2) for order in ([1, 2, 3, 4], [4, 3, 2, 1]))
    assert (is_lowest | is_highest).all()
    assert np.bincount(is_lowest.sum(axis=1)) / 4000 == pytest.approx([1 / 16, 6 / 16, 9 / 16], abs=0.025)


def test_after_bids_that_no_member_makes_the_first_weights_hold():
    games = war_env.batch("tactic", 1, cards=4)
    games.reset(options={"prizes": [1, 2, 3, 4], "bids": [[2, 2]]})
    assert mixture({"lowest": 3, "highest": 1})(games.positions(0, history=True)).tolist() == [[0.75, 0, 0, 0.25]]


def test_a_mixture_of_mixtures_is_one_of_their_members():
    nested, flat = (
        mixture({mixture(["match", "lowest"]): 1, "random": 1}),
        mixture({"match": 1, "lowest": 1, "random": 2}),
    )
    assert exploit(nested, cards=4)["exploitability"] == pytest.approx(exploit(flat, cards=4)["exploitability"])


@pytest.mark.parametrize("rounding", [-1e-17, -1e-9, np.float32(-1e-8)])
def test_a_solvers_rounding_below_zero_is_taken_as_zero(rounding):
    mixed = mixture({"match": 0.75, "lowest": rounding, "random": 0.25})
    assert [member.name for member in mixed.members] == ["match", "random"]
    assert mixed.weights == pytest.approx([0.75, 0.25])


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ("match", "takes a list"),
        ([], "above 0"),
        ({"match": 0}, "above 0"),
        ({"match": -1, "random": 2}, "weight of match"),
        ({"match": -1e-17}, "weight of match"),
        ({"match": -1e-3, "random": 1}, "weight of match"),
        ({"match": float("nan")}, "weight of match"),
        ({"match": "1"}, "weight of match"),
        (["match", "adaptive"], "adaptive has a memory"),
        (["match", drawing], "draws its own card"),
        (["match"] * 10_001, "may have"),
        ([SAMPLES / "order-v1.safetensors", SAMPLES / "response-v3.safetensors"], "was made for"),
    ],
)
def test_what_cannot_be_mixed_is_refused(members, message):
    with pytest.raises(WarError, match=message):
        evaluate(mixture(members), "random", 2, cards=5)


CASES = [
    ("stake", {"cards": 5}),
    ("match", {"cards": 4, "objective": "points"}),
    (moody, {"cards": 4, "ties": "discard"}),
    ("random", {"game": "blitz", "cards": 4, "players": 3}),
    (brooding, {"cards": 4, "hidden_bids": True}),
    (brooding, {"cards": 3, "players": 3, "hidden_bids": True, "objective": "points"}),
]


@pytest.mark.parametrize(("agent", "rules"), CASES)
def test_a_response_wins_the_exploitability_never_asks_again_and_is_saved(agent, rules, tmp_path):
    def counted(positions):
        calls.append(None)
        return load(agent)(positions)

    calls, counted.depends_on = [], getattr(load(agent), "depends_on", "position")
    response = best_response(counted, **rules)
    calls.clear()
    war_agents.save(response, tmp_path / "response.safetensors")
    for each in (response, tmp_path / "response.safetensors"):
        assert exactly(each, agent)["mean_return"] == pytest.approx(exploit(agent, **rules)["exploitability"], abs=1e-6)
    evaluate(response, "random", 200)
    assert exploit(response)["exploitability"] >= -exactly(response, "random")["mean_return"] - 1e-6
    assert not calls


@pytest.mark.slow
def test_a_counter_is_measured_and_saved(tmp_path):
    assert exploit("counter:match", cards=3)["exploitability"] == pytest.approx(1 / 3)
    war_agents.save("counter:match", path := tmp_path / "counter.safetensors", game="blitz", cards=10)
    assert exactly(path, "match")["score"] == pytest.approx(1)


def test_an_approximate_counter_is_refused_before_it_is_fitted(tmp_path, monkeypatch):
    monkeypatch.delattr("war_agents.responses.counter.fitted_response")
    with pytest.raises(WarError, match="No exact figure is in reach for counter:random"):
        exploit("counter:random", players=3, exact=True)
    with pytest.raises(WarError, match="no table of bids"):
        war_agents.save("counter:random", tmp_path / "counter.safetensors", players=3)


@pytest.mark.parametrize("quick", [False, True])
def test_draws_that_a_response_could_read_get_no_figure(quick):
    def reseeding(positions):
        return np.eye(4)[(positions.legal + np.random.default_rng(0).random(positions.legal.shape)).argmax(axis=1)]

    with pytest.raises(WarError, match="same seed at every call"):
        exploit(reseeding, cards=4, quick=quick)


def test_responses_to_responses_and_their_mixture_are_saved(tmp_path):
    population = [load(SAMPLES / "order-v1.safetensors")]
    for _ in range(3):
        population.append(best_response(population[-1]))
    assert exactly(population[3], population[2])["mean_return"] == pytest.approx(1)
    war_agents.save(mixed := mixture(population), path := tmp_path / "mixture.safetensors")
    assert exactly(path, "stake") == exactly(mixed, "stake")
    assert exactly(mixed, "stake")["score"] == pytest.approx(
        np.mean([exactly(a, "stake")["score"] for a in population])
    )


@pytest.mark.parametrize(
    ("sample", "settings", "tensors"),
    [
        ("response", {"depends_on": "order"}, {}),
        ("response", {}, {"ranks.3": np.zeros(2, np.uint8)}),
        ("response", {}, {"ranks.4": np.full(4, 4, np.uint8)}),
        ("mixture", {"weights": [1.0]}, {}),
        ("mixture", {"weights": [1.5, -1, 0.5]}, {}),
        ("mixture", {"members": [{}] * 3}, {}),
        ("mixture", {}, {"0.keys.3": np.zeros(1)}),
    ],
)
def test_a_file_that_does_not_fit_together_is_refused(sample, settings, tensors, tmp_path):
    header, stored, _ = tensor_file.read(SAMPLES / f"{sample}-v3.safetensors", 3)
    header["settings"] |= settings
    tensor_file.write(tmp_path / "bad.safetensors", header, stored | tensors)
    with pytest.raises(WarError, match=r"bad\.safetensors"):
        load(tmp_path / "bad.safetensors")


@pytest.mark.parametrize(
    ("against", "rules"),
    [
        ("stake", {"cards": 5}),
        ("stake", {"cards": 5, "objective": "points", "hidden_bids": True, "prize_order": "ascending"}),
        (["random", "match"], {"cards": 4, "players": 3, "ties": "discard"}),
    ],
)
@pytest.mark.parametrize("agent", ["random", moody])
def test_an_exact_result_is_what_games_tend_to(agent, against, rules):
    exact, (played,) = exactly(agent, against, **rules), evaluate(agent, [against], 60_000, **rules)["results"]
    assert exact.keys() == played.keys() and {exact[n] for n in ("games", "wins", "draws", "losses")} == {0}
    for mean, interval in (("score", "interval"), ("mean_return", "return_interval")):
        assert exact[interval] == [exact[mean]] * 2
        assert abs(exact[mean] - played[mean]) < np.ptp(played[interval])
    assert exact["mean_points"] == pytest.approx(played["mean_points"], abs=0.06)


def test_an_exact_result_is_refused_where_it_cannot_be_had(cli, tmp_path):
    for agent, options, message in [
        ("random", {"cards": 13}, "No exact result is in reach"),
        (drawing, {"cards": 4}, "draws its own card"),
        ("random", {"cards": 4, "series": 2}, "no series"),
        ("random", {"cards": 4, "record": tmp_path / "games"}, "no record"),
    ]:
        with pytest.raises(WarError, match=message):
            evaluate(agent, "random", exact=True, **options)
    shown = cli("eval", "random", "--against", "random", "--cards", 4, "--exact").stdout
    assert "exact score" in shown and "0.500000" in shown and "+0.000000" in shown
