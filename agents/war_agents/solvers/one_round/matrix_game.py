"""Solving zero-sum matrix games of up to 13 by 13, in well under a microsecond on average.

A general LP solver spends thousands of times longer on setting up than this does on solving.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from war_env._util.arrays import Array
from war_env._util.compiling import jitable, kernel

# A workspace has rows of WIDTH numbers. The first 14 hold the game, and then the simplex tableau. The rest are vectors.
WIDTH = 16
_PIVOT_ROW = 14  # scratch for a row operation
_ROW_LABELS = 15  # the variable in each row of the tableau: below WIDTH, a row's slack; from WIDTH on, a column's y
_COLUMN_LABELS = 16  # likewise for its columns
MIX = 17  # the row player's mix

_FEASIBILITY_TOLERANCE = 1e-11  # how far below zero Harris's ratio test lets a variable go, to get a larger pivot
_OPTIMALITY_TOLERANCE = 1e-11  # a reduced cost must be further below zero than this to improve the objective
_SMALLEST_PIVOT = 1e-10
_GREEDY_PIVOTS = 50  # after these, Bland's rule takes over: it is slower, but it can't cycle
_MOST_PIVOTS = 2000
_CACHE_LINE_BYTES = 64


def workspace() -> Array:
    """Scratch space for `solve`, aligned to a cache line. Row `MIX` receives the row player's mix."""
    rows = MIX + 1
    memory = np.zeros((rows + 1) * WIDTH)
    start = (-memory.ctypes.data % _CACHE_LINE_BYTES) // memory.itemsize
    return memory[start : start + rows * WIDTH].reshape(rows, WIDTH)


@intrinsic  # type: ignore[untyped-decorator]
def _combine_rows(typing: Any, work: Any, target: Any, keep: Any, source: Any, add: Any) -> Any:
    """In a kernel, `work[target] = keep * work[target] + add * work[source]`, as vector instructions."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, target_row, keep_factor, source_row, add_factor = arguments
        vector = ir.VectorType(ir.DoubleType(), WIDTH)
        rows = builder.bitcast(context.make_array(work)(context, builder, array).data, vector.as_pointer())

        def scaled(row: Any, factor: Any) -> Any:
            in_first_lane = builder.insert_element(vector(None), factor, ir.IntType(32)(0))
            all_from_first_lane = ir.VectorType(ir.IntType(32), WIDTH)(None)
            in_every_lane = builder.shuffle_vector(in_first_lane, in_first_lane, all_from_first_lane)
            return builder.fmul(builder.load(builder.gep(rows, [row]), align=8), in_every_lane)

        total = builder.fadd(scaled(target_row, keep_factor), scaled(source_row, add_factor))
        builder.store(total, builder.gep(rows, [target_row]), align=8)

    return types.void(work, types.int64, types.float64, types.int64, types.float64), generate


@jitable
def solve(work: Array, rows: int, columns: int) -> float:
    """The value to the row player of the game in `work[:rows, :columns]`, which this overwrites."""
    # The most that the row player can be sure of with one row, and the least that one column can hold it to.
    maximin = -np.inf
    maximin_row = 0
    least = np.inf
    for row in range(np.uint64(rows)):
        worst = np.inf
        for column in range(np.uint64(columns)):
            worst = min(worst, work[row, column])
        maximin_row = int(np.int64(row)) if worst > maximin else maximin_row
        maximin = max(maximin, worst)
        least = min(least, worst)

    minimax = np.inf
    most = -np.inf
    for column in range(np.uint64(columns)):
        best = -np.inf
        for row in range(np.uint64(rows)):
            best = max(best, work[row, column])
        minimax = min(minimax, best)
        most = max(most, best)

    for row in range(WIDTH):
        work[MIX, row] = 0.0
    if maximin >= minimax:  # A saddle point, so nobody needs to mix.
        work[MIX, maximin_row] = 1.0
        return float(maximin)

    span = most - least
    scaled_value = _simplex(work, rows, columns, least, span)
    return float(least + span * (scaled_value - 1))


@jitable
def _simplex(work: Array, rows: int, columns: int, least: float, span: float) -> float:
    """With payoffs A scaled into [1, 2], maximise sum(y) under A y <= 1. Return the scaled value, 1 / sum(y).

    The tableau is Tucker's condensed one: row `rows` is the objective, and column `columns` the bounds.
    """
    # Each row is scaled, and then gets `_PIVOT_ROW` added, which shifts its payoffs and sets its bound.
    scale = 1 / span
    for column in range(WIDTH):
        if column < columns:
            work[rows, column] = -1.0
            work[_PIVOT_ROW, column] = 1 - least * scale
        else:
            work[rows, column] = 0.0
            work[_PIVOT_ROW, column] = 1.0 if column == columns else 0.0
        work[_ROW_LABELS, column] = column
        work[_COLUMN_LABELS, column] = WIDTH + column
    for row in range(rows):
        for column in range(np.uint64(columns), np.uint64(WIDTH)):
            work[row, column] = 0.0
        _combine_rows(work, row, scale, _PIVOT_ROW, 1.0)

    for pivots in range(_MOST_PIVOTS):
        blands_rule = pivots >= _GREEDY_PIVOTS
        entering = _entering_column(work, rows, columns, blands_rule)
        if entering < 0:
            break
        leaving = _leaving_row(work, rows, columns, entering, blands_rule)
        _pivot(work, rows, leaving, entering)

    # The row player's mix is the dual solution: the objective's entries under the rows' slacks, scaled to add up to 1.
    total = 0.0
    for column in range(columns):
        label = work[_COLUMN_LABELS, column]
        if label < WIDTH:
            weight = max(work[rows, column], 0.0)
            work[MIX, np.uint64(label)] = weight
            total += weight
    _combine_rows(work, MIX, 1 / total, MIX, 0.0)
    return float(1 / work[rows, columns])


@jitable
def _entering_column(work: Array, rows: int, columns: int, blands_rule: bool) -> int:
    """Of the columns that improve the objective, the steepest, or by Bland's rule the first by label; -1 if none."""
    chosen = -1
    lowest_cost = np.inf if blands_rule else -_OPTIMALITY_TOLERANCE
    for column in range(np.uint64(columns)):
        cost = work[np.uint64(rows), column]
        if blands_rule:
            cost = work[_COLUMN_LABELS, column] if cost < -_OPTIMALITY_TOLERANCE else np.inf
        chosen = int(np.int64(column)) if cost < lowest_cost else chosen
        lowest_cost = min(lowest_cost, cost)
    return chosen


