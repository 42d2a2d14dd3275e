"""A template for your own learner: magnetic mirror descent (Sokota et al., 2023), in self-play.

It is a policy gradient with two brakes on the circling around an equilibrium: an entropy bonus, and a pull toward
a slowly moving copy of the policy, the magnet. Run it with `war train examples/magnetic_learner.yaml`.
"""

import copy
from itertools import pairwise

import numpy as np
import torch

import war_agents
import war_env
import war_training


def network(*widths):
    layers = [part for pair in pairwise(widths) for part in (torch.nn.Linear(*pair), torch.nn.ReLU())]
    return torch.nn.Sequential(*layers[:-1])


class MagneticLearner(war_training.Learner):
    class Settings(war_training.Learner.Settings):  # the keys under `options`
        games: int = 256  # for each gradient step
        learning_rate: float = 3e-3  # It falls linearly to 0.
        entropy: float = 0.05
        final_entropy: float = 0.02
        pull: float = 0.2  # the weight of the KL divergence from the magnet
        magnet_rate: float = 0.01  # how far the magnet moves toward the policy in each step
        gae_lambda: float = 0.1

    def __init__(self, config):
        super().__init__(config)
        self.inputs = war_agents.inputs(config.network.inputs)
        widths = self.inputs.size(self.spec), *config.network.layers
        self.policy, self.critic = network(*widths, self.spec.cards), network(*widths, 1)
        self.policy, self.critic = self.policy.to(self.device), self.critic.to(self.device)
        self.magnet = copy.deepcopy(self.policy).requires_grad_(False)
        self.optimizer = torch.optim.Adam([*self.policy.parameters(), *self.critic.parameters()], betas=(0.0, 0.99))

    def advance(self):
        """Play a batch of games in every seat, and take one gradient step. Tensors are (round, seat, game, ...)."""
        seen, legal, chosen, rewards = map(torch.stack, zip(*self.play(), strict=True))
        settings, done = self.settings, self.steps / self.config.steps
        values, advantages, following = self.critic(seen)[..., 0], torch.zeros_like(rewards), 0.0
        for turn in reversed(range(self.spec.cards)):
            advantages[turn] = rewards[turn] + following - values[turn].detach()
            following = values[turn].detach() + settings.gae_lambda * advantages[turn]
        log_p, log_magnet = (net(seen).masked_fill(~legal, -1e8).log_softmax(-1) for net in (self.policy, self.magnet))
        entropy, divergence = -(log_p.exp() * log_p).sum(-1), (log_p.exp() * (log_p - log_magnet)).sum(-1)
        bonus = settings.entropy + done * (settings.final_entropy - settings.entropy)
        gain = advantages * log_p.gather(-1, chosen[..., None])[..., 0] + bonus * entropy - settings.pull * divergence
        value_loss = (values - (values.detach() + advantages)).square().mean()
        self.optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - done)
        self.optimizer.zero_grad()
        (value_loss - gain.mean()).backward()
        self.optimizer.step()
        for slow, fast in zip(self.magnet.parameters(), self.policy.parameters(), strict=True):
            slow.lerp_(fast.detach(), settings.magnet_rate)
        self.steps += chosen.numel()
        return {"entropy": entropy.mean(), "value_loss": value_loss}

    @torch.no_grad()
    def play(self):
        """Each round's inputs, legal outputs, chosen outputs and rewards."""
        games = war_env.BiddingBatch(self.spec, self.settings.games, self.seed)
        for _ in range(self.spec.cards):
            seats = [games.positions(seat, history=self.inputs.name == "history") for seat in range(self.spec.players)]
            seen = torch.tensor(np.array([self.inputs.encode(positions) for positions in seats]), device=self.device)
            legal = torch.tensor(np.array([self.inputs.masks(positions) for positions in seats]), device=self.device)
            chosen = torch.distributions.Categorical(logits=self.policy(seen).masked_fill(~legal, -1e8)).sample()
            step = games.step(np.column_stack(list(map(self.inputs.actions, seats, chosen.cpu().numpy()))), seats=0)
            yield seen, legal, chosen, torch.tensor(step.reward.T, dtype=torch.float32, device=self.device)

    def export(self):
        return war_training.as_agent(self.magnet, self.spec, self.inputs.name)

    def save(self):
        return self.pack(policy=self.policy, critic=self.critic, magnet=self.magnet, optimizer=self.optimizer)

    def restore(self, state):
        self.unpack(state, policy=self.policy, critic=self.critic, magnet=self.magnet, optimizer=self.optimizer)

    def start_from(self, agent):  # only for `init`
        self.load_weights(agent, self.policy, self.magnet)
