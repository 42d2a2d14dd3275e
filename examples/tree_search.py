"""A tree search as an agent, for open or hidden bids. It searches many positions at once, each in a tree of its own.

The method is information set Monte Carlo tree search (Cowling et al., 2012), in which each seat picks its own bid by
UCB, since all bid at once. `search` assumes that its rival searches too, and `TreeSearch("random")` is told otherwise.
From the shell: war eval examples/tree_search.py:search --against random --cards 6 --games 100
"""

import sys

import numpy as np

import war_agents
import war_env

EXPLORATION = 1.5  # UCB's constant
STAKE_BIAS = 0.3  # how strongly it prefers cards near the stake, before it knows better
UNTRIED = 1000  # the upper confidence bound of a bid that has no visits
AT_ONCE = 500  # positions, which limits the memory


class Trees:
    """A tree for each position and seat. A node is an observation, kept in a hash table, so none holds a secret."""

    def __init__(self, game, count, nodes, rng):
        players = game.spec.players
        self.tree_of_seat = np.arange(count * players).reshape(count, players)
        self.keys = np.zeros((count * players, 2 * nodes), np.uint64)  # (trees, slots), and 0 where a slot is free
        self.visits = np.zeros((*self.keys.shape, game.spec.cards), np.float32)  # for each bid in each node
        self.totals = np.zeros_like(self.visits)  # the sum of the returns after that bid
        self.hash_weights = rng.integers(2**64, size=game.observation_size, dtype=np.uint64)

    def find(self, observations, may_grow):
        """Look up `(count, players, size)` observations, and add a node where `may_grow` and the slot is free.

        Returns their index into the tables, whether each has a node there, and whether that node is new.
        """
        keys = (observations.view(np.uint32) @ self.hash_weights) | 1  # never 0
        slots = ((keys >> 32) % self.keys.shape[1]).astype(int)
        nodes = (self.tree_of_seat, slots)

        is_new = may_grow & (self.keys[nodes] == 0)
        self.keys[nodes] = np.where(is_new, keys, self.keys[nodes])
        is_in_tree = self.keys[nodes] == keys
        return nodes, is_in_tree, is_new


class TreeSearch:
    """Told its `rival`, it looks for the best bid against that agent. Otherwise the rivals search too."""

    depends_on = "history"  # since the rival may

    def __init__(self, rival=None, simulations=1000, seed=0):
        self.rival = None if rival is None else war_agents.load(rival)
        self.simulations = simulations
        self.rng = np.random.default_rng(seed)

    def __call__(self, positions):
        weights = positions.legal.astype(float)
        hand_sizes = positions.legal.sum(axis=1)
        for size in np.unique(hand_sizes[hand_sizes > 1]):
            rows = np.flatnonzero(hand_sizes == size)
            for start in range(0, len(rows), AT_ONCE):
                batch = rows[start : start + AT_ONCE]
                weights[batch] = self.search(positions[batch], size)
        return weights / weights.sum(axis=1, keepdims=True)

    def search(self, positions, rounds):
        """Weights for the bids of positions with so many rounds left."""
        game = war_env.functional(positions.spec)
        trees = Trees(game, len(positions), self.simulations, self.rng)
        for _ in range(self.simulations):
            state = game.sample_states(positions, self.rng)  # new prizes, and new hidden bids
            roots = self.simulate(game, trees, state, rounds)

        visits = trees.visits[roots][:, 0]  # of seat 0
        if self.rival:
            return visits == visits.max(axis=1, keepdims=True)  # A best response has no need to mix.
        return visits

    def simulate(self, game, trees, state, rounds):
        """Play each game to its end, and add the returns to the nodes on the way. Returns the roots."""
        path = []
        may_grow = np.ones(trees.tree_of_seat.shape, bool)
        for _ in range(rounds - 1):
            observations, masks = game.observe(state)
            nodes, is_in_tree, is_new = trees.find(observations, may_grow)
            may_grow &= ~is_new  # A simulation adds one node to a tree.

            visits = np.where(is_in_tree[..., None], trees.visits[nodes], 0)
            actions = self.choose(visits, trees.totals[nodes], masks, state.prize + state.carry)
            if self.rival:
                for seat in range(1, game.spec.players):
                    actions[:, seat] = self.draw(self.rival(game.positions(state, seat)))
            state, rewards = game.step(state, actions)
            path.append((nodes, actions, is_in_tree, rewards))

        _, returns = game.step(state, actions)  # Whatever the action, the last card is played.
        scale = game.spec.total if game.spec.objective == "points" else 1  # so that returns are from -1 to 1
        for nodes, actions, is_in_tree, rewards in reversed(path):
            returns = returns + rewards
            bids = (*nodes, actions)
            trees.visits[bids] += np.where(is_in_tree, 1, 0)
            trees.totals[bids] += np.where(is_in_tree, returns / scale, 0)

        roots, *_ = path[0]
        return roots

    def choose(self, visits, totals, masks, stakes):
        """An untried bid, or else the one with the highest upper confidence bound.

        Cards near the stake go first, with a bonus that fades. So beyond the tree, play is sensible and not random.
        """
        cards = np.arange(1, masks.shape[-1] + 1)
        distances = np.abs(cards - stakes[:, None, None])
        bias = STAKE_BIAS * (self.rng.random(masks.shape) - distances)

        bonus = EXPLORATION * np.sqrt(np.log1p(visits.sum(axis=-1, keepdims=True))) + bias
        tries = np.maximum(visits, 1)
        bounds = np.where(visits > 0, totals / tries + bonus / np.sqrt(tries), UNTRIED + bias)
        return np.where(masks, bounds, -np.inf).argmax(axis=-1)

    def draw(self, mixes):
        """An action from each mix. With exponential noise, each ratio is the largest with just its probability."""
        return (mixes / self.rng.exponential(size=mixes.shape)).argmax(axis=1)


search = TreeSearch()

if __name__ == "__main__":
    games = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    simulations = int(sys.argv[2]) if len(sys.argv) > 2 else 1000
    for bids, is_hidden in (("open", False), ("hidden", True)):
        agent = TreeSearch("random", simulations)
        report = war_agents.evaluate(agent, "random", games=games, cards=6, hidden_bids=is_hidden)
        print(f"score against random in {games} games with {bids} bids: {report['results'][0]['score']:.2f}")
