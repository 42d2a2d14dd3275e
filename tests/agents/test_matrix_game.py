import numpy as np
import pytest

from highs import highs_value
from war_agents.solvers.one_round.matrix_game import solve_all


def matrices(kind, count, rows, columns):
    rng = np.random.default_rng(rows * columns)
    games = rng.uniform(-1, 1, (count, rows, columns))
    if kind == "generic":
        return games
    if kind == "three values":
        return games.round()
    games = np.take_along_axis(games.round(1), rng.integers(0, rows, (count, rows, 1)), axis=1)
    games = np.take_along_axis(games, rng.integers(0, columns, (count, 1, columns)), axis=2)
    noise = rng.normal(size=games.shape) * 10 ** rng.uniform(-14, -4, (count, 1, 1))
    return games if kind == "equal rows" else games + noise


@pytest.mark.parametrize("shape", [(1, 4), (2, 2), (3, 7), (6, 4), (10, 10), (13, 13)])
@pytest.mark.parametrize(
    ("kind", "tolerance"), [("generic", 1e-10), ("three values", 1e-10), ("equal rows", 1e-10), ("nearly equal", 1e-5)]
)
def test_against_highs_and_by_duality(kind, tolerance, shape):
    games = matrices(kind, 3000, *shape)
    values, mixes = solve_all(games)
    _, replies = solve_all(-games.transpose(0, 2, 1))
    assert (mixes >= 0).all()
    np.testing.assert_allclose(mixes.sum(axis=1), 1)
    np.testing.assert_allclose(np.einsum("ni,nij->nj", mixes, games).min(axis=1), values, atol=tolerance)
    np.testing.assert_allclose(np.einsum("nij,nj->ni", games, replies).max(axis=1), values, atol=tolerance)
    np.testing.assert_allclose(values[:20], [highs_value(game) for game in games[:20]], atol=1e-6)
