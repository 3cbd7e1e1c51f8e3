"""Channels in which equal distances look about equally different."""

import cv2
import numpy as np

from texseg.arrays import Floats

_LAB_TO_BYTES = np.diag(np.array([2.55, 1, 1], np.float32))


def perceptual(unit: Floats) -> Floats:
    """Pixels of shape (height, width, channels), from 0 to 1, on an 8-bit scale.

    Three channels become CIELAB, with L from 0 to 255 and grey at a = b = 0. Any others are only scaled.
    """
    if unit.shape[2] != 3:
        return unit * np.float32(255)
    return np.asarray(cv2.transform(cv2.cvtColor(unit, cv2.COLOR_RGB2Lab), _LAB_TO_BYTES), np.float32)


def lightness(channels: Floats) -> Floats:
    """The one plane that carries the texture of `perceptual` channels: L, or else their mean."""
    if channels.shape[2] in (1, 3):
        return np.ascontiguousarray(channels[..., 0])
    return np.asarray(channels.mean(axis=2), np.float32)
