"""Any image as three bytes a pixel, between which Euclidean distance is a difference in appearance."""

from typing import Any

import cv2
import numpy as np

from texseg.arrays import Bytes, Floats
from texseg.scene import EVERYWHERE, Scene

PER_LAB_UNIT = 2.55
"""Lightness runs from 0 to 255 here, and from 0 to 100 in CIELAB."""

_NEUTRAL = 128
_SAMPLED_SIDE = 64


def colours(scene: Scene, where: Any = EVERYWHERE) -> Bytes:
    """The pixels at an index of rows and columns, with a last axis of three.

    RGB becomes OpenCV's 8-bit CIELAB, grey is its own lightness, and other channels become their principal components.
    """
    return as_seen(three_channels(scene, where), scene)


def as_seen(pixels: Bytes, scene: Scene) -> Bytes:
    """The second step of `colours`, and the slower: if an image is to be reduced, do that between the two."""
    if scene.channels != 3 or not pixels.size:
        return pixels
    return np.asarray(cv2.cvtColor(pixels.reshape(1, -1, 3), cv2.COLOR_RGB2Lab), np.uint8).reshape(pixels.shape)


def three_channels(scene: Scene, where: Any = EVERYWHERE) -> Bytes:
    pixels = scene.bytes(where)
    shape = (*pixels.shape[:-1], 3)
    if scene.channels == 3:
        return pixels
    if scene.channels > 1 and pixels.size:
        projected = cv2.transform(pixels.reshape(1, -1, scene.channels), _principal_axes(scene))
        return np.asarray(projected, np.uint8).reshape(shape)
    grey = np.full(shape, _NEUTRAL, np.uint8)
    grey[..., 0] = pixels[..., 0]
    return grey


def _principal_axes(scene: Scene) -> Floats:
    """An affine map, of shape (3, channels + 1), whose results fit in a byte."""
    row_step, column_step = (side // _SAMPLED_SIDE | 1 for side in scene.shape)
    sample = scene.bytes(np.s_[::row_step, ::column_step]).reshape(-1, scene.channels)
    strongest = np.linalg.eigh(np.cov(sample, rowvar=False)).eigenvectors.T[::-1][:3]
    axes = np.zeros((3, scene.channels))
    axes[: len(strongest)] = strongest / np.sqrt(scene.channels)
    return np.column_stack([axes, 127.5 - 127.5 * axes.sum(axis=1)]).astype(np.float32)
