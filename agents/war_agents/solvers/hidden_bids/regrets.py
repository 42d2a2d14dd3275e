"""An equilibrium for two seats, by predictive CFR+ (Farina et al., 2021) with alternating updates.

The seats are alike, so the mean of their two average plans is one strategy that serves both. Each list here has a
`(view, rank, deal)` array for each level.
"""

import numpy as np

from war_agents.solvers.hidden_bids.histories import Part, for_each_part
from war_agents.solvers.hidden_bids.sequence_form import back_up, best_values, ending_values, first_value, plans_of
from war_agents.solvers.hidden_bids.states import InformationStates
from war_env._util.arrays import Array
from war_env._util.compiling import kernel

_RECENCY = 4  # An iteration's weight in the average is its number to this power.


class RegretMinimiser:
    """Two seats that learn against each other.

    Attributes:
        average: The realisation plan that nears an equilibrium.
    """

    def __init__(self, levels: InformationStates) -> None:
        self.levels = levels
        self.iterations = 0
        self.average = self._zeros()
        self._parts: list[Part] = for_each_part(_by_rivals_view, levels.numbered_parts())
        self._weight_so_far = 0.0
        self._regrets = [self._zeros() for _ in range(2)]
        self._mixes = [[level + 1 / level.shape[1] for level in self._zeros()] for _ in range(2)]

    def iterate(self) -> None:
        """Let each seat in turn learn against the other's present mixes."""
        self.iterations += 1
        for seat, rival in ((0, 1), (1, 0)):
            plans = plans_of(self.levels, self._mixes[rival])
            self._add_to_average(plans)
            values = ending_values(self.levels, plans, self._parts)
            for rounds in range(self.levels.last, -1, -1):
                by_state = np.empty_like(values[rounds][:, 0])
                _match_regrets(values[rounds], self._regrets[seat][rounds], self._mixes[seat][rounds], by_state)
                if rounds:
                    back_up(self.levels, rounds, by_state, values)

    def exploitability(self) -> float:
        """That of the average, to the precision of float32."""
        return first_value(best_values(self.levels, ending_values(self.levels, self.average, self._parts)))

    def _add_to_average(self, plans: list[Array]) -> None:
        weight = float(self.iterations) ** _RECENCY
        self._weight_so_far += weight
        for average, plan in zip(self.average, plans, strict=True):
            average += weight / self._weight_so_far * (plan - average)

    def _zeros(self) -> list[Array]:
        return [np.zeros(self.levels.shape(rounds), np.float32) for rounds in range(self.levels.last + 1)]


def _by_rivals_view(part: Part) -> Part:
    """Its histories, sorted such that those with a past that the rival never makes are skipped in long runs."""
    return [(rounds, histories[np.argsort(histories[:, 1])]) for rounds, histories in part]


@kernel
def _match_regrets(values: Array, regrets: Array, mixes: Array, by_state: Array) -> None:
    """Write each state's value under its mix, add up the bids' regrets, and write the next mix.

    That mix follows the regrets as they would be if the latest ones came once more. With none above 0, it stays.
    """
    views, size, deals = values.shape
    zero = np.float32(0)
    for view in range(views):
        for deal in range(deals):
            mean = zero
            for rank in range(size):
                mean += mixes[view, rank, deal] * values[view, rank, deal]
            by_state[view, deal] = mean

            total = zero
            for rank in range(size):
                latest = values[view, rank, deal] - mean
                regrets[view, rank, deal] = max(regrets[view, rank, deal] + latest, zero)
                total += max(regrets[view, rank, deal] + latest, zero)
            if total > 0:
                for rank in range(size):
                    latest = values[view, rank, deal] - mean
                    mixes[view, rank, deal] = max(regrets[view, rank, deal] + latest, zero) / total
