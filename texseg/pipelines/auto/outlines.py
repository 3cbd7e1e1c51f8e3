"""From a label for each block to a label for each pixel, moving the borders at every finer step."""

import numpy as np

from texseg import progress
from texseg.arrays import Bytes
from texseg.clustering.students import Moments, Students
from texseg.features.cells import cell_grid, smooth
from texseg.labelling.borders import refine_borders
from texseg.labelling.graphs import band_graph, near_borders
from texseg.labelling.potts import expand
from texseg.pipelines.auto.field import FREEDOM, capped, covariances_of
from texseg.pipelines.auto.grids import Grid
from texseg.pipelines.auto.scale import reduced
from texseg.scene import Scene

_CELL_RADIUS = 3
_CELL_SIGMA = 0.5
_FITTED_CELLS = 8192
_CELL_SMOOTHNESS = 2  # times that of blocks
_MOST_PASSES = 4
_PIXEL_RADIUS = 2  # after doubling the size


def cell_labels(block_labels: Bytes, cells: Grid, smoothness: float) -> Bytes:
    """Learn each class again from its cells in this image, and share out those near a border."""
    labels = _enlarged(block_labels, 2, cells.valid.shape)
    band = near_borders(labels, _CELL_RADIUS)
    if not len(band):
        return labels
    points = smooth(cells.features, _CELL_SIGMA).reshape(labels.size, -1)
    counted = np.flatnonzero(cells.valid)
    counted = counted[:: len(counted) // _FITTED_CELLS | 1]
    moments = Moments.of(points[counted].astype(np.float64), labels.ravel()[counted], int(labels.max()) + 1)
    costs = capped(Students.of(moments.means, covariances_of(moments), FREEDOM).costs(points[band]))
    costs[:, np.bincount(labels.ravel()) == 0] = np.inf
    graph, costs = band_graph(labels, band, costs, _CELL_SMOOTHNESS * smoothness)
    labels.ravel()[band] = expand(graph, costs, labels.ravel()[band], cycles=1)
    return labels


def pixel_labels(labels: Bytes, spacing: int, working: Scene, scene: Scene, zoom: int) -> Bytes:
    """Full-size labels from those of cells `spacing` pixels apart in `working`, the scene reduced by `zoom`."""
    with progress.stage(0, 1 / zoom):
        labels = _settled(working, _enlarged(labels, spacing, working.shape), radius=spacing + 1)
    while zoom := zoom // 2:
        labels = _enlarged(labels, 2, cell_grid(scene.shape, zoom))
        with progress.stage(0.5 / zoom, 1 / zoom):
            labels = refine_borders(reduced(scene, zoom), labels, radius=_PIXEL_RADIUS)
    return labels


def _settled(scene: Scene, labels: Bytes, radius: int) -> Bytes:
    """Refine the borders, and again while they go nearly as far as they may, as beside an edge that filters blur."""
    for _ in range(_MOST_PASSES):
        before, labels = labels, refine_borders(scene, labels, radius)
        length = np.count_nonzero(labels[1:] != labels[:-1]) + np.count_nonzero(labels[:, 1:] != labels[:, :-1])
        if np.count_nonzero(labels != before) <= radius / 2 * length:
            break
    return labels


def _enlarged(labels: Bytes, factor: int, shape: tuple[int, ...]) -> Bytes:
    return labels.take(np.arange(shape[1]) // factor, axis=1).take(np.arange(shape[0]) // factor, axis=0)
