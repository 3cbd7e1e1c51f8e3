"""An image as pipelines see it: every pixel finite, on a known scale, with the excluded ones marked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from texseg.arrays import Array, Bools, Bytes, Floats
from texseg.errors import InvalidImageError
from texseg.levels import Levels
from texseg.mirror import mirror_into_gaps
from texseg.picture import ImageLike, Picture, as_picture

EVERYWHERE = np.s_[:, :]


@dataclass(frozen=True)
class Scene:
    pixels: Array
    """Shape (height, width, channels); uint8, uint16 or float32. Three channels are RGB. It may be the caller's own."""
    valid: Bools | None
    """False where a pixel is left out, and holds a mirror image of others; None if all count."""
    levels: Levels

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def channels(self) -> int:
        return int(self.pixels.shape[2])

    def unit(self, where: Any = EVERYWHERE) -> Floats:
        """The pixels at any index of rows and columns, as a fresh array in which black is 0 and white 1.

        Outliers, and images brighter or darker than a model's, may reach -1 and 2.
        """
        black, span = self.levels.black, self.levels.white - self.levels.black
        values: Floats = self.pixels[where].astype(np.float32, order="C")
        values -= np.float32(black)
        np.clip(values, np.float32(-span), np.float32(2 * span), out=values)
        values /= np.float32(span)  # dividing, not multiplying, makes the same picture at any depth exactly equal
        return values

    def bytes(self, where: Any = EVERYWHERE) -> Bytes:
        """As `unit`, from 0 to 255."""
        if self.pixels.dtype == np.float32:
            return np.asarray(np.rint(self.unit(where).clip(0, 1) * 255), np.uint8)
        every_value = np.arange(np.iinfo(self.pixels.dtype).max + 1, dtype=np.float32)
        table, pixels = replace(self, pixels=every_value).bytes(np.s_[:]), self.pixels[where]
        if pixels.dtype == np.uint16 or pixels.size == 0:
            return np.asarray(table[pixels])
        return np.asarray(cv2.LUT(pixels.reshape(len(pixels), -1), table), np.uint8).reshape(pixels.shape)

    def is_grey(self) -> bool:
        """Whether there is one channel, or three that are equal, as when a grey image is saved as RGB."""
        if self.channels != 3:
            return self.channels == 1
        return all((part[..., 1:] == part[..., :1]).all() for part in (self.pixels[::16, ::16], self.pixels))

    def as_grey(self) -> "Scene":
        return replace(self, pixels=np.ascontiguousarray(self.pixels[..., :1]))

    def at_levels(self, levels: Levels) -> "Scene":
        return replace(self, levels=levels.applied_to(self.levels))


def make_scene(
    image: ImageLike, mask: ArrayLike | None = None, exclude: Sequence[Sequence[int]] = (), exclude_bottom: int = 0
) -> Scene:
    """Leave out what is transparent, not finite, zero in `mask`, inside an `exclude` box or in the bottom rows."""
    picture = as_picture(image)
    valid = _valid_pixels(picture, mask, exclude, exclude_bottom)
    pixels = picture.pixels if valid is None else mirror_into_gaps(picture.pixels, valid)
    pixels = _in_working_type(pixels)
    return Scene(pixels, valid, Levels.of(pixels))


def matching_map(array: ArrayLike, shape: tuple[int, ...], name: str) -> Array:
    """A mask, truth or scribble map, checked to cover an image of `shape`."""
    found = np.asarray(array)
    if found.shape != shape[:2]:
        size = "×".join(map(str, found.shape[::-1] if found.ndim == 2 else found.shape))
        raise InvalidImageError(f"the {name} is {size} but the image is {shape[1]}×{shape[0]}; they must be one size")
    return found


def _valid_pixels(
    picture: Picture, mask: ArrayLike | None, exclude: Sequence[Sequence[int]], exclude_bottom: int
) -> Bools | None:
    pixels = picture.pixels
    if mask is None and picture.opaque is None and not exclude and not exclude_bottom and pixels.dtype.kind != "f":
        return None
    valid = np.ones(pixels.shape[:2], np.bool_)
    if pixels.dtype.kind == "f":
        for channel in np.moveaxis(pixels, 2, 0):
            valid &= np.abs(channel) <= np.float32(1e37)  # NaN, infinity, and "no data" written as the largest float
    if picture.opaque is not None:
        valid &= picture.opaque
    if mask is not None:
        valid &= matching_map(mask, pixels.shape, "mask") != 0
    for box in exclude:
        x0, y0, x1, y1 = (max(edge, 0) for edge in box)
        valid[y0:y1, x0:x1] = False
    valid[max(len(valid) - exclude_bottom, 0) :] = False
    if not valid.any():
        raise InvalidImageError("every pixel is masked, excluded, transparent or NaN; leave some to analyse")
    return None if valid.all() else valid


def _in_working_type(pixels: Array) -> Array:
    if pixels.dtype.kind == "b":
        return pixels.astype(np.uint8, order="C") * np.uint8(255)
    return np.ascontiguousarray(pixels, pixels.dtype.name if pixels.dtype.name in ("uint8", "uint16") else np.float32)
