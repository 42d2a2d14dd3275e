"""Self-play in JAX. The deals, the games and the updates all compile into one program, for a CPU or a GPU.

Since `step` is a pure function, each position tries every pair of bids, and a critic values what follows. The policy
learns the mix whose worst case is best, as in minimax Q-learning (Littman, 1994).
It needs the extra `jax`. Run: python jax_self_play.py [UPDATES] [SEED]
"""

import sys
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
import torch

import war_agents
import war_env
import war_training

UPDATES = int(sys.argv[1]) if len(sys.argv) > 1 else 8000
SEED = int(sys.argv[2]) if len(sys.argv) > 2 else 0
GAMES, LEARNING_RATE, EXPLORATION = 64, 6e-3, 0.5
SOFTNESS, FINAL_SOFTNESS = 0.1, 0.01  # of the worst case
FILE = "jax_blitz.safetensors"

game = war_env.functional("blitz")
policy_key, critic_key, games_key = jax.random.split(jax.random.key(SEED), 3)


def new_network(key, *widths):
    shapes = list(pairwise([game.observation_size, *widths]))
    keys = jax.random.split(key, len(shapes))
    return [(jax.random.normal(k, (i, o)) / i**0.5, jnp.zeros(o)) for k, (i, o) in zip(keys, shapes, strict=True)]


def forward(network, x):
    for weight, bias in network[:-1]:
        x = jax.nn.relu(x @ weight + bias)
    return x @ network[-1][0] + network[-1][1]


def mix(policy, observations, masks):
    return jax.nn.softmax(forward(policy, observations), where=masks > 0)


def play(policy, key):
    """The states of whole games, with the policy in both seats. Random bids lead to where an exploiter might go."""

    def one_round(state, key):
        observations, masks = game.observe(state)
        chances = (1 - EXPLORATION) * mix(policy, observations, masks) + EXPLORATION * masks / masks.sum(-1)[..., None]
        return game.step(state, jax.random.categorical(key, jnp.log(chances)))[0], state

    keys = jax.random.split(key, game.spec.cards)  # The deal, and each round but the last, which has no choice.
    states = jax.lax.scan(one_round, game.start(game.deal(keys[0], GAMES)), keys[1:])[1]
    return jax.tree.map(jnp.concatenate, states)


def payoffs(critic, state):
    """(seat, own bid, rival's bid): what each seat can expect after this round of one game."""

    def value_after(first, second):
        after, reward = game.step(state, jnp.array([first, second]))
        end, last_reward = game.step(after, jnp.zeros(2, int))  # If one round is left, the result is known.
        return reward[0] + jnp.where(game.is_over(end), last_reward[0], forward(critic, game.observe(after)[0][0])[0])

    actions = jnp.arange(game.spec.cards)
    matrix = jax.vmap(jax.vmap(value_after, (None, 0)), (0, None))(actions, actions)
    return jnp.stack([matrix, -matrix.T])


def loss(networks, observations, masks, matrices, softness):
    """The arrays begin with (position, seat), so `[:, ::-1]` gives the rival's."""
    mixes = mix(networks["policy"], observations, masks)
    by_reply = jnp.einsum("nsa,nsab->nsb", mixes, matrices)
    worst_case = -softness * jax.nn.logsumexp(jnp.where(masks[:, ::-1], -by_reply / softness, -jnp.inf), axis=-1)
    value = jax.lax.stop_gradient((by_reply * mixes[:, ::-1]).sum(-1))
    return (5 * (forward(networks["critic"], observations)[..., 0] - value) ** 2 - worst_case).mean()


def update(learner, step):
    """One batch of games, and one step of Adam."""
    (networks, means, squares), done = learner, step / UPDATES
    states = play(networks["policy"], jax.random.fold_in(games_key, step))
    matrices = jax.vmap(payoffs, (None, 0))(networks["critic"], states)
    softness = SOFTNESS * (FINAL_SOFTNESS / SOFTNESS) ** done
    value, gradients = jax.value_and_grad(loss)(networks, *game.observe(states), matrices, softness)
    means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradients)
    squares = jax.tree.map(lambda s, g: 0.99 * s + 0.01 * g**2, squares, gradients)
    rate = LEARNING_RATE * jnp.minimum(100 * done, 1 - done)
    networks = jax.tree.map(lambda w, m, s: w - rate * m / (s**0.5 + 1e-8), networks, means, squares)
    return (networks, means, squares), value


def as_agent(network):
    """The same layers as a torch module, which is what an agent file is made from."""
    layers = []
    for weight, bias in network:
        linear = torch.nn.Linear(*weight.shape)
        linear.load_state_dict({"weight": torch.tensor(np.array(weight.T)), "bias": torch.tensor(np.array(bias))})
        layers += [linear, torch.nn.ReLU()]
    return war_training.as_agent(torch.nn.Sequential(*layers[:-1]), game.spec)


networks = {"policy": new_network(policy_key, 128, 128, game.spec.cards), "critic": new_network(critic_key, 64, 64, 1)}
learner = networks, *[jax.tree.map(jnp.zeros_like, networks)] * 2
train = jax.jit(lambda learner, steps: jax.lax.scan(update, learner, steps))
for steps in np.split(np.arange(UPDATES), range(1000, UPDATES, 1000)):
    learner, losses = train(learner, steps)
    print(f"{steps[-1] + 1:,} of {UPDATES:,} updates, loss {losses.mean():.3f}", flush=True)

war_agents.save(as_agent(learner[0]["policy"]), FILE)
print(f"exact exploitability of {FILE}: {war_agents.exploit(FILE)['exploitability']:.3f}")
