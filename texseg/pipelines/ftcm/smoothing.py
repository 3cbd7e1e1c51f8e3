"""From residuals to costs, and from costs to labels in each of the four ways."""

import cv2
import numpy as np

from texseg.arrays import Floats, Ints, Labels
from texseg.labelling.erosion import erode
from texseg.labelling.graphs import band_graph, grid_graph, near_borders
from texseg.labelling.potts import expand, icm, swap
from texseg.pipelines.ftcm.spec import FtcmSpec

DIAGONAL = 0.7
START_SIGMA = 3.0
_EROSION_PASSES = 3
_ERODED_SHARE = 0.25  # of a class's even share of the image; a larger segment is never removed
_BAND_RADIUS = 3
_SWAP_CYCLES = 3


def costs_of(residuals: Floats, scaling: str, floor: float) -> Floats:
    """Scale residuals, shaped (classes, pixels), across the classes of each pixel. The least costs 0."""
    least = residuals.min(axis=0)
    if scaling == "log":
        return np.asarray(np.log((residuals + np.float32(floor)) / (least + np.float32(floor))))
    return np.asarray((residuals - least) / np.maximum(residuals.max(axis=0) - least, np.float32(1e-12)))


def blurred(costs: Floats, sigma: float) -> Floats:
    side = 2 * round(3 * sigma) + 1
    return np.asarray(cv2.GaussianBlur(costs, (side, side), sigma), np.float32).reshape(costs.shape)


def pair_weight(smoothness: float, shape: tuple[int, ...]) -> float:
    """What an axial pair with two labels costs, when the energy is summed over the pixels: about `smoothness` / 2."""
    rows, columns = shape[:2]
    return smoothness * rows * columns / (2 * rows * columns - rows - columns)


def border_length(labels: Labels) -> float:
    """The pairs of neighbours whose labels differ, with diagonal ones counting for less."""
    axial = np.count_nonzero(labels[1:] != labels[:-1]) + np.count_nonzero(labels[:, 1:] != labels[:, :-1])
    falling, rising = labels[1:, 1:] != labels[:-1, :-1], labels[1:, :-1] != labels[:-1, 1:]
    return float(axial + DIAGONAL * (np.count_nonzero(falling) + np.count_nonzero(rising)))


def regularise(costs: Floats, start: Labels, weight: float, spec: FtcmSpec) -> Ints:
    """Lower the Potts energy of `costs`, shaped (rows, columns, classes), from the labels `start`."""
    graph, flat = grid_graph(start.shape, weight, DIAGONAL), costs.reshape(start.size, -1)
    if spec.smoothing == "expand":
        return expand(graph, flat, start).reshape(start.shape)
    if spec.smoothing == "swap":
        return swap(graph, flat, start, cycles=_SWAP_CYCLES).reshape(start.shape)
    labels, largest = icm(graph, flat, start), int(_ERODED_SHARE * start.size / flat.shape[1])
    for _ in range(_EROSION_PASSES):
        before, labels = labels, erode(graph, flat, labels, largest=largest)
        band = near_borders(labels.reshape(start.shape), _BAND_RADIUS)
        problem = band_graph(labels.reshape(start.shape), band, flat[band], weight, DIAGONAL)
        labels[band] = swap(*problem, labels[band], cycles=1)
        labels = icm(graph, flat, labels)
        if np.array_equal(labels, before):
            break
    return labels.reshape(start.shape)
