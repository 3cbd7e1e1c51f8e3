"""A decoded file, before it is read either as a picture or as a label map."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from texseg.arrays import Array


@dataclass(frozen=True)
class Raster:
    values: Array
    """As stored; shape (height, width, channels)."""
    alpha: Array | None = None
    """0 where a pixel is transparent or holds no data."""
    palette: Array | None = None
    """Shape (entries, 1 or 3): how each value looks, if not as itself. A picture uses it and a label map does not."""
    lossy: bool = False

    def shown(self) -> Array:
        """The values through the palette."""
        if self.palette is None:
            return self.values
        palette = self.palette if np.ptp(self.palette, axis=1).any() else self.palette[:, :1]
        return np.take(palette, self.values[..., 0], axis=0, mode="clip")

    def upright(self, orientation: int) -> "Raster":
        """Undo an EXIF orientation."""
        alpha = None if self.alpha is None else _turned(self.alpha, orientation)
        return replace(self, values=_turned(self.values, orientation), alpha=alpha)


def split_alpha(samples: Array) -> Raster:
    """Grey or RGB samples, of which a second or fourth is transparency."""
    samples = np.atleast_3d(samples)
    if samples.shape[2] not in (2, 4):
        return Raster(samples)
    # NumPy copies three channels out of four a byte at a time, ten times slower.
    colours = cv2.cvtColor(samples, cv2.COLOR_RGBA2RGB) if samples.shape[2] == 4 else samples[..., :1]
    return Raster(colours, samples[..., -1])


def grey_ramp(depth: int) -> Array:
    """The palette that shows values of `depth` bits from black to white."""
    white = max(2**depth - 1, 255)
    return np.linspace(0, white, 2**depth).round().astype(np.min_scalar_type(white))[:, None]


def _turned(array: Array, orientation: int) -> Array:
    is_photo = array.dtype == np.uint8 and array.shape[2:] == (3,)  # for which OpenCV is several times faster
    if orientation in (5, 6, 7, 8):
        array = cv2.transpose(array) if is_photo else array.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        array = cv2.flip(array, 1) if is_photo else array[:, ::-1]
    return array[::-1] if orientation in (3, 4, 7, 8) else array
