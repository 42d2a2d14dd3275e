"""Neural fictitious self-play (Heinrich and Silver, 2016): OpenSpiel's own, on our game, as a learner.

It needs `pip install open_spiel dm-tree`. Run it with `war train examples/nfsp_learner.yaml`.
OpenSpiel offers no way to a learner's buffers, so `parts` reads private attributes of its release 2.0.
"""

# ruff: noqa: SLF001
import copy

import numpy as np
import torch
from open_spiel.python import rl_environment
from open_spiel.python.pytorch import dqn, nfsp

import war_agents
import war_env
import war_training

GAMES = 100  # in one `advance`


class NfspLearner(war_training.Learner):
    class Settings(war_training.Learner.Settings):
        anticipation: float = 0.3  # the paper's η: the fraction of games in which a seat plays its best response
        learning_rate: float = 3e-3  # of that response's Q-network
        average_learning_rate: float = 3e-3  # of the network that learns the average of those responses
        learn_every: int = 32  # a seat's steps
        batch_size: int = 256
        replay_size: int = 10_000
        reservoir_size: int = 100_000
        exploration: float = 0.1

    def __init__(self, config):
        super().__init__(config)
        self.env = rl_environment.Environment(war_env.open_spiel_game(self.spec))
        self.players = [self.new_player(seat) for seat in range(self.spec.players)]

    def new_player(self, seat):
        settings = self.settings
        (size,) = self.env.observation_spec()["info_state"]
        player = nfsp.NFSP(
            seat,
            size,
            self.spec.cards,
            self.config.network.layers,
            settings.reservoir_size,
            settings.anticipation,
            batch_size=settings.batch_size,
            rl_learning_rate=settings.learning_rate,
            sl_learning_rate=settings.average_learning_rate,
            learn_every=settings.learn_every,
            optimizer_str="adam",
            seed=int(np.random.default_rng([self.seed, seat]).integers(2**31)),
            update_target_network_every=4 * settings.learn_every,
            epsilon_start=settings.exploration,
            epsilon_end=settings.exploration,
        )
        # OpenSpiel's seed never reaches the Q-networks, and it makes its buffers late. A checkpoint needs them now.
        response = player._rl_agent
        for layer in response._q_network.modules():
            if isinstance(layer, torch.nn.Linear):
                layer.reset_parameters()
        response._target_q_network.load_state_dict(response._q_network.state_dict())

        seen, legal = np.zeros(size, np.float32), np.zeros(self.spec.cards, bool)
        move = dqn.Transition(seen, np.int64(0), np.float32(0), seen, np.False_, legal)
        choice = nfsp.Transition(seen, legal.astype(np.float32), legal)
        response._replay_buffer = empty(dqn.ReplayBuffer, move, settings.replay_size)
        player._reservoir_buffer = empty(nfsp.ReservoirBuffer, choice, settings.reservoir_size)
        return player

    def advance(self):
        """OpenSpiel's usual loop, in which the players learn as they step."""
        self.env.seed(self.seed % 2**32)
        for player in self.players:
            player._sample_episode_policy()  # The last `advance` drew one too, but a checkpoint doesn't keep it.
        for _ in range(GAMES):
            time_step = self.env.reset()
            while not time_step.last():
                player = self.players[time_step.current_player()]
                time_step = self.env.step([player.step(time_step).action])
            for player in self.players:
                player.step(time_step)
        self.steps += GAMES * self.spec.players * self.spec.cards
        return {}

    def export(self):
        """Each seat has its own average policy, and the agent plays each game by one of them."""
        return war_agents.mixture([self.average_policy(player) for player in self.players])

    def average_policy(self, player):
        modules = copy.deepcopy(player._avg_network).modules()
        first, *rest = (layer for layer in modules if isinstance(layer, torch.nn.Linear | torch.nn.ReLU))
        # OpenSpiel's tensor ends with the seat's bid in this round, which is all 0 while it is still to bid.
        first.weight = torch.nn.Parameter(first.weight[:, : -self.spec.cards])
        first.in_features -= self.spec.cards
        return war_training.as_agent(torch.nn.Sequential(first, *rest), self.spec, "history")

    def parts(self):
        """All that the players keep from one game to the next."""
        parts = []
        for player in self.players:
            response = player._rl_agent
            networks = [player._avg_network, response._q_network, response._target_q_network]
            optimizers = [player._optimizer, response._optimizer]
            buffers = [vars(player._reservoir_buffer), vars(response._replay_buffer)]
            parts.append([networks, optimizers, buffers])
        return parts

    def save(self):
        counts = [[player._iteration, player._rl_agent._iteration] for player in self.players]
        return self.pack(players=self.parts(), counts=counts)

    def restore(self, state):
        counts = [[0, 0] for _ in self.players]
        self.unpack(state, players=self.parts(), counts=counts)
        for player, (own_count, responses_count) in zip(self.players, counts, strict=True):
            player._iteration = own_count
            player._rl_agent._iteration = responses_count


def empty(buffer_class, transition, capacity):
    """A buffer for transitions like this one."""
    fields = (np.zeros((capacity, *field.shape), field.dtype) for field in transition)
    return buffer_class(np.array(capacity), type(transition)(*fields))
