"""The one learning loop: its rollouts against the rules, its returns, and that an update could be a CUDA graph."""

import numpy as np
import pytest
import torch

import war_agents
import war_env
import war_training
from capturable import NotCapturable, nothing_from_the_host
from war_agents.networks.hidden_inputs import encode, seen_in
from war_agents.networks.hidden_policy import HiddenPolicy
from war_agents.networks.policy import PolicyAgent
from war_env import Spec
from war_training.learners.self_play import SelfPlayLearner
from war_training.loop.encoders import HIDDEN, Encoder, Round
from war_training.loop.loop import Loop, Recipe, Schedule, draw, traced_returns
from war_training.loop.seats import HostSeat, NetworkSeat, seat_for
from war_training.nn.exporting import copy_of_relu_network
from war_training.nn.optimisers import Muon
from war_training.nn.torch_state import Modes

CPU = torch.device("cpu")
HIDDEN_GAME = Spec.of(cards=5, hidden_bids=True)
GAMES = [
    (HIDDEN_GAME, HIDDEN),
    (Spec.of(cards=4, players=3, hidden_bids=True, ties="discard", prize_order="descending"), "faces"),
    (Spec.of("blitz", cards=4, players=4, objective="points"), "history"),
    (Spec.of(cards=2), "faces"),
    (Spec.of(cards=4, players=3), "order"),
]


def a_loop(spec, inputs, device=CPU, **keys):
    torch.manual_seed(0)
    usual = {"envs": 16, "layers": [16], "critic_layers": [16], "optimizer": "muon", "momentum": 0.0, "trace": 0.7}
    loop = Loop(Encoder(spec, inputs), Recipe(**usual | keys), device)
    for module in (loop.policy, loop.critic.rest):
        torch.nn.init.normal_(module[-1].weight)
    loop.seat_rivals([NetworkSeat(loop.average, loop.encoder)])
    return loop


def some_rounds(spec):
    game = war_env.functional(spec)
    state = game.start(game.deal(torch.manual_seed(0), 20))
    for _ in range(spec.cards):
        yield game, Round(spec, state)
        state, _ = game.step(state, torch.randint(spec.cards, (20, spec.players)))


@pytest.mark.parametrize(("spec", "inputs"), GAMES)
def test_a_network_on_the_device_plays_as_its_agent_does_on_the_host(spec, inputs):
    network = copy_of_relu_network(a_loop(spec, inputs).policy)
    agent = HiddenPolicy(spec, network) if inputs == HIDDEN else PolicyAgent(spec, inputs, network)
    on_the_device = seat_for(agent, spec, CPU, Modes())
    assert isinstance(on_the_device, NetworkSeat)
    for _, now in some_rounds(spec):
        tables, seats = torch.cartesian_prod(torch.arange(20), torch.arange(spec.players)).T
        on_the_host = HostSeat(agent, Modes()).mixes(now, tables, seats)
        torch.testing.assert_close(on_the_device.mixes(now, tables, seats), on_the_host, atol=1e-5, rtol=0)


def test_the_hidden_games_inputs_are_the_same_in_numpy_and_torch():
    for game, now in some_rounds(HIDDEN_GAME):
        for seat in range(2):
            in_numpy = encode(HIDDEN_GAME, seen_in(game.positions(now.state, seat)))
            np.testing.assert_allclose(now.inputs(Encoder(HIDDEN_GAME, HIDDEN))[:, seat], in_numpy, atol=1e-6)


@pytest.mark.parametrize(("spec", "inputs"), GAMES)
def test_the_lookahead_knows_the_last_choices_true_value(spec, inputs):
    batch = a_loop(spec, inputs, lookahead=True, own_tables=2, exploration=0.5).play()
    torch.testing.assert_close(batch.value[-1], batch.reward[-1])
    assert batch.legal.gather(2, batch.action).all()


def test_with_the_lookahead_a_game_stays_open_until_its_result_is_certain():
    spec = Spec.of(cards=5, ties="discard", prize_order="descending", hidden_bids=True)
    loop = a_loop(spec, HIDDEN, lookahead=True, envs=400)
    batch = loop.play()
    is_settled = ~batch.is_open
    results = batch.reward[-1].expand_as(batch.value)
    assert batch.is_open[:2].all() and is_settled[2].any()  # The first two prizes are 9 of the 15 points.
    assert torch.equal(batch.value[is_settled], results[is_settled])
    assert batch.bid_values.abs().max() <= 1 + 1e-6


