"""A saved network beside the same module in torch, as agents: their speeds on every core, and how far they differ."""

import sys
from pathlib import Path

import numpy as np
import torch

import war_agents
import war_env
import war_training
from recording import report
from timing import rates

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from any_networks import KINDS, Tokens


def compared(kind):
    """In the third round of 10-card Tactic, with tokens of 64."""
    games = war_env.batch("tactic", 4096, seed=0)
    for _ in range(3):
        games.step(np.column_stack([games.act(war_agents.load("random"), seat) for seat in (0, 1)]))
    positions, module = games.positions(0), Tokens(kind, war_agents.inputs("faces").size(games.spec), 10, 64).eval()
    saved = war_training.as_agent(module, games.spec)

    @torch.no_grad()
    def in_torch(positions):
        logits = module(torch.from_numpy(positions.observation()))
        return logits.masked_fill(torch.from_numpy(~positions.legal), -np.inf).softmax(1).numpy()

    row = {"difference": float(np.abs(saved(positions) - in_torch(positions)).max())}
    for size in (1, 64, 4096):
        batch = positions[:size]
        ours, theirs = rates(*(lambda agent=agent, batch=batch: len(agent(batch)) for agent in (saved, in_torch)))
        row[str(size)] = ours / theirs
    return row


if __name__ == "__main__":
    torch.manual_seed(0)
    report("any_network", ((kind, compared(kind)) for kind in KINDS), timed=True)
