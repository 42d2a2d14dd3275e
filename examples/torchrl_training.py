"""Train one policy for every seat with TorchRL's PPO, on the parallel env. Needs the extra `examples`."""

import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import PettingZooWrapper, check_env_specs
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import war_agents
import war_env

torch.manual_seed(0)
env = PettingZooWrapper(war_env.parallel_env("blitz", illegal="raise"), use_mask=True, seed=0)
check_env_specs(env)

# TorchRL stacks the seats into one group, "player".
OBSERVATION = ("player", "observation", "observation")
size = env.observation_spec[OBSERVATION].shape[-1]
cards = env.full_action_spec[env.action_key].n

network = MLP(size, cards, num_cells=[64, 64])
actor = ProbabilisticActor(
    TensorDictModule(network, [OBSERVATION], [("player", "logits")]),
    in_keys={"logits": ("player", "logits"), "mask": ("player", "action_mask")},
    out_keys=[env.action_key],
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = TensorDictModule(MLP(size, 1, num_cells=[64, 64]), [OBSERVATION], [("player", "state_value")])

ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.05)
ppo.set_keys(
    action=env.action_key,
    reward=env.reward_key,
    value=("player", "state_value"),
    done=("player", "done"),
    terminated=("player", "terminated"),
)
ppo.make_value_estimator(gamma=1.0, lmbda=0.9, time_dim=0)
optimizer = torch.optim.Adam(ppo.parameters(), 3e-3)

for _ in range(12):
    with torch.no_grad():
        rounds = env.rollout(40 * cards, actor, break_when_any_done=False)
        ppo.value_estimator(rounds, params=ppo.critic_network_params, target_params=ppo.target_critic_network_params)
    for _ in range(4):
        losses = ppo(rounds)
        loss = losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


@torch.no_grad()
def trained(positions):
    """The network as a war-env agent."""
    logits = network(torch.from_numpy(positions.observation()))
    is_spent = torch.from_numpy(~positions.legal)
    return logits.masked_fill(is_spent, -torch.inf).softmax(-1).numpy()


(match,) = war_agents.evaluate(trained, against="random", game="blitz")["results"]
print(f"score against random: {match['score']:.2f}")
