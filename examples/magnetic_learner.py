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
    layers = []
    for inputs, outputs in pairwise(widths):
        layers += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1])  # The outputs get no ReLU.


def legal_logits(policy, observations, masks):
    return policy(observations).masked_fill(~masks, -1e8)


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
        widths = [self.inputs.size(self.spec), *config.network.layers]
        self.policy = network(*widths, self.spec.cards).to(self.device)
        self.critic = network(*widths, 1).to(self.device)
        self.magnet = copy.deepcopy(self.policy).requires_grad_(False)
        self.optimizer = torch.optim.Adam([*self.policy.parameters(), *self.critic.parameters()], betas=(0.0, 0.99))

    def advance(self):
        """Play a batch of games in every seat, and take one gradient step. Tensors are (round, seat, game, ...)."""
        settings = self.settings
        fraction_done = self.steps / self.config.steps
        observations, masks, choices, rewards = self.play()

        values = self.critic(observations)[..., 0]
        advantages = self.advantages(rewards, values.detach())
        value_targets = values.detach() + advantages
        value_loss = (values - value_targets).square().mean()

        log_probs = legal_logits(self.policy, observations, masks).log_softmax(-1)
        magnet_log_probs = legal_logits(self.magnet, observations, masks).log_softmax(-1)
        entropy = -(log_probs.exp() * log_probs).sum(-1)
        divergence = (log_probs.exp() * (log_probs - magnet_log_probs)).sum(-1)
        entropy_weight = settings.entropy + fraction_done * (settings.final_entropy - settings.entropy)
        chosen_log_probs = log_probs.gather(-1, choices[..., None])[..., 0]
        objective = advantages * chosen_log_probs + entropy_weight * entropy - settings.pull * divergence

        self.optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - fraction_done)
        self.optimizer.zero_grad()
        (value_loss - objective.mean()).backward()
        self.optimizer.step()
        for slow, fast in zip(self.magnet.parameters(), self.policy.parameters(), strict=True):
            slow.lerp_(fast.detach(), settings.magnet_rate)

        self.steps += choices.numel()
        return {"entropy": entropy.mean(), "value_loss": value_loss}

    @torch.no_grad()
    def play(self):
        """Whole games: the networks' inputs, their legal outputs, the chosen outputs, and the rewards."""
        games = war_env.BiddingBatch(self.spec, self.settings.games, self.seed)
        rounds = []
        for _ in range(self.spec.cards):
            seats = [games.positions(seat, history=self.inputs.name == "history") for seat in range(self.spec.players)]
            observations = torch.tensor(np.array([self.inputs.encode(seat) for seat in seats]), device=self.device)
            masks = torch.tensor(np.array([self.inputs.masks(seat) for seat in seats]), device=self.device)
            choices = torch.distributions.Categorical(logits=legal_logits(self.policy, observations, masks)).sample()

            # With the inputs "order", an output is a rank in the hand, and the games need its card.
            actions = [self.inputs.actions(*pair) for pair in zip(seats, choices.cpu().numpy(), strict=True)]
            step = games.step(np.column_stack(actions), seats=0)
            rewards = torch.tensor(step.reward.T, dtype=torch.float32, device=self.device)
            rounds.append((observations, masks, choices, rewards))
        return [torch.stack(by_round) for by_round in zip(*rounds, strict=True)]

    def advantages(self, rewards, values):
        """Generalised advantage estimation, without discounting."""
        advantages = torch.zeros_like(rewards)
        later_return = 0.0
        for turn in reversed(range(self.spec.cards)):
            advantages[turn] = rewards[turn] + later_return - values[turn]
            later_return = values[turn] + self.settings.gae_lambda * advantages[turn]
        return advantages

    def export(self):
        return war_training.as_agent(self.magnet, self.spec, self.inputs.name)

    def save(self):
        return self.pack(policy=self.policy, critic=self.critic, magnet=self.magnet, optimizer=self.optimizer)

    def restore(self, state):
        self.unpack(state, policy=self.policy, critic=self.critic, magnet=self.magnet, optimizer=self.optimizer)

    def start_from(self, agent):  # only for `init`
        self.load_weights(agent, self.policy, self.magnet)
