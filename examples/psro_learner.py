"""Policy-space response oracles (Lanctot et al., 2017), with exact responses and exact payoffs: the double oracle.

It suits a small game for two. Run it with `war train examples/psro_learner.yaml`.
"""

import tempfile
from pathlib import Path

import numpy as np
from scipy.optimize import linprog

import war_agents
import war_env
import war_training


def equilibrium(payoffs):
    """Weights for the agents, such that none of them beats the mixture. The game is symmetric, so its value is 0."""
    count = len(payoffs)
    solution = linprog(
        c=np.zeros(count),  # Any weights that meet the constraints will do.
        A_ub=-payoffs.T,  # The mixture gets at least 0 against each agent.
        b_ub=np.zeros(count),
        A_eq=np.ones((1, count)),  # The weights add up to 1.
        b_eq=[1],
    )
    return solution.x.clip(0)


class PsroLearner(war_training.Learner):
    step_unit = "best responses"

    @classmethod
    def check(cls, config):
        if config.game.spec.players != 2:
            raise war_env.WarError("This PSRO solves a matrix game, so it needs two players. Set game.players to 2.")

    def __init__(self, config):
        super().__init__(config)
        # The seed decides the first agent, and so all the rest: it answers a player with random likings for the cards.
        likings = np.random.default_rng(self.seed).dirichlet(np.ones(self.spec.cards))

        def first_rival(positions):
            weights = positions.legal * likings
            return weights / weights.sum(axis=1, keepdims=True)

        self.population = [war_agents.best_response(first_rival, **self.spec.options)]
        self.payoffs = np.zeros((1, 1))  # [i, j] is agent i's mean return against agent j.

    def advance(self):
        """The best response to the mixture joins the population, with a row and a column of its own."""
        mixture = self.export()
        response = war_agents.best_response(mixture)
        matches = war_agents.evaluate(response, self.population, exact=True)["results"]
        returns = np.array([match["mean_return"] for match in matches])

        self.population.append(response)
        self.payoffs = np.block([[self.payoffs, -returns[:, None]], [returns, 0]])
        self.steps += 1
        return {"members": len(mixture.members)}

    def export(self):
        """The agents so far, mixed as well as possible."""
        return war_agents.mixture(dict(zip(self.population, equilibrium(self.payoffs), strict=True)))

    def save(self):
        """The population is kept as the bytes of one agent file."""
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "population.safetensors")
            war_agents.save(war_agents.mixture(self.population), file)
            return {"population": np.fromfile(file, np.uint8), "payoffs": self.payoffs}

    def restore(self, state):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "population.safetensors")
            state["population"].tofile(file)
            self.population = war_agents.load(file).members
        self.payoffs = state["payoffs"]
