"""A* over a grid of costs. It stops early, where scipy's Dijkstra would search the whole grid."""

from __future__ import annotations

import heapq
import math

import numpy as np
from numba import njit

# With knight's moves too, no direction is more than 3% dearer than another.
_MOVES = np.array([(i, j) for i in range(-2, 3) for j in range(-2, 3) if math.gcd(i, j) == 1])
_LENGTHS = np.hypot(*_MOVES.T)


@njit(cache=True)
def cost_to_go(costs: np.ndarray, goal: tuple[int, int], here: tuple[int, int], slack: float) -> np.ndarray:
    """Each cell's cheapest way to ``goal``, in cells. No cost is below 1.

    It is exact wherever passing through the cell adds at most ``slack`` to the way from ``here``, and
    elsewhere too high, or infinite.
    """
    rows, columns = costs.shape
    field = np.full(costs.shape, np.inf, np.float32)
    settled = np.zeros(costs.shape, np.bool_)
    field[goal] = 0
    queue = [(0.0, goal[0] * columns + goal[1])]
    while queue:
        estimate, index = heapq.heappop(queue)
        if estimate > field[here] + slack:
            break
        row, column = divmod(index, columns)
        if settled[row, column]:
            continue
        settled[row, column] = True
        for move in range(len(_MOVES)):
            i, j = row + _MOVES[move, 0], column + _MOVES[move, 1]
            if 0 <= i < rows and 0 <= j < columns and not settled[i, j]:
                total = field[row, column] + _LENGTHS[move] * (costs[row, column] + costs[i, j]) / 2
                if total < field[i, j] - 1e-3:
                    field[i, j] = total
                    ahead = math.sqrt((i - here[0]) ** 2 + (j - here[1]) ** 2)
                    heapq.heappush(queue, (total + ahead, i * columns + j))
    return field
