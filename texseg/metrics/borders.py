"""How near the borders of two label maps lie to each other."""

import math

import cv2
import numpy as np

from texseg.arrays import Array, Bools

_WIDEST_DILATION = 4  # past this radius a distance transform is quicker


def borders(labels: Array, scored: Bools | None = None) -> Bools:
    """The pixels that differ from their right or lower neighbour, where both are scored."""
    found = np.zeros(labels.shape, np.bool_)
    for here, beside in ((np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])):
        differs = labels[here] != labels[beside]
        found[here] |= differs if scored is None else differs & scored[here] & scored[beside]
    return found


def share_near(border: Bools, other: Bools, tolerance: float) -> float:
    """The share of `border` within `tolerance` pixels of `other`; 1 if both are empty, and 0 if one is."""
    if not (border.any() and other.any()):
        return float(border.any() == other.any())
    if tolerance <= _WIDEST_DILATION:
        steps = np.arange(-math.floor(tolerance), math.floor(tolerance) + 1)
        disc = np.hypot(steps[:, None], steps) <= tolerance
        near = cv2.dilate(other.view(np.uint8), disc.view(np.uint8))[border] > 0
    else:
        near = cv2.distanceTransform((~other).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[border] <= tolerance
    return int(np.count_nonzero(near)) / len(near)


def boundary_scores(labels: Array, truth: Array, scored: Bools | None, tolerance: float) -> dict[str, float]:
    found, true = borders(labels, scored), borders(truth, scored)
    precision, recall = share_near(found, true, tolerance), share_near(true, found, tolerance)
    return {
        "boundary_f": 2 * precision * recall / (precision + recall or 1),
        "boundary_precision": precision,
        "boundary_recall": recall,
    }
