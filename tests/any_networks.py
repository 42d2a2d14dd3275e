"""Networks that are more than a chain of layers, and a learner that trains them."""

import sys
from pathlib import Path

import torch
from torch import nn

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from magnetic_learner import MagneticLearner


class Tokens(nn.Module):
    """Reads its inputs as four tokens. Any leading axes are the batch."""

    def __init__(self, kind, inputs, outputs, width=16):
        super().__init__()
        self.kind, self.embed, self.head = kind, nn.Linear(inputs, 4 * width), nn.Linear(width, outputs)
        self.norm = nn.LayerNorm(width)
        self.body = {
            "gru": lambda: nn.GRU(width, width, batch_first=True),
            "transformer": lambda: nn.TransformerEncoderLayer(width, 2, 2 * width, 0.1, "gelu", batch_first=True),
            "convolution": lambda: nn.Sequential(nn.Conv1d(4, 8, 3, padding=1), nn.BatchNorm1d(8), nn.GELU()),
        }[kind]()

    def forward(self, x):
        read = self.body(self.embed(x).reshape(-1, 4, self.head.in_features))
        features = read[0][:, -1] if self.kind == "gru" else read.mean(dim=1)
        return self.head(self.norm(features)).reshape(*x.shape[:-1], -1)


KINDS = ("gru", "transformer", "convolution")


class TokensLearner(MagneticLearner):
    class Settings(MagneticLearner.Settings):
        kind: str = "gru"

    def __init__(self, config):
        super().__init__(config)
        sizes = self.settings.kind, self.inputs.size(self.spec), self.spec.cards
        self.policy, self.magnet = Tokens(*sizes), Tokens(*sizes).requires_grad_(False)
        self.optimizer = torch.optim.Adam([*self.policy.parameters(), *self.critic.parameters()])