def test_a_table_of_the_learners_own_is_zero_sum_and_a_rival_plays_its_own_bids():
    spec = Spec.of(cards=4, players=3, objective="points")
    batch = a_loop(spec, "faces", envs=12, own_tables=4).play()
    by_seat = batch.reward.view(3, 3, 4)  # rounds, seats, tables
    assert by_seat.any() and not by_seat.sum(1).any()

    loop = a_loop(Spec.of(cards=4, prize_order="descending"), "faces", envs=4000)
    loop.seat_rivals([HostSeat(war_agents.load(name), Modes()) for name in ("lowest", "match")])
    agent = PolicyAgent(loop.spec, "faces", copy_of_relu_network(loop.policy))
    exact = [match["mean_return"] for match in war_agents.evaluate(agent, "lowest,match", exact=True)["results"]]
    for chances in ((1, 0), (0, 1), (0.25, 0.75)):
        played = loop.update(Schedule(learning_rate=0.0), chances)["mean_return"]
        assert played == pytest.approx(np.dot(chances, exact), abs=0.05)


def test_without_the_lookahead_the_advantage_is_the_generalised_estimate():
    batch = a_loop(Spec.of(cards=5, objective="points"), "faces").play()
    next_values = torch.cat([batch.value[1:], torch.zeros(1, 16)])
    errors = batch.reward + next_values - batch.value
    estimates = [sum(0.7**k * errors[turn + k] for k in range(4 - turn)) for turn in range(4)]
    torch.testing.assert_close(traced_returns(batch, 0.7) - batch.value, torch.stack(estimates))


def test_draws_follow_their_chances():
    torch.manual_seed(0)
    counts = draw(torch.tensor([0.0, 1.0, 0.0, 3.0]).expand(20_000, -1)).bincount(minlength=4)
    assert counts[0] == counts[2] == 0 and counts[1] / 20_000 == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(("device", "optimizer"), [("cpu", "muon"), ("cpu", "adam"), ("meta", "muon")])
@pytest.mark.parametrize(
    "keys",
    [
        {"lookahead": True, "exploration": 0.1},
        {"own_tables": 3, "minibatches": 2},
        {"own_tables": 3, "pull_in_rewards": True, "neurd_limit": 2},
    ],
)
@pytest.mark.parametrize(("spec", "inputs"), GAMES[:3])
def test_an_update_could_be_a_cuda_graph(spec, inputs, keys, device, optimizer):
    loop = a_loop(spec, inputs, torch.device(device), optimizer=optimizer, normalize_advantage=True, **keys)
    assert loop.stays_on_device
    for group in loop.optimizer.param_groups:
        group["lr"] = loop._schedule[0]
    loop._update()
    with nothing_from_the_host():
        loop._update()


@pytest.mark.parametrize(
    ("inputs", "optimizer", "rival"), [("order", "muon", ""), ("faces", "soap", ""), ("faces", "muon", "match")]
)
def test_what_needs_the_host_is_known_to(inputs, optimizer, rival):
    loop = a_loop(Spec.of(cards=3), inputs, optimizer=optimizer)
    if rival:
        loop.seat_rivals([seat_for(war_agents.load(rival), loop.spec, CPU, Modes())])
    loop.update(Schedule(learning_rate=0.01))
    assert not loop.stays_on_device
    with pytest.raises(NotCapturable), nothing_from_the_host():
        loop._update()


def test_muon_steps_a_hidden_layer_equally_in_every_direction():
    torch.manual_seed(0)
    weight = torch.nn.Parameter(torch.zeros(20, 50))
    weight.grad = torch.randn(20, 50) * torch.logspace(0, -1.5, 20)[:, None]
    Muon([weight], lr=1.0).step()
    singular_values = torch.linalg.svdvals(weight.detach())
    assert singular_values.min() > 0.5 * singular_values.max() and (weight * weight.grad).sum() < 0
    assert weight.square().mean().sqrt().item() == pytest.approx(0.2, rel=0.25)


def test_the_league_keeps_the_latest_versions():
    keys = {"league_share": 0.5, "league_size": 2, "league_every": 24}
    config = {"learner": "self-play", "steps": 100, "game": {"cards": 3}, "ppo": {"envs": 8}, "self_play": keys}
    learner = SelfPlayLearner(war_training.load_config(config))
    versions = []
    for _ in range(3):
        learner.advance()
        versions.append(learner.loop.policy[0].weight.detach().clone())
    assert all(torch.equal(kept[0].weight, version) for kept, version in zip(learner.league, versions[1:], strict=True))
    assert learner._rival_chances() == [0.25, 0.25]
