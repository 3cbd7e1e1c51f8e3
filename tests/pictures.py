"""Small generated images whose right answer is known."""

import io

import numpy as np
from PIL import Image
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

ROWS, COLUMNS = np.mgrid[:128, :160]
HALVES = (COLUMNS >= 80).astype(np.uint8)
STRIPES = np.sin(np.where(HALVES, ROWS, COLUMNS) * np.pi / 4) / 2 + 0.5
"""Two textures of equal mean, from 0 to 1, that meet where `HALVES` changes."""
GREY = (255 * STRIPES).astype(np.uint8)
DISC = (ROWS - 64) ** 2 + (COLUMNS - 80) ** 2 < 40**2


def noisy_stripes(seed=0, scale=1):
    clean = np.kron(STRIPES, np.ones((scale, scale))) * 200
    return (clean + np.random.default_rng(seed).uniform(0, 50, clean.shape)).astype(np.uint8)


def png(array):
    file = io.BytesIO()
    Image.fromarray(array).save(file, "PNG", compress_level=1)
    return file.getvalue()


def pixels(file_bytes):
    return np.array(Image.open(io.BytesIO(file_bytes)))


def matched_error(labels, truth):
    """The share of pixels wrong after the best one-to-one matching."""
    table = contingency_matrix(truth.ravel(), labels.ravel())
    return 1 - table[linear_sum_assignment(-table)].sum() / truth.size
