"""Nash averaging (Balduzzi et al., 2018): rating agents against the best mix of them all.

A mean score rewards beating whichever agents happen to be many. This rating doesn't change when an agent is
entered twice, or when one that the mix beats is added.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from war_env._util.arrays import Array

_DIGITS = 6


def nash_ranking(
    names: Sequence[str], scores: Sequence[Sequence[float | None]], originals: Sequence[int] | None = None
) -> list[dict[str, Any]]:
    """Each `agent`, best first, with its `weight` in the mix and its `rating`, the margin against the mix.

    A margin is the own score minus the other's. The agents in the mix all rate 0, and are ordered by weight.
    `originals` gives, for each agent, the first that plays like it. Only the originals' scores are read.
    """
    places = np.arange(len(names)) if originals is None else np.array(originals)
    matrix = np.nan_to_num(np.array(scores, np.float64))[np.ix_(places, places)]
    margins = matrix - matrix.T
    # Entropy grows with the number of copies, so agents with the same margins enter as one and split its weight.
    _, first, kinds, copies = np.unique(
        margins.round(12) + 0.0, axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    mix = (max_entropy_nash(margins[np.ix_(first, first)]) / copies)[kinds.ravel()]
    weights = mix.round(_DIGITS) + 0.0  # Adding 0 turns -0 into 0.
    ratings = (margins @ mix).round(_DIGITS) + 0.0
    return [
        {"agent": names[index], "rating": float(ratings[index]), "weight": float(weights[index])}
        for index in np.lexsort((-weights, -ratings))
    ]


def max_entropy_nash(margins: Array) -> Array:
    """The mix `p` of most entropy with `margins @ p <= 0`, for an antisymmetric matrix. It is unique."""
    from scipy.linalg import null_space
    from scipy.optimize import minimize

    margins = margins / (np.abs(margins).max() or 1.0)
    mix = _widest_equilibrium(margins)
    used = mix > -margins @ mix
    # Every equilibrium is level with each agent that any of them uses, so only these directions are open.
    directions = null_space(np.vstack([margins[used][:, used], np.ones(used.sum())]), rcond=1e-9)
    start = mix[used]
    unused_margins = margins[~used][:, used]
    if directions.size:

        def negative_entropy(move: Array) -> tuple[float, Array]:
            weights = np.maximum(start + directions @ move, 1e-12)
            return float(weights @ np.log(weights)), directions.T @ np.log(weights)

        inequalities = np.vstack([np.eye(len(start)), -unused_margins])
        stays_an_equilibrium = {
            "type": "ineq",
            "fun": lambda move: inequalities @ (start + directions @ move),
            "jac": lambda _: inequalities @ directions,
        }
        best = minimize(
            negative_entropy,
            np.zeros(directions.shape[1]),
            jac=True,
            method="SLSQP",
            constraints=stays_an_equilibrium,
            options={"ftol": 1e-14, "maxiter": 1000},
        )
        mix[used] = start + directions @ best.x
    mix = np.where(used, mix.clip(0), 0.0)
    return np.asarray(mix / mix.sum())


def _widest_equilibrium(margins: Array) -> Array:
    """An equilibrium that each agent is either in or loses to: maximise the least of `p - margins @ p`."""
    from scipy.optimize import linprog

    size = len(margins)
    rows = np.block([[margins, np.zeros((size, 1))], [margins - np.eye(size), np.ones((size, 1))]])
    solution = linprog(
        [0.0] * size + [-1.0], A_ub=rows, b_ub=np.zeros(2 * size), A_eq=[[1.0] * size + [0.0]], b_eq=[1.0]
    )
    return np.asarray(solution.x[:size])
