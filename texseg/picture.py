"""An image as it was given: full depth, upright, with what is known about it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from texseg import limits
from texseg.arrays import Array, Bools
from texseg.errors import InvalidImageError, LimitError
from texseg.results import PixelSize


@dataclass(frozen=True)
class Picture:
    pixels: Array
    """Shape (height, width, channels), of any real type. Transparency is not a channel."""
    opaque: Bools | None = None
    """False where a pixel is transparent or holds no data; None if there is no such pixel."""
    pixel_size: PixelSize | None = None


ImageLike = Picture | ArrayLike


def as_picture(image: ImageLike) -> Picture:
    """Wrap an array of shape (height, width) or (height, width, channels)."""
    if isinstance(image, Picture):
        return image
    pixels = np.asarray(image)
    if pixels.dtype.kind not in "buif" or pixels.ndim not in (2, 3) or pixels.size == 0:
        raise InvalidImageError(
            f"an image is numbers of shape (height, width) or (height, width, channels), not {pixels.dtype} "
            f"of shape {pixels.shape}; read a file with texseg.read_image"
        )
    pixels = np.atleast_3d(pixels)
    if pixels.shape[2] > limits.MAX_CHANNELS:
        raise LimitError(
            f"the image has {pixels.shape[2]} channels, and the most is {limits.MAX_CHANNELS}; channels come last"
        )
    if _is_rgba(pixels):
        return Picture(pixels[..., :3], None if pixels[..., 3].all() else pixels[..., 3] > 0)
    return Picture(pixels)


def _is_rgba(pixels: Array) -> bool:
    """An array does not say, so a fourth channel is transparency when it is nearly all clear or solid."""
    if pixels.shape[2] != 4:
        return False
    last = pixels[..., 3]
    solid = last == (np.iinfo(last.dtype).max if last.dtype.kind == "u" else 1)
    return bool(solid.any() and np.mean(solid | (last == 0)) > 0.9)
