"""Join classes that are one plain surface.

On a plain surface the filters see nothing but distant edges, and so divide it by what is near. Its pixels do not.
"""

from itertools import combinations

import cv2
import numpy as np

from texseg.arrays import Bytes, Floats
from texseg.scene import Scene

_PLACES, _FEWEST_PLACES = 8192, 30
_STEPS = np.array([(0, 1), (1, 0), (1, 1), (1, -1), (0, 3), (3, 0), (3, 3), (3, -3)])
_REACH = 3
_USUAL = 0.7  # the quantile of a difference that stands for a class, whose border may be a little off
_FAINT = 12 / 255  # the usual difference from its median, up to which a class is plain
_SLACK, _SHARE = 1.5 / 255, 0.15  # two measures agree within this much, and this share of the usual difference


def without_twins(labels: Bytes, scene: Scene, rng: np.random.Generator) -> Bytes:
    """`labels`, in which each plain class has the number of the first that looks the same."""
    ys, xs = (rng.integers(_REACH, side - _REACH, _PLACES) for side in scene.shape)
    owners, colours = labels[ys, xs], scene.unit((ys, xs))
    if scene.valid is not None:
        owners *= scene.valid[ys, xs]
    plain: dict[int, tuple[float, Floats]] = {}
    for label in np.flatnonzero(np.bincount(owners)[1:] >= _FEWEST_PLACES) + 1:
        own = owners == label
        median = np.median(colours[own], axis=0)
        if (spread := _usual(colours[own] - median)) <= _FAINT:
            steps = [_usual(scene.unit((ys[own] + down, xs[own] + across)) - colours[own]) for down, across in _STEPS]
            plain[int(label)] = spread, np.r_[median, spread, steps]
    numbers = np.arange(256, dtype=np.uint8)
    for (first, (spread, looks)), (second, (_, others)) in combinations(plain.items(), 2):
        if np.abs(looks - others).max() <= _SLACK + _SHARE * spread:
            numbers[second] = numbers[first]
    return np.asarray(cv2.LUT(labels, numbers), np.uint8)


def _usual(differences: Floats) -> float:
    sizes = np.abs(differences).max(axis=1)
    return float(np.partition(sizes, rank := int(_USUAL * len(sizes)))[rank])
