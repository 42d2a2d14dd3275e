"""A user's learner, whose half-finished runs are among the stored samples. Its state has each kind of part."""

import numpy as np
import torch

import war_agents
import war_training


class Drifting(war_training.Learner):
    """It learns nothing, but every part of its state moves the weights."""

    def __init__(self, config):
        super().__init__(config)
        self.size = war_agents.inputs("faces").size(self.spec)
        self.network = torch.nn.Linear(self.size, self.spec.cards)
        self.optimizer = torch.optim.Adam(self.network.parameters(), 0.1)
        self.scheduler = torch.optim.lr_scheduler.StepLR(self.optimizer, 2)
        self.target = torch.zeros(self.spec.cards)
        self.visits = np.zeros(2, np.int64)

    def parts(self):
        names = ("network", "optimizer", "scheduler", "target", "visits")
        return {name: getattr(self, name) for name in names}

    def advance(self):
        self.visits += (1, 2)
        self.target += torch.randn(self.spec.cards) / self.visits[1]
        loss = (self.network(torch.randn(8, self.size)) - self.target).square().mean()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        self.scheduler.step()
        self.steps += 40
        return {"loss": loss}

    def export(self):
        return war_training.as_agent(self.network, self.spec, "faces")

    def save(self):
        return self.pack(**self.parts())

    def restore(self, state):
        self.unpack(state, **self.parts())
