"""Move roughly placed borders to the very pixels at which one texture gives way to another."""

import cv2
import numpy as np

from texseg.arrays import Bytes, Floats, Ints
from texseg.features.predictors import ABOVE, ALONE, BELOW, LEFT, RIGHT, Predictors, planes_of
from texseg.labelling.graphs import Graph, band_graph, near_borders
from texseg.labelling.potts import expand
from texseg.scene import Scene
from texseg.tiling import Tile, map_tiles, tiles

# Costs are negative log densities of one pixel.
_SMOOTHNESS = 1.5
_LEAST_SMOOTHNESS = 0.1  # the share of it that is left on the plainest seam
_FULL_SEAM = 4.0  # the surprise at which a border would cost nothing
_COLOUR_WEIGHT = 0.15  # a pixel's own value says much the same as its neighbours', so it counts for little
_MOST_COST = 3.0
_LOYALTY = 0.1  # where nothing tells the classes apart, the border stays
_TILE_SIDE = 512


def refine_borders(scene: Scene, labels: Bytes, radius: int = 8, smoothness: float = _SMOOTHNESS) -> Bytes:
    """A copy of the full-size `labels` in which borders have moved by up to `radius` pixels.

    Each class is learnt from its own pixels in `scene`, so the labels may come from anywhere and have any numbers.
    A region that is narrower than twice the radius stays only if its pixels outweigh the `smoothness` of its border.
    """
    refined = labels.copy()
    if labels.min() == labels.max():
        return refined
    predictors = Predictors.fit(scene, labels, int(labels.max()) + 1)

    def refine(tile: Tile) -> None:
        part = labels[tile.padded].copy()
        band = near_borders(part, radius)
        if len(band):
            windows = predictors.windows(planes_of(scene.unit(tile.padded)), band)
            part.ravel()[band] = _relabel(part, band, windows, predictors, radius, smoothness)
            refined[tile.core] = part[tile.inner]

    map_tiles(refine, tiles(labels.shape, _TILE_SIDE, margin=3 * radius))
    return refined


def _relabel(
    labels: Bytes, band: Ints, windows: Floats, predictors: Predictors, radius: int, smoothness: float
) -> Bytes:
    # Every class of the tile touches another, so the band holds them all.
    present = np.flatnonzero(np.bincount(labels.ravel()[band])).astype(np.uint8)
    local = np.asarray(cv2.LUT(labels, np.searchsorted(present, np.arange(256)).astype(np.uint8)), np.uint8)
    start, square = local.ravel()[band], np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)
    costs = np.full((len(present), len(band)), np.inf, np.float32)
    least = np.full((ALONE + 1, len(band)), np.inf, np.float32)
    for index, label in enumerate(present.tolist()):
        near = np.flatnonzero(cv2.dilate((local == index).view(np.uint8), square).ravel().take(band))
        by_side = predictors.costs(label, windows.take(near, axis=0))
        costs[index, near] = by_side[:ALONE].mean(axis=0) + _COLOUR_WEIGHT * by_side[ALONE]
        for lowest, side in zip(least, by_side, strict=True):
            lowest[near] = np.minimum(lowest.take(near), side)
    np.minimum(costs, costs.min(axis=0) + _MOST_COST, out=costs, where=np.isfinite(costs))
    costs[start, np.arange(len(band))] -= _LOYALTY

    graph, folded = band_graph(local, band, costs.T, smoothness)
    graph = _weakened_at_seams(graph, band, labels.shape[1], least[:ALONE] - least[ALONE])
    return present[expand(graph, folded, start, cycles=1)]


def _weakened_at_seams(graph: Graph, band: Ints, width: int, surprise: Floats) -> Graph:
    """Make a border cheap between pixels that are each better explained alone than from the other's side."""
    first, second = np.ascontiguousarray(graph.ends.T, np.intp)
    step = band.take(second) - band.take(first)
    down = surprise[BELOW].take(first) + surprise[ABOVE].take(second)
    leftward = step == width - 1
    across = surprise[RIGHT].take(np.where(leftward, second, first))
    across += surprise[LEFT].take(np.where(leftward, first, second))
    seam = np.where(step == 1, across, np.where(step == width, down, (across + down) / 2))
    return Graph(graph.ends, graph.weights * np.maximum(1 - seam / _FULL_SEAM, _LEAST_SMOOTHNESS))