@jitable
def _leaving_row(work: Array, rows: int, columns: int, entering: int, blands_rule: bool) -> int:
    """Harris's ratio test: of the rows that nearly bind, the one with the largest pivot, or the first by label."""
    bounds = np.uint64(columns)
    column = np.uint64(entering)
    longest_step = np.inf
    for row in range(np.uint64(rows)):
        ratio = (max(work[row, bounds], 0.0) + _FEASIBILITY_TOLERANCE) / work[row, column]
        longest_step = min(longest_step, ratio if work[row, column] > _SMALLEST_PIVOT else np.inf)

    # No branches here: which rows bind is too hard for the processor to predict.
    chosen = 0
    best_merit = 0.0
    for row in range(np.uint64(rows)):
        pivot = work[row, column]
        binds = (pivot > _SMALLEST_PIVOT) & (work[row, bounds] <= longest_step * pivot)
        merit = binds * (2 * WIDTH - work[_ROW_LABELS, row] if blands_rule else pivot)
        chosen = int(np.int64(row)) if merit > best_merit else chosen
        best_merit = max(best_merit, merit)
    return chosen


@jitable
def _pivot(work: Array, rows: int, leaving: int, entering: int) -> None:
    """Exchange the variables of the `leaving` row and the `entering` column."""
    row = np.uint64(leaving)
    column = np.uint64(entering)
    pivot = work[row, column]
    # With pivot + 1 in its place, the row operations also leave the swapped column's new entries there.
    work[row, column] = pivot + 1
    _combine_rows(work, _PIVOT_ROW, 0.0, leaving, 1 / pivot)
    for other in range(np.uint64(rows + 1)):
        _combine_rows(work, np.int64(other), 1.0, _PIVOT_ROW, -work[other, column])
    _combine_rows(work, leaving, 0.0, _PIVOT_ROW, 1.0)
    work[row, column] = 1 / pivot
    work[_ROW_LABELS, row], work[_COLUMN_LABELS, column] = work[_COLUMN_LABELS, column], work[_ROW_LABELS, row]


def solve_all(matrices: Array) -> tuple[Array, Array]:
    """The values `(n,)` and the row player's mixes `(n, rows)` of `(n, rows, columns)` games."""
    values = np.empty(len(matrices))
    mixes = np.empty(matrices.shape[:2])
    _solve_each(np.ascontiguousarray(matrices, np.float64), workspace(), values, mixes)
    return values, mixes


@kernel
def _solve_each(matrices: Array, work: Array, values: Array, mixes: Array) -> None:
    _, rows, columns = matrices.shape
    for index in range(len(matrices)):
        for row in range(rows):
            for column in range(columns):
                work[row, column] = matrices[index, row, column]
        values[index] = solve(work, rows, columns)
        for row in range(rows):
            mixes[index, row] = work[MIX, row]
