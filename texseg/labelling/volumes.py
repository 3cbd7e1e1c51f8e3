"""Label a whole grid of costs in one call, in bounded memory and in time proportional to its size."""

from collections.abc import Callable

import numpy as np

from texseg.arrays import Array, Floats, Ints, Labels
from texseg.labelling.graphs import DIAGONAL, contrast_scale, grid_graph
from texseg.labelling.potts import CYCLES, expand
from texseg.tiling import Tile, map_tiles, tiles

TILE_SIDE = 640
MARGIN = 32  # a label rarely depends on costs further away than this


def label_grid(
    costs: Floats,
    weight: float,
    labels: Labels | None = None,
    *,
    diagonal: float = DIAGONAL,
    guide: Array | None = None,
    beta: float | None = None,
    solver: Callable[..., Ints] = expand,
    cycles: int = CYCLES,
) -> Labels:
    """Lower the Potts energy of `costs`, shaped (rows, columns, labels), on the graph that `grid_graph` makes.

    A large grid is solved in overlapping tiles. The labels, from 0, are of the smallest unsigned type.
    """
    result = np.empty(costs.shape[:2], np.min_scalar_type(costs.shape[2]))
    if guide is not None and beta is None:
        beta = contrast_scale(guide)

    def solve(tile: Tile) -> None:
        part = costs[tile.padded]
        graph = grid_graph(part.shape, weight, diagonal, guide=None if guide is None else guide[tile.padded], beta=beta)
        start = None if labels is None else labels[tile.padded]
        solved = solver(graph, part.reshape(-1, part.shape[2]), start, cycles=cycles)
        result[tile.core] = solved.reshape(part.shape[:2])[tile.inner]

    map_tiles(solve, tiles(costs.shape, TILE_SIDE, margin=MARGIN))
    return result
