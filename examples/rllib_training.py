"""Train one policy for every seat with RLlib's PPO and action masks, on the parallel env. Needs `ray[rllib]`."""

import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
from ray.tune.registry import register_env

import war_agents
import war_env


def network(inputs, outputs):
    return torch.nn.Sequential(torch.nn.Linear(inputs, 64), torch.nn.ReLU(), torch.nn.Linear(64, outputs))


class MaskedPolicy(TorchRLModule, ValueFunctionAPI):
    """RLlib masks actions in the module: spent cards get a logit that is never sampled."""

    def setup(self):
        (size,) = self.observation_space["observation"].shape
        self.actor = network(size, self.action_space.n)
        self.critic = network(size, 1)

    def _forward(self, batch, **_):
        seen = batch[Columns.OBS]
        logits = self.actor(seen["observation"])
        is_spent = seen["action_mask"] == 0
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(is_spent, -1e8)}

    def compute_values(self, batch, embeddings=None):
        return self.critic(batch[Columns.OBS]["observation"]).squeeze(-1)


# With illegal="raise", a mask that went missing would stop the run.
register_env("blitz", lambda _: ParallelPettingZooEnv(war_env.parallel_env("blitz", illegal="raise")))
ppo = (
    PPOConfig()
    .environment("blitz", disable_env_checking=True)  # RLlib's checker bids without the mask.
    .env_runners(num_env_runners=0)
    .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
    .rl_module(rl_module_spec=RLModuleSpec(MaskedPolicy))
    .training(gamma=1.0, lr=3e-3, entropy_coeff=0.05, train_batch_size_per_learner=1200, num_epochs=4)
    .debugging(seed=0)
    .build_algo()
)
for _ in range(15):
    ppo.train()
policy = ppo.get_module("shared")


@torch.no_grad()
def trained(positions):
    """The module as a war-env agent."""
    seen = {"observation": torch.tensor(positions.observation()), "action_mask": torch.tensor(positions.legal)}
    logits = policy.forward_inference({Columns.OBS: seen})[Columns.ACTION_DIST_INPUTS]
    return logits.softmax(-1).numpy()


(match,) = war_agents.evaluate(trained, against="random", game="blitz")["results"]
print(f"score against random: {match['score']:.2f}")
ppo.stop()
