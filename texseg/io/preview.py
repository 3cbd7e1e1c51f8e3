"""An image of any depth and channels as 8 bits that a browser can show."""

from dataclasses import replace

import cv2
import numpy as np

from texseg.arrays import Bools, Bytes
from texseg.io.png import encode_image as encode_image
from texseg.levels import Levels
from texseg.picture import Picture
from texseg.scene import Scene, make_scene

_ABOVE_INFO_BAR = 0.8  # of the rows


def displayed(picture: Picture, analysed: Bools | None = None) -> Bytes:
    """Grey or RGB, with shape (height, width, 1 or 3). 8-bit values stay as they are, and others are stretched.

    The stretch suits the `analysed` pixels. Two channels are shown as green and magenta, and of more than three,
    the first three.
    """
    pixels = picture.pixels[..., :3]
    if pixels.dtype != np.uint8:
        has_values = (picture.opaque is None or picture.opaque.any()) and np.isfinite(pixels).all(axis=2).any()
        if has_values:
            scene = make_scene(Picture(pixels, picture.opaque))
            pixels = replace(scene, levels=_levels(scene, analysed)).bytes()
        else:
            pixels = np.zeros(pixels.shape, np.uint8)
    return np.ascontiguousarray(pixels[..., [1, 0, 1]] if pixels.shape[2] == 2 else pixels)


def preview_png(picture: Picture, longest_side: int | None = None) -> bytes:
    """The picture as displayed, scaled down if it is longer than `longest_side`."""
    pixels = displayed(picture)
    if picture.opaque is not None:
        pixels = np.dstack([pixels, picture.opaque * np.uint8(255)])
    height, width = pixels.shape[:2]
    if longest_side is not None and (scale := longest_side / max(height, width)) < 1:
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        return encode_image(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
    return encode_image(pixels)


def _levels(scene: Scene, analysed: Bools | None) -> Levels:
    """An info bar is often lettered at the type's full scale, beside which a 12-bit image would be black."""
    if analysed is not None:
        return make_scene(Picture(scene.pixels), analysed).levels
    above = scene.pixels[: 1 + int(_ABOVE_INFO_BAR * len(scene.pixels))]
    own, whole = Levels.of(above), scene.levels
    return own if 3 * (own.white - own.black) < whole.white - whole.black and above.min() < above.max() else whole
