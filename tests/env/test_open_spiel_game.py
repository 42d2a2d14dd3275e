"""Our games as an OpenSpiel game."""

import pickle

import numpy as np
import pyspiel
import pytest
from open_spiel.python import rl_environment

import war_env
from war_env import WarError

GAMES = [
    ("tactic", {"cards": 4}),
    ("tactic", {"cards": 2, "objective": "points"}),
    ("tactic", {"cards": 5, "players": 3, "hidden_bids": True, "objective": "points"}),
    ("tactic", {"cards": 4, "ties": "discard", "prize_order": "descending", "hidden_bids": True}),
    ("blitz", {"players": 4}),
]


@pytest.mark.parametrize(("name", "rules"), GAMES)
def test_it_passes_openspiels_own_test(name, rules):
    pyspiel.random_sim_test(war_env.open_spiel_game(name, **rules), num_sims=3, serialize=True, verbose=False)


@pytest.mark.parametrize(("name", "rules"), GAMES)
def test_it_shows_and_pays_what_the_pure_functions_do(name, rules):
    game = war_env.open_spiel_game(name, **rules)
    pure = war_env.functional(name, history=True, **rules)
    rng = np.random.default_rng(0)
    for prizes in pure.deal(rng, 5):
        state = game.new_initial_state()
        ours = pure.start(prizes)
        returns = 0
        for prize in prizes[:-1]:
            if state.is_chance_node():
                state.apply_action(prize - 1)
            observations, masks = pure.observe(ours)
            actions = [rng.choice(np.flatnonzero(mask)) for mask in masks]
            for seat, action in enumerate(actions):
                assert state.current_player() == seat and state.legal_actions_mask() == masks[seat].tolist()
                expected = [*observations[seat], *np.zeros(len(prizes))]
                np.testing.assert_allclose(state.information_state_tensor(), expected, atol=1e-6)
                state.apply_action(action)
            ours, rewards = pure.step(ours, np.array(actions))
            returns += rewards
        returns += pure.step(ours, np.array(actions))[1]
        assert state.is_terminal() and state.returns() == pytest.approx(returns)


@pytest.mark.parametrize("hidden", [False, True])
def test_a_seat_sees_its_own_bid_at_once_and_a_rivals_only_with_open_bids_after_the_round(hidden):
    game = war_env.open_spiel_game(cards=4, prize_order="descending", hidden_bids=hidden)

    def seen(seat, *actions):
        state = game.new_initial_state()
        for action in actions:
            state.apply_action(action)
        return [
            state.information_state_string(seat),
            state.information_state_tensor(seat),
            state.observation_string(seat),
            state.observation_tensor(seat),
        ]

    def differs(one, other):
        return [mine != theirs for mine, theirs in zip(one, other, strict=True)]

    assert differs(seen(1, 0), seen(1, 1)) == [False] * 4
    assert differs(seen(0, 0), seen(0, 1)) == [True] * 4
    assert differs(seen(1, 0, 3), seen(1, 1, 3)) == [not hidden] * 4


def test_it_loads_by_name_and_is_pickled():
    war_env.open_spiel_game()
    game = pyspiel.load_game("python_war(game=blitz,players=3,hidden_bids=True)")
    assert game.spec == war_env.Spec.of("blitz", players=3, hidden_bids=True)
    assert pickle.loads(pickle.dumps(game)).spec == pyspiel.load_game(str(game)).spec == game.spec
    first_step = rl_environment.Environment(game).reset()
    assert len(first_step.observations["info_state"][0]) == game.information_state_tensor_size()


def test_refusals(monkeypatch):
    with pytest.raises(WarError, match="Did you mean 'cards'"):
        war_env.open_spiel_game(card=4)
    state = war_env.open_spiel_game("blitz").new_initial_state()
    with pytest.raises(WarError, match="not among the legal ones"):
        state.apply_action(6)
    monkeypatch.setattr("war_env.envs.open_spiel.find_spec", lambda name: None)
    with pytest.raises(WarError, match="pip install open_spiel"):
        war_env.open_spiel_game()
