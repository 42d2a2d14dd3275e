"""A tree search as an agent, for open or hidden bids. It searches many positions at once, each in a tree of its own.

The method is information set Monte Carlo tree search (Cowling et al., 2012), in which each seat picks its own bid by
UCB, since all bid at once. `search` assumes that its rival searches too, and `TreeSearch("random")` is told otherwise.
From the shell: war eval examples/tree_search.py:search --against random --cards 6 --games 100
"""

import sys

import numpy as np

import war_agents
import war_env

EXPLORATION, HUNCH = 1.5, 0.3
AT_ONCE = 500  # positions, which limits the memory


class Trees:
    """A tree for each position and seat. A node is an observation, kept in a hash table, so none holds a secret."""

    def __init__(self, game, count, nodes, rng):
        self.trees = np.arange(count * game.spec.players).reshape(count, -1)
        self.keys = np.zeros((self.trees.size, 2 * nodes), np.uint64)  # 0 where a slot is free
        self.visits, self.totals = np.zeros((2, *self.keys.shape, game.spec.cards), np.float32)
        self.salt = rng.integers(2**64, size=game.observation_size, dtype=np.uint64)

    def find(self, observations, may_grow):
        """Each observation's slot, whether that holds its node, and whether the node is new."""
        keys = observations.view(np.uint32) @ self.salt | 1
        slots = self.trees, ((keys >> 32) % self.keys.shape[1]).astype(int)
        is_new = may_grow & (self.keys[slots] == 0)
        self.keys[slots] = np.where(is_new, keys, self.keys[slots])
        return slots, self.keys[slots] == keys, is_new


class TreeSearch:
    """Told its `rival`, it looks for the best bid against that agent. Otherwise the rivals search too."""

    depends_on = "history"  # since the rival may

    def __init__(self, rival=None, simulations=1000, seed=0):
        self.rival = None if rival is None else war_agents.load(rival)
        self.simulations, self.rng = simulations, np.random.default_rng(seed)

    def __call__(self, positions):
        mixes, hand_sizes = positions.legal.astype(float), positions.legal.sum(axis=1)
        for size in np.unique(hand_sizes[hand_sizes > 1]):
            rows = np.flatnonzero(hand_sizes == size)
            for part in np.split(rows, range(AT_ONCE, len(rows), AT_ONCE)):
                mixes[part] = self.search(positions[part], size)
        return mixes / mixes.sum(axis=1, keepdims=True)

    def search(self, positions, rounds):
        """Weights for the bids of positions with so many rounds left."""
        game = war_env.functional(positions.spec)
        trees = Trees(game, len(positions), self.simulations, self.rng)
        unit = game.spec.total if game.spec.objective == "points" else 1  # so that returns are from -1 to 1
        for _ in range(self.simulations):
            state = game.sample_states(positions, self.rng)  # new prizes, and new hidden bids
            path, may_grow = [], np.ones(trees.trees.shape, bool)
            for _ in range(rounds - 1):
                observations, masks = game.observe(state)
                slots, is_known, is_new = trees.find(observations, may_grow)
                may_grow &= ~is_new  # A simulation adds one node to a tree.
                visits = trees.visits[slots] * is_known[..., None]
                actions = self.choose(visits, trees.totals[slots], masks, state.prize + state.carry)
                for seat in range(1, game.spec.players) if self.rival else ():
                    actions[:, seat] = self.draw(self.rival(game.positions(state, seat)))
                state, rewards = game.step(state, actions)
                path.append(((*slots, actions), is_known, rewards))
            returns = game.step(state, actions)[1]  # Whatever the action, the last card is played.
            for bids, is_known, rewards in reversed(path):
                returns = returns + rewards
                trees.visits[bids] += is_known
                trees.totals[bids] += is_known * returns / unit
        visits = trees.visits[path[0][0][:2]][:, 0]  # of seat 0's root
        return visits == visits.max(axis=1, keepdims=True) if self.rival else visits

    def choose(self, visits, totals, masks, stakes):
        """An untried bid, or else the one with the highest upper confidence bound.

        Cards near the stake go first, with a bonus that fades. So beyond the tree, play is sensible and not random.
        """
        distances = np.abs(np.arange(1, masks.shape[-1] + 1) - stakes[:, None, None])
        hunch = HUNCH * (self.rng.random(masks.shape) - distances)
        bonus = EXPLORATION * np.sqrt(np.log1p(visits.sum(axis=-1, keepdims=True))) + hunch
        tries = np.maximum(visits, 1)
        bounds = np.where(visits, totals / tries + bonus / np.sqrt(tries), 1000 + hunch)
        return np.where(masks, bounds, -np.inf).argmax(axis=-1)

    def draw(self, mixes):
        return (mixes / self.rng.exponential(size=mixes.shape)).argmax(axis=1)


search = TreeSearch()

if __name__ == "__main__":
    games = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    simulations = int(sys.argv[2]) if len(sys.argv) > 2 else 1000
    for bids, is_hidden in (("open", False), ("hidden", True)):
        agent = TreeSearch("random", simulations)
        report = war_agents.evaluate(agent, "random", games=games, cards=6, hidden_bids=is_hidden)
        print(f"score against random in {games} games with {bids} bids: {report['results'][0]['score']:.2f}")
