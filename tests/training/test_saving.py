"""Anyone's network becomes an agent file that plays as it does, without torch."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from sb3_contrib import ARS, QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

import war_agents
import war_env
from war_agents.networks import tensor_file
from war_env import Spec, WarError
from war_env.bidding.positions import joined
from war_training import WarVecEnv, as_agent


class Extractor(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 9)
        self.layers = nn.Sequential(nn.Linear(space.shape[0], 9), nn.LayerNorm(9), nn.GELU())

    def forward(self, observations):
        return self.layers(observations)


OWN_LSTM = {"features_extractor_class": Extractor, "lstm_hidden_size": 6, "n_lstm_layers": 2}
SPEC, GAMES = Spec.of(cards=5), 40
ON_POLICY, OFF_POLICY = {"n_steps": 5}, {"buffer_size": 100, "learning_starts": 10}
IN_BATCHES = ON_POLICY | {"batch_size": 20}
# The algorithm, its arguments, its policy's, the env's, and whether it is behind VecNormalize.
MODELS = {
    "a2c": (A2C, ON_POLICY, {}, {}, False),
    "ppo": (PPO, IN_BATCHES, {"activation_fn": nn.ReLU}, {"history": True}, True),
    "maskable": (MaskablePPO, IN_BATCHES, {}, {"inputs": "order"}, True),
    "trpo": (TRPO, IN_BATCHES, {}, {"inputs": "order"}, False),
    "dqn": (DQN, OFF_POLICY, {}, {}, True),
    "qr-dqn": (QRDQN, OFF_POLICY, {"n_quantiles": 4, "activation_fn": nn.Tanh}, {"inputs": "order"}, False),
    "ars": (ARS, {"n_delta": 2}, {}, {}, False),
    "lstm": (RecurrentPPO, IN_BATCHES, {"lstm_hidden_size": 6, "n_lstm_layers": 2}, {"history": True}, True),
    "elu": (PPO, IN_BATCHES, {"activation_fn": nn.ELU}, {}, False),
    "own-maskable": (MaskablePPO, IN_BATCHES, {"features_extractor_class": Extractor}, {"inputs": "order"}, True),
    "own-qr-dqn": (QRDQN, OFF_POLICY, {"features_extractor_class": Extractor, "n_quantiles": 4}, {}, False),
    "own-lstm": (RecurrentPPO, IN_BATCHES, OWN_LSTM, {}, True),
    "lstm-order": (RecurrentPPO, IN_BATCHES, {"lstm_hidden_size": 6}, {"inputs": "order"}, False),
}
WITHOUT_TORCH = """
import json, sys
sys.modules["torch"] = None
import war_agents, war_env
games, mixes = war_env.batch("tactic", 40, seed=0, cards=5), {path: [] for path in sys.argv[1:]}
for _ in range(5):
    for path in mixes:
        mixes[path].append(war_agents.load(path)(games.positions(0, history=True)).tolist())
    games.step(list(zip(*(games.act(war_agents.load("random"), seat) for seat in (0, 1)))))
