"""Matrix games by SciPy's HiGHS, as an outside check."""

import numpy as np
from scipy.optimize import linprog


def highs_value(matrix):
    rows, columns = np.shape(matrix)
    result = linprog(
        [0] * rows + [-1],
        A_ub=np.column_stack([-np.transpose(matrix), np.ones(columns)]),
        b_ub=np.zeros(columns),
        A_eq=[[1] * rows + [0]],
        b_eq=[1],
        bounds=[(0, None)] * rows + [(None, None)],
    )
    return -result.fun
