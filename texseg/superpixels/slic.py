"""SLIC and SLICO superpixels (Achanta et al., 2012)."""

import math

import cv2
import numpy as np

from texseg import progress
from texseg.arrays import Bytes, Floats, Ints
from texseg.kernels import inlined, kernel
from texseg.superpixels.colours import PER_LAB_UNIT
from texseg.superpixels.connectivity import connect

MIN_AREA = 4
"""No more superpixels are made than leaves this many pixels for each."""

_ROUNDS = 8
_ROWS_SAMPLED = 4
"""Of a superpixel's rows, about this many move its centre in each round."""
_GOLDEN = 0.618
"""Steps of this share spread the sampled rows evenly over the rounds."""
_CHROMA = PER_LAB_UNIT**2
_BLUR = 0.03  # of a step of the grid
_MAX_BLUR = 2
_LANES = 8
"""Windows are a multiple of this wide, so that vector instructions cover them with nothing left over."""

# The columns of a table of centres. The first three are the colour.
_Y, _X, _TOLERANCE = 3, 4, 5


def slic(colours: Bytes, count: int, compactness: float, *, adaptive: bool = False) -> Ints:
    """Divide an image into at most `count` superpixels, each 4-connected, numbered from 0 in reading order.

    Parameters
    ----------
    colours : ndarray of uint8, shape (height, width, 3)
        As `colours.colours` gives them.
    count : int
        How many are wanted.
    compactness : float
        The difference in colour, in CIELAB units, that weighs as much as one step of the grid.
    adaptive : bool
        SLICO: each superpixel raises its compactness to the largest difference that it has held.
    """
    height, width, _ = colours.shape
    count = max(1, min(count, height * width // MIN_AREA))
    rows, columns = _grid(height, width, count)
    step = math.sqrt(height * width / (rows * columns))
    reach = math.ceil(height / rows), math.ceil(width / columns)
    # Grain much finer than a superpixel would only shatter it.
    smooth = np.asarray(cv2.GaussianBlur(colours, (0, 0), min(max(_BLUR * step, 0.4), _MAX_BLUR)), np.uint8)

    centres = _first_centres(smooth, rows, columns, (compactness * PER_LAB_UNIT) ** 2)
    stride = math.ceil(step / _ROWS_SAMPLED)
    labels = np.zeros((height, width), np.int32)
    for turn in range(_ROUNDS):
        first = int(turn * _GOLDEN % 1 * min(stride, height))
        _assign(smooth, centres, *reach, step, first, stride, labels)
        _move(smooth, labels, first, stride, adaptive, centres)
        progress.report(turn / (2 * _ROUNDS))
    _assign(smooth, centres, *reach, step, 0, 1, labels)
    return connect(labels, smooth, count)


def _grid(height: int, width: int, count: int) -> tuple[int, int]:
    """Rows and columns of nearly square cells, about `count` in all."""
    across = min(count, max(1, round(math.sqrt(count * min(height, width) / max(height, width)))))
    along = round(count / across)
    return (across, along) if height <= width else (along, across)


def _first_centres(colours: Bytes, rows: int, columns: int, tolerance: float) -> Floats:
    """The middle of each cell, with its mean colour, which no single edge or speck can mislead."""
    height, width, _ = colours.shape
    centres = np.empty((rows, columns, 6), np.float32)
    centres[..., :3] = cv2.resize(colours, (columns, rows), interpolation=cv2.INTER_AREA)
    centres[..., _Y] = (np.arange(rows)[:, None] + 0.5) * height / rows - 0.5
    centres[..., _X] = (np.arange(columns) + 0.5) * width / columns - 0.5
    centres[..., _TOLERANCE] = tolerance
    return centres.reshape(-1, 6)


@inlined
def _difference(lightness: np.float32, a: np.float32, b: np.float32) -> np.float32:
    return lightness * lightness + np.float32(_CHROMA) * (a * a + b * b)


@kernel
def _assign(
    colours: Bytes, centres: Floats, reach_y: int, reach_x: int, step: float, first: int, stride: int, labels: Ints
) -> None:
    """Give each pixel of every `stride`th row its nearest centre. One that none reaches keeps its label."""
    height, width, _ = colours.shape
    span = min(max(round(2 * reach_x / _LANES), 1) * _LANES, width)
    planes, best = np.empty((3, width), np.float32), np.empty(width, np.float32)
    per_pixel = np.float32(1 / step**2)
    downward, top = np.argsort(centres[:, _Y], kind="mergesort").astype(np.uint32), 0
    for y in range(first, height, stride):
        row, nearest = colours[y].reshape(-1), labels[y]
        for i in range(width):
            planes[0, i], planes[1, i], planes[2, i] = row[3 * i], row[3 * i + 1], row[3 * i + 2]
        best[:] = np.inf
        while top < len(centres) and centres[downward[top], _Y] < y - reach_y:
            top += 1
        for k in downward[top:]:
            dy = np.float32(y) - centres[k, _Y]
            if dy < -reach_y:
                break
            lightness, a, b, middle = centres[k, 0], centres[k, 1], centres[k, 2], centres[k, _X]
            per_colour = np.float32(1) / centres[k, _TOLERANCE]
            left = min(max(int(middle + 1 - span / 2), 0), width - span)
            for offset in range(span):
                x = np.uint64(left + offset)  # a check for negative indices would keep the loop from vectorising
                dx = np.float32(np.int32(x)) - middle
                colour = _difference(planes[0, x] - lightness, planes[1, x] - a, planes[2, x] - b)
                distance, least, label = colour * per_colour + (dx * dx + dy * dy) * per_pixel, best[x], nearest[x]
                nearest[x] = np.int32(k) if distance < least else label
                best[x] = distance if distance < least else least


@kernel
def _move(colours: Bytes, labels: Ints, first: int, stride: int, adaptive: bool, centres: Floats) -> None:
    """Move each centre to the mean of its pixels in every `stride`th row."""
    sums = np.zeros((len(centres), 6), np.int64)
    for y in range(first, labels.shape[0], stride):
        for x in range(labels.shape[1]):
            k = np.uint32(labels[y, x])
            for channel in range(3):
                sums[k, channel] += colours[y, x, channel]
            sums[k, _Y] += y
            sums[k, _X] += x
            sums[k, -1] += 1
            if adaptive:
                lightness, a, b = colours[y, x, 0], colours[y, x, 1], colours[y, x, 2]
                colour = _difference(lightness - centres[k, 0], a - centres[k, 1], b - centres[k, 2])
                centres[k, _TOLERANCE] = max(centres[k, _TOLERANCE], colour)
    for centre in range(len(centres)):
        if sums[centre, -1]:
            for column in range(_TOLERANCE):
                centres[centre, column] = sums[centre, column] / sums[centre, -1]