print(json.dumps(mixes))
"""


def rounds():
    """The positions of each round of some seeded games."""
    games = war_env.batch("tactic", GAMES, seed=0, cards=5)
    for _ in range(5):
        yield games.positions(0, history=True)
        games.step(np.column_stack([games.act(war_agents.load("random"), seat) for seat in (0, 1)]))


def model_of(name):
    algorithm, arguments, network, env_options, normalised = MODELS[name]
    envs = WarVecEnv(SPEC, 1 if algorithm is ARS else 4, seed=0, **env_options)
    if normalised:
        envs = VecNormalize(envs)
    policy = "MlpLstmPolicy" if algorithm is RecurrentPPO else "MlpPolicy"
    model = algorithm(policy, envs, policy_kwargs={"net_arch": [8, 8], **network}, seed=0, **arguments).learn(40)
    for parameter in model.policy.parameters():
        nn.init.normal_(parameter, std=0.4)
    return model, war_agents.inputs("history" if env_options.get("history") else env_options.get("inputs", "faces"))


@torch.no_grad()
def stepped_mixes(model, inputs):
    """What the model itself does in `rounds`, with a spent card replaced by the lowest."""
    policy, statistics = model.policy, model.get_vec_normalize_env()
    state = (torch.zeros(policy.lstm_actor.num_layers, GAMES, 6),) * 2 if isinstance(model, RecurrentPPO) else None
    for positions in rounds():
        seen, masks = inputs.encode(positions), inputs.masks(positions)
        seen = statistics.normalize_obs(seen) if statistics else seen
        if state:
            distribution, state = policy.get_distribution(torch.tensor(seen), state, torch.zeros(GAMES))
        elif isinstance(model, MaskablePPO):
            distribution = policy.get_distribution(torch.tensor(seen), masks.copy())
        elif hasattr(policy, "get_distribution"):
            distribution = policy.get_distribution(torch.tensor(seen))
        else:
            distribution = None
        outputs = (
            distribution.distribution.probs.numpy()
            if distribution
            else np.eye(5)[model.predict(seen, deterministic=True)[0]]
        )
        mixes = np.zeros((GAMES, 5))
        for output in range(5):
            cards = np.where(
                masks[:, output], inputs.actions(positions, np.full(GAMES, output)), positions.legal.argmax(1)
            )
            mixes[np.arange(GAMES), cards] += outputs[:, output]
        yield mixes


class Own(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.last, self.first, self.middle = nn.Linear(8, 5, bias=False), nn.Linear(size, 8), nn.Linear(8, 8)
        self.dropout = nn.Dropout()

    def forward(self, x):
        return self.last(self.middle(self.dropout(torch.relu(self.first(x)))).tanh()).log_softmax(-1)


@pytest.mark.slow
def test_each_file_gives_its_models_probabilities_without_torch(tmp_path):
    expected = {}
    for name in MODELS:
        model, inputs = model_of(name)
        expected[f"{tmp_path}/{name}"] = mixes = list(stepped_mixes(model, inputs))
        np.testing.assert_allclose([war_agents.load(model)(positions) for positions in rounds()], mixes, atol=1e-5)
        war_agents.save(model, tmp_path / name, cards=5)
    for name in ("order", "faces", "history"):
        inputs = war_agents.inputs(name)
        module = Own(inputs.size(SPEC))
        war_agents.save(as_agent(module, SPEC, inputs=name), tmp_path / name)
        assert module.training
        logits = ((p, module.eval()(torch.tensor(inputs.encode(p))).detach()) for p in rounds())
        masked = ((p, own.masked_fill(torch.tensor(~inputs.masks(p)), -np.inf).softmax(1)) for p, own in logits)
        expected[f"{tmp_path}/{name}"] = [inputs.by_card(p, mixes.numpy()) for p, mixes in masked]
    played = json.loads(subprocess.check_output([sys.executable, "-c", WITHOUT_TORCH, *expected]))
    for path, mixes in expected.items():
        np.testing.assert_allclose(played[path], mixes, atol=1e-5, rtol=0, err_msg=path)


def test_a_recurrent_model_plays_as_a_history_agent_in_games_at_different_rounds(tmp_path):
    model, inputs = model_of("lstm-order")
    model.save(tmp_path / "model")
    name = f"sb3:{tmp_path}/model.zip"
    war_agents.save(name, tmp_path / "agent", cards=5)
    mixed = joined([positions[turn : turn + 2] for turn, positions in enumerate(rounds())])
    expected = np.concatenate([mixes[turn : turn + 2] for turn, mixes in enumerate(stepped_mixes(model, inputs))])
    for agent in map(war_agents.load, (name, tmp_path / "agent")):
        assert agent.depends_on == "history"
        np.testing.assert_allclose(agent(mixed), expected, atol=1e-5)


def test_mistakes_in_saving_are_explained(tmp_path):
    agent, (file, notes) = as_agent(nn.Linear(24, 5), SPEC), (tmp_path / "agent", tmp_path / "notes")
    notes.write_text("mine")
    for call, message in [
        (lambda: as_agent(nn.Linear(24, 5), SPEC, "order"), "has 24 inputs and 5 outputs, but .* needs 58 and 5"),
        (lambda: as_agent(nn.Linear(24, 5), SPEC, "ordre"), "Did you mean 'order'"),
        (lambda: war_agents.save(agent, file, ties="discard"), "brings its own rules"),
        (lambda: war_agents.save("stake", file), "has no weights"),
        (lambda: war_agents.save(model_of("a2c")[0], file), "--cards 5"),
        (lambda: war_agents.save(agent, notes), "not an agent file"),
        (lambda: war_agents.inputs("order").actions(next(rounds()), np.full(GAMES, 5)), "from 0 to 4"),
        (lambda: war_agents.inputs("order").by_card(next(rounds()), np.ones((2, 2))), "of shape"),
    ]:
        with pytest.raises(WarError, match=message):
            call()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_even_the_plainest_network_is_written_in_todays_format(tmp_path):
    war_agents.save(nn.Sequential(nn.Linear(24, 3), nn.ReLU(), nn.Linear(3, 5)), tmp_path / "agent", cards=5)
    header = tensor_file.read(tmp_path / "agent", 4).header
    assert header["format"] == 4
    assert header["settings"] == {"inputs": "faces", "activations": ["relu", "none"], "masked": True, "greedy": False}
