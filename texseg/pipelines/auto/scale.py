"""The working scale: how far an image can be reduced before any part of it loses its texture."""

from dataclasses import replace

import cv2
import numpy as np
from scipy import fft

from texseg.arrays import Floats
from texseg.features.cells import valid_cells
from texseg.scene import Scene

MOST_ZOOM = 32

# A large image is reduced until its finest detail matters; a small one only if it has none. Each pair is a least
# side, and the share of the texture's energy that may be lost to reach it.
_ALLOWANCES = ((480, 0.3), (240, 0.02))
_WINDOWS_A_SIDE = 5
_WINDOW_SIDE = 32  # in reduced pixels
_LOWEST_FREQUENCY = 0.04  # in cycles a reduced pixel; what is slower is shading
_FAINT = (6 / 255) ** 2  # the energy of noise, beside which a loss is judged where there is no texture


def choose_zoom(scene: Scene) -> int:
    """How many pixels a side become one: a power of two."""
    side, zoom = np.sqrt(scene.shape[0] * scene.shape[1]), 1
    while zoom < MOST_ZOOM and min(scene.shape) >= 2 * zoom * _WINDOW_SIDE:
        allowed = max((share for least, share in _ALLOWANCES if side >= 2 * zoom * least), default=None)
        if allowed is None or _share_lost(_windows(scene, 2 * zoom), 2 * zoom) > allowed:
            break
        zoom *= 2
    return zoom


def reduced(scene: Scene, zoom: int) -> Scene:
    """The mean of each square of `zoom` pixels a side. The last may overhang the image."""
    if zoom == 1:
        return scene
    height, width = scene.shape
    pixels = scene.pixels
    if height % zoom or width % zoom:
        pixels = cv2.copyMakeBorder(pixels, 0, -height % zoom, 0, -width % zoom, cv2.BORDER_REFLECT)
    small = np.atleast_3d(cv2.resize(pixels, None, fx=1 / zoom, fy=1 / zoom, interpolation=cv2.INTER_AREA))
    return replace(scene, pixels=small, valid=None if scene.valid is None else valid_cells(scene.valid, zoom))


def _windows(scene: Scene, zoom: int) -> Floats:
    """Grey squares spread over the image, that start at multiples of `zoom`."""
    side = zoom * _WINDOW_SIDE
    tops, lefts = (np.linspace(0, length - side, _WINDOWS_A_SIDE).astype(int) // zoom * zoom for length in scene.shape)
    mixer = np.full(scene.channels, 1 / scene.channels, np.float32)
    return np.stack([scene.unit(np.s_[y : y + side, x : x + side]) @ mixer for y in tops for x in lefts])


def _share_lost(windows: Floats, zoom: int) -> float:
    """The share of its energy that the finest-grained window has above what the reduced image can hold."""
    squares = windows.reshape(-1, _WINDOW_SIDE, zoom, _WINDOW_SIDE, zoom)
    if (squares == squares[:, :, :1, :, :1]).all():  # enlarged by repeating pixels, whose edges only look like detail
        return 0
    side = windows.shape[1]
    energies = np.square(fft.dctn(windows, axes=(1, 2), norm="ortho") / side).reshape(len(windows), -1)
    cycles = np.arange(side) / (2 * _WINDOW_SIDE)
    frequencies = np.maximum.outer(cycles, cycles).ravel()
    lost, whole = (energies @ (frequencies >= least).astype(np.float32) for least in (0.5, _LOWEST_FREQUENCY))
    return float((lost / (whole + _FAINT)).max())
