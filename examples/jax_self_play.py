"""Self-play in JAX. The deals, the games and the updates all compile into one program, for a CPU or a GPU.

Since `step` is a pure function, each position tries every pair of bids, and a critic values what follows. The policy
learns the mix whose worst case is best, as in minimax Q-learning (Littman, 1994).
It needs the extra `jax`, and never loads torch. Run: python jax_self_play.py [UPDATES] [SEED]
"""

import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import onnx
from onnx import helper, numpy_helper

import war_agents
import war_env

UPDATES = int(sys.argv[1]) if len(sys.argv) > 1 else 8000
SEED = int(sys.argv[2]) if len(sys.argv) > 2 else 0
GAMES = 64  # for each update
LEARNING_RATE = 6e-3
EXPLORATION = 0.5  # the chance of a random bid
TEMPERATURE = 0.1  # of the soft minimum that stands for the worst case
FINAL_TEMPERATURE = 0.01
FILE = "jax_blitz.safetensors"

game = war_env.functional("blitz")
policy_key, critic_key, games_key = jax.random.split(jax.random.key(SEED), 3)


def new_network(key, *widths):
    """A weight matrix and a bias for each layer."""
    shapes = list(pairwise([game.observation_size, *widths]))
    layers = []
    for layer_key, (inputs, outputs) in zip(jax.random.split(key, len(shapes)), shapes, strict=True):
        weight = jax.random.normal(layer_key, (inputs, outputs)) / inputs**0.5
        layers.append((weight, jnp.zeros(outputs)))
    return layers


def forward(network, x):
    for weight, bias in network[:-1]:
        x = jax.nn.relu(x @ weight + bias)
    weight, bias = network[-1]
    return x @ weight + bias


def mix(policy, observations, masks):
    return jax.nn.softmax(forward(policy, observations), where=masks > 0)


def play(policy, key):
    """The states of whole games, with the policy in both seats. Random bids lead to where an exploiter might go."""

    def one_round(state, key):
        observations, masks = game.observe(state)
        hand_sizes = masks.sum(-1)[..., None]
        chances = (1 - EXPLORATION) * mix(policy, observations, masks) + EXPLORATION * masks / hand_sizes
        next_state, _ = game.step(state, jax.random.categorical(key, jnp.log(chances)))
        return next_state, state

    keys = jax.random.split(key, game.spec.cards)  # The deal, and each round but the last, which has no choice.
    first_state = game.start(game.deal(keys[0], GAMES))
    _, states = jax.lax.scan(one_round, first_state, keys[1:])
    return jax.tree.map(jnp.concatenate, states)


def payoffs(critic, state):
    """(seat, own bid, rival's bid): what each seat can expect after this round of one game."""

    def value_after(first_bid, second_bid):
        after, rewards = game.step(state, jnp.array([first_bid, second_bid]))
        end, last_rewards = game.step(after, jnp.zeros(2, int))  # If one round is left, the result is known.
        observations, _ = game.observe(after)
        estimate = forward(critic, observations[0])[0]
        return rewards[0] + jnp.where(game.is_over(end), last_rewards[0], estimate)

    actions = jnp.arange(game.spec.cards)
    against_each_bid = jax.vmap(value_after, (None, 0))
    matrix = jax.vmap(against_each_bid, (0, None))(actions, actions)
    return jnp.stack([matrix, -matrix.T])


def loss(networks, observations, masks, matrices, temperature):
    """The arrays begin with (position, seat), so `[:, ::-1]` gives the rival's."""
    mixes = mix(networks["policy"], observations, masks)
    by_reply = jnp.einsum("nsa,nsab->nsb", mixes, matrices)  # what the mix earns against each of the rival's bids
    exponents = jnp.where(masks[:, ::-1], -by_reply / temperature, -jnp.inf)
    worst_case = -temperature * jax.nn.logsumexp(exponents, axis=-1)

    value_targets = jax.lax.stop_gradient((by_reply * mixes[:, ::-1]).sum(-1))
    value_errors = forward(networks["critic"], observations)[..., 0] - value_targets
    return (5 * value_errors**2 - worst_case).mean()


def update(learner, step):
    """One batch of games, and one step of Adam, whose two moments are `means` and `squares`."""
    networks, means, squares = learner
    fraction_done = step / UPDATES
    states = play(networks["policy"], jax.random.fold_in(games_key, step))
    matrices = jax.vmap(payoffs, (None, 0))(networks["critic"], states)
    temperature = TEMPERATURE * (FINAL_TEMPERATURE / TEMPERATURE) ** fraction_done
    mean_loss, gradients = jax.value_and_grad(loss)(networks, *game.observe(states), matrices, temperature)

    means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradients)
    squares = jax.tree.map(lambda s, g: 0.99 * s + 0.01 * g**2, squares, gradients)
    rate = LEARNING_RATE * jnp.minimum(100 * fraction_done, 1 - fraction_done)
    networks = jax.tree.map(lambda w, m, s: w - rate * m / (s**0.5 + 1e-8), networks, means, squares)
    return (networks, means, squares), mean_loss


@jax.jit
def train(learner, steps):
    return jax.lax.scan(update, learner, steps)


def as_onnx(network):
    """`forward` as an ONNX model. A converter can write one for a network with other layers."""
    nodes = []
    weights = []
    for depth, (weight, bias) in enumerate(network):
        weights.append(numpy_helper.from_array(np.array(weight), f"weight{depth}"))
        weights.append(numpy_helper.from_array(np.array(bias), f"bias{depth}"))
        nodes.append(helper.make_node("Gemm", [f"in{depth}", f"weight{depth}", f"bias{depth}"], [f"out{depth}"]))
        nodes.append(helper.make_node("Relu", [f"out{depth}"], [f"in{depth + 1}"]))
    nodes.pop()  # The logits get no ReLU.

    inputs = helper.make_tensor_value_info("in0", onnx.TensorProto.FLOAT, ["batch", game.observation_size])
    logits = helper.make_tensor_value_info(nodes[-1].output[0], onnx.TensorProto.FLOAT, ["batch", game.spec.cards])
    graph = helper.make_graph(nodes, "policy", [inputs], [logits], weights)
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 18)])


def as_agent(network):
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(as_onnx(network), Path(folder, "policy.onnx"))
        return war_agents.from_onnx(Path(folder, "policy.onnx"), game.spec)


networks = {"policy": new_network(policy_key, 128, 128, game.spec.cards), "critic": new_network(critic_key, 64, 64, 1)}
zeros = jax.tree.map(jnp.zeros_like, networks)
learner = (networks, zeros, zeros)
for start in range(0, UPDATES, 1000):
    stop = min(start + 1000, UPDATES)
    learner, losses = train(learner, np.arange(start, stop))
    networks, _, _ = learner
    agent = as_agent(networks["policy"])
    exploitability = war_agents.exploit(agent)["exploitability"]
    print(f"{stop:,} of {UPDATES:,} updates, loss {losses.mean():.3f}, exploitability {exploitability:.3f}", flush=True)

war_agents.save(agent, FILE)
print(f"exact exploitability of {FILE}: {war_agents.exploit(FILE)['exploitability']:.3f}")
