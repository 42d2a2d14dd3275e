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

# A workspace holds the simplex tableau and, in its last rows, a few vectors.
WIDTH = 16
_PIVOT_ROW, _ROW_LABELS, _COLUMN_LABELS, MIX = 14, 15, 16, 17
_FEASIBLE = 1e-11  # how far below zero Harris's ratio test lets a variable go, to get a larger pivot
_SMALLEST_PIVOT = 1e-10
_OPTIMAL = 1e-11
_GREEDY_PIVOTS = 50  # after these, Bland's rule takes over: it is slower, but it can't cycle
_MOST_PIVOTS = 2000


def workspace() -> Array:
    """Scratch space for `solve`, aligned to a cache line. Row `MIX` receives the row player's mix."""
    memory = np.zeros((MIX + 2) * WIDTH)
    skip = -memory.ctypes.data % 64 // 8
    return memory[skip : skip + (MIX + 1) * WIDTH].reshape(MIX + 1, WIDTH)


@intrinsic  # type: ignore[untyped-decorator]
def _combine(typing: Any, work: Any, target: Any, keep: Any, source: Any, add: Any) -> Any:
    """In a kernel, `work[target] = keep * work[target] + add * work[source]`, as vector instructions."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, target_row, keep_factor, source_row, add_factor = arguments
        vector = ir.VectorType(ir.DoubleType(), WIDTH)
        rows = builder.bitcast(context.make_array(work)(context, builder, array).data, vector.as_pointer())

        def scaled(row: Any, factor: Any) -> Any:
            first = builder.insert_element(vector(None), factor, ir.IntType(32)(0))
            everywhere = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))
            return builder.fmul(builder.load(builder.gep(rows, [row]), align=8), everywhere)

        total = builder.fadd(scaled(target_row, keep_factor), scaled(source_row, add_factor))
        builder.store(total, builder.gep(rows, [target_row]), align=8)

    return types.void(work, types.int64, types.float64, types.int64, types.float64), generate


@jitable
def solve(work: Array, rows: int, columns: int) -> float:
    """The value to the row player of the game in `work[:rows, :columns]`, which this overwrites."""
    floor, least, most, best_row = -np.inf, np.inf, -np.inf, 0
    for row in range(np.uint64(rows)):
        worst = np.inf
        for column in range(np.uint64(columns)):
            worst = min(worst, work[row, column])
        best_row = int(np.int64(row)) if worst > floor else best_row
        floor, least = max(floor, worst), min(least, worst)
    ceiling = np.inf
    for column in range(np.uint64(columns)):
        best = -np.inf
        for row in range(np.uint64(rows)):
            best = max(best, work[row, column])
        ceiling, most = min(ceiling, best), max(most, best)
    for row in range(WIDTH):
        work[MIX, row] = 0.0
    if floor >= ceiling:
        work[MIX, best_row] = 1.0
        return float(floor)
    return float(least + (most - least) * (_simplex(work, rows, columns, least, most - least) - 1))


@jitable
def _simplex(work: Array, rows: int, columns: int, least: float, span: float) -> float:
    """With payoffs A scaled into [1, 2], maximise sum(y) under A y <= 1: the value is 1 / sum(y).

    The tableau is Tucker's condensed one: row `rows` is the objective, and column `columns` the bounds.
    """
    scale = 1 / span
    for column in range(WIDTH):
        work[rows, column] = -1.0 if column < columns else 0.0
        work[_PIVOT_ROW, column] = 1 - least * scale if column < columns else 1.0 if column == columns else 0.0
        work[_ROW_LABELS, column], work[_COLUMN_LABELS, column] = column, WIDTH + column
    for row in range(rows):
        for column in range(np.uint64(columns), np.uint64(WIDTH)):
            work[row, column] = 0.0
        _combine(work, row, scale, _PIVOT_ROW, 1.0)
    for pivots in range(_MOST_PIVOTS):
        column = _entering(work, rows, columns, pivots >= _GREEDY_PIVOTS)
        if column < 0:
            break
        _pivot(work, rows, _leaving(work, rows, columns, column, pivots >= _GREEDY_PIVOTS), column)
    total = 0.0
    for column in range(columns):
        if work[_COLUMN_LABELS, column] < WIDTH:
            work[MIX, np.uint64(work[_COLUMN_LABELS, column])] = max(work[rows, column], 0.0)
            total += max(work[rows, column], 0.0)
    _combine(work, MIX, 1 / total, MIX, 0.0)
    return float(1 / work[rows, columns])


@jitable
def _entering(work: Array, rows: int, columns: int, by_label: bool) -> int:
    """The column that improves the objective fastest, or the first by label that does; -1 if none does."""
    chosen, best = -1, np.inf if by_label else -_OPTIMAL
    for column in range(np.uint64(columns)):
        cost = work[np.uint64(rows), column]
        if by_label:
            cost = work[_COLUMN_LABELS, column] if cost < -_OPTIMAL else np.inf
        chosen = int(np.int64(column)) if cost < best else chosen
        best = min(best, cost)
    return chosen


@jitable
def _leaving(work: Array, rows: int, columns: int, entering: int, by_label: bool) -> int:
    """Harris's ratio test: of the rows that nearly bind, the one with the largest pivot, or first label."""
    bound, column, step = np.uint64(columns), np.uint64(entering), np.inf
    for row in range(np.uint64(rows)):
        ratio = (max(work[row, bound], 0.0) + _FEASIBLE) / work[row, column]
        step = min(step, ratio if work[row, column] > _SMALLEST_PIVOT else np.inf)
    chosen, best = 0, 0.0
    for row in range(np.uint64(rows)):
        binds = (work[row, column] > _SMALLEST_PIVOT) & (work[row, bound] <= step * work[row, column])
        merit = binds * (2 * WIDTH - work[_ROW_LABELS, row] if by_label else work[row, column])
        chosen = int(np.int64(row)) if merit > best else chosen
        best = max(best, merit)
    return chosen


@jitable
def _pivot(work: Array, rows: int, leaving: int, entering: int) -> None:
    row, column = np.uint64(leaving), np.uint64(entering)
    pivot = work[row, column]
    # With pivot + 1 in its place, the row operations also leave the swapped column's new entries there.
    work[row, column] = pivot + 1
    _combine(work, _PIVOT_ROW, 0.0, leaving, 1 / pivot)
    for other in range(np.uint64(rows + 1)):
        _combine(work, np.int64(other), 1.0, _PIVOT_ROW, -work[other, column])
    _combine(work, leaving, 0.0, _PIVOT_ROW, 1.0)
    work[row, column] = 1 / pivot
    work[_ROW_LABELS, row], work[_COLUMN_LABELS, column] = (work[_COLUMN_LABELS, column], work[_ROW_LABELS, row])


def solve_all(matrices: Array) -> tuple[Array, Array]:
    """The values `(n,)` and the row player's mixes `(n, rows)` of `(n, rows, columns)` games."""
    values, mixes = np.empty(len(matrices)), np.empty(matrices.shape[:2])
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
