"""Filters of a pixel's 3×3 window. Images are stacks of planes, (planes, height, width), reflected at the border."""

from collections.abc import Callable

import cv2
import numpy as np

from texseg.arrays import Array, Floats

WINDOW = [(down, across) for down in range(3) for across in range(3)]
NEIGHBOURS = [place for place in WINDOW if place != (1, 1)]

_RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)


def padded(planes: Floats) -> Floats:
    return np.pad(planes, ((0, 0), (1, 1), (1, 1)), "reflect")


def shifted(planes: Floats, places: list[tuple[int, int]]) -> list[Floats]:
    """For each of `places` in the window, a view of what every pixel has there."""
    height, width = planes.shape[1:]
    wider = padded(planes)
    return [wider[:, down : down + height, across : across + width] for down, across in places]


def each_plane(planes: Floats, function: Callable[[Floats], Array]) -> Floats:
    return np.stack([function(plane) for plane in planes])


def window_mean(planes: Floats) -> Floats:
    return each_plane(planes, lambda plane: cv2.blur(plane, (3, 3)))


def neighbour_mean(planes: Floats) -> Floats:
    return each_plane(planes, lambda plane: cv2.filter2D(plane, -1, _RING / 8))


def window_variance(planes: Floats) -> Floats:
    return np.maximum(window_mean(np.square(planes)) - np.square(window_mean(planes)), 0)


def median(planes: Floats, side: int = 3) -> Floats:
    return each_plane(planes, lambda plane: cv2.medianBlur(plane, side))


def without_specks(planes: Floats) -> Floats:
    """Clip each pixel to the range of its neighbours, which removes a lone impulse but keeps a thin line."""
    return each_plane(planes, lambda plane: plane.clip(cv2.erode(plane, _RING), cv2.dilate(plane, _RING)))


def similarity_mean(planes: Floats, spread: float = 6) -> Floats:
    """The neighbours' mean, in which those unlike the pixel count less (Cai, Chen and Zhang, 2007)."""
    neighbours = shifted(planes, NEIGHBOURS)
    gaps = np.stack([np.square(neighbour - planes).sum(axis=0) for neighbour in neighbours])
    weights = np.exp(gaps / (-spread * gaps.mean(axis=0) - np.float32(1e-20)))
    total = sum(weight * neighbour for weight, neighbour in zip(weights, neighbours, strict=True))
    return np.asarray(total / weights.sum(axis=0))
