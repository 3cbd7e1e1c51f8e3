"""Maps with one vector for each square cell of pixels, and the way back from them to pixels.

Cell (r, c) covers the pixels from (r * cell, c * cell); the last row and column may overhang the image.
"""

import cv2
import numpy as np

from texseg.arrays import Bools, Bytes, Floats
from texseg.kernels import inlined, kernel

_MOST_CHANNELS = 128  # in one OpenCV array


def cell_grid(shape: tuple[int, ...], cell: int) -> tuple[int, int]:
    """How many rows and columns of cells cover an image."""
    return -(-shape[0] // cell), -(-shape[1] // cell)


def valid_cells(valid: Bools, cell: int) -> Bools:
    """The cells in which at least half of the pixels are valid, or failing that, the best there are."""
    rows, columns = cell_grid(valid.shape, cell)
    whole = np.pad(valid, ((0, rows * cell - valid.shape[0]), (0, columns * cell - valid.shape[1])), "edge")
    counts = whole.reshape(rows, cell, -1).sum(axis=1, dtype=np.uint16).reshape(rows, columns, cell).sum(axis=2)
    return np.asarray(counts >= min(cell * cell / 2, counts.max()))


def smooth(maps: Floats, sigma: float) -> Floats:
    """A fresh copy of `maps`, of shape (rows, columns, features), under a Gaussian of `sigma` cells."""
    if maps.shape[2] > _MOST_CHANNELS:
        return np.dstack([smooth(part, sigma) for part in np.array_split(maps, 2, axis=2)])
    width = 2 * int(np.ceil(3 * sigma)) + 1
    blurred = cv2.GaussianBlur(maps, (width, width), sigma, borderType=cv2.BORDER_REFLECT)
    return np.asarray(blurred, np.float32).reshape(maps.shape)


def labels_from_scores(scores: Floats, shape: tuple[int, ...], cell: int) -> Bytes:
    """Each pixel's best class, from 1, by finite `scores` of shape (rows, columns, classes); higher is better.

    It equals the argmax of the scores enlarged bilinearly, but interpolates only where the winner changes.
    """
    if scores.shape[:2] != cell_grid(shape, cell):
        raise ValueError(f"{scores.shape[:2]} cells of {cell} pixels do not cover {shape[:2]}")
    labels = np.empty(shape[:2], np.uint8)
    _enlarge(np.require(scores, np.float32, ["C", "W"]), cell, labels)
    return labels


@kernel
def _enlarge(scores: Floats, cell: int, labels: Bytes) -> None:
    rows, columns, _ = scores.shape
    height, width = labels.shape
    winners = np.empty((rows, columns), np.uint8)
    for row in range(rows):
        for column in range(columns):
            winners[row, column] = _best_between(scores, row, row, column, column, 0.0, 0.0)
    # Each block of pixels lies between the centres of four cells, which coincide at the image's edge.
    for row in range(-1, rows):
        top, bottom, first_y = max(row, 0), min(row + 1, rows - 1), row * cell + cell // 2
        for column in range(-1, columns):
            left, right, first_x = max(column, 0), min(column + 1, columns - 1), column * cell + cell // 2
            winner = winners[top, left]
            agreed = winner == winners[top, right] == winners[bottom, left] == winners[bottom, right]
            for y in range(max(first_y, 0), min(first_y + cell, height)):
                for x in range(max(first_x, 0), min(first_x + cell, width)):
                    if agreed:
                        labels[y, x] = winner
                    else:
                        down, across = (y + 0.5) / cell - 0.5 - row, (x + 0.5) / cell - 0.5 - column
                        labels[y, x] = _best_between(scores, top, bottom, left, right, down, across)


@inlined
def _best_between(scores: Floats, top: int, bottom: int, left: int, right: int, down: float, across: float) -> int:
    best, highest = 0, -np.inf
    for k in range(scores.shape[2]):
        above = scores[top, left, k] * (1 - across) + scores[top, right, k] * across
        below = scores[bottom, left, k] * (1 - across) + scores[bottom, right, k] * across
        score = above * (1 - down) + below * down
        if score > highest:
            best, highest = k, score
    return best + 1
