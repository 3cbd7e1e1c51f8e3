"""Which stored values count as black and white, so that no algorithm depends on an image's depth or exposure."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, model_validator

from texseg.arrays import Array
from texseg.errors import InvalidModelError

_SAMPLED_PIXELS = 32_768


class Levels(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    black: float
    white: float
    full_scale: float
    """The brightest that the values' type holds: 255, 65,535, or 1 for the others."""

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.white <= self.black or self.full_scale <= 0:
            raise ValueError("white must be above black")
        return self

    @classmethod
    def of(cls, pixels: Array) -> Self:
        """The darkest and brightest values, short of outliers such as hot pixels, which would flatten the rest."""
        darkest, brightest = float(pixels.min()), float(pixels.max())
        step = math.isqrt(pixels.shape[0] * pixels.shape[1] // _SAMPLED_PIXELS) | 1
        # A stable sort of small integers is a radix sort, several times faster than np.quantile.
        sample = np.sort(pixels[::step, ::step], axis=None, kind="stable" if pixels.itemsize < 4 else None)
        low, high = float(sample[sample.size // 1000]), float(sample[-1 - sample.size // 1000])
        reach = high - low or math.inf
        black, white = max(darkest, low - reach), min(brightest, high + reach)
        full_scale = {"uint8": 255, "uint16": 65_535}.get(pixels.dtype.name, 1)
        if white <= black:  # a flat image: any range will do, and a narrow one does not disturb those it is joined to
            white = black + max(abs(black), 1) / 1024
        return cls(black=black, white=white, full_scale=full_scale)

    @classmethod
    def spanning(cls, several: Sequence["Levels"]) -> Self:
        """One scale for images that are to be compared."""
        scaled = [levels.at_scale(several[0].full_scale) for levels in several]
        black, white = min(levels.black for levels in scaled), max(levels.white for levels in scaled)
        return cls(black=black, white=white, full_scale=several[0].full_scale)

    def at_scale(self, full_scale: float) -> "Levels":
        factor = full_scale / self.full_scale
        return Levels(black=self.black * factor, white=self.white * factor, full_scale=full_scale)

    def applied_to(self, own: "Levels") -> "Levels":
        """These levels for an image whose own are `own`. Values on another scale would all look alike: refuse them."""
        shared = self.at_scale(own.full_scale)
        span, own_span = shared.white - shared.black, own.white - own.black
        out_of_reach = not shared.black - span <= (own.black + own.white) / 2 <= shared.white + span
        if out_of_reach or (own.full_scale != self.full_scale and own_span < span / 10):
            raise InvalidModelError(
                f"the image's values run from {own.black:g} to {own.white:g}, but the classes were learnt on "
                f"{self.black:g} to {self.white:g}; save all images at one depth and scale, or teach on images like it"
            )
        return shared
