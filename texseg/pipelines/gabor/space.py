"""The space in which cells are clustered: the few directions along which textures differ most clearly.

Cells a short way apart nearly always share a texture, so their differences show how a texture varies within itself.
Measured against that variation, the directions of greatest spread are those that separate textures: Fisher's
discriminants without labels, known as the minimum noise fraction transform (Green et al., 1988).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from texseg.arrays import Bools, Floats
from texseg.clustering.kmeans import sample_of

_RIDGE = 0.1  # a share of the mean variation, so that no direction is trusted without limit
_LEAST_DEVIATION = 0.02  # keeps a feature that hardly varies from being magnified into noise


@dataclass(frozen=True)
class Space:
    origin: Floats
    """Shape (features,)."""
    axes: Floats
    """Shape (features, dimensions). One unit is about one deviation within a texture."""

    def project(self, features: Floats) -> Floats:
        return (self.axes.T @ (features - self.origin).T).T


def sample_cells(
    maps: Sequence[Floats], counted: Sequence[Bools], most: int, lag: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The features of about `most` counted cells, and their differences from those `lag` cells below and beside."""
    share = most / sum(np.count_nonzero(mask) for mask in counted)
    cells, differences = [], []
    for features, mask in zip(maps, counted, strict=True):
        places = np.flatnonzero(mask)
        rows, columns = np.divmod(sample_of(places, max(round(share * len(places)), 1), rng), mask.shape[1])
        cells.append(features[rows, columns])
        padded = np.pad(mask, (0, lag))
        for other_rows, other_columns in ((rows + lag, columns), (rows, columns + lag)):
            paired = padded[other_rows, other_columns]
            differences.append(features[other_rows[paired], other_columns[paired]] - cells[-1][paired])
    return np.vstack(cells), np.vstack(differences)


def fit_space(cells: Floats, differences: Floats, dimensions: int) -> Space:
    origin, count = cells.mean(axis=0, dtype=np.float64), cells.shape[1]
    centred, gaps = cells - origin, differences.astype(np.float64)
    total = centred.T @ centred / len(cells)
    variances = np.maximum(np.diag(total), _LEAST_DEVIATION**2)
    # One imagined pair of unrelated cells stands in when the image is too small to have any.
    within = (gaps.T @ gaps / 2 + np.diag(variances)) / (len(gaps) + 1)
    within += np.diag(_RIDGE * np.mean(np.diag(within) / variances) * variances)
    axes = eigh(total, within, subset_by_index=(max(count - dimensions, 0), count - 1))[1]
    return Space(origin.astype(np.float32), np.ascontiguousarray(axes[:, ::-1], np.float32))
