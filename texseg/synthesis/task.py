"""What every method of synthesis is given."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from texseg.arrays import Array, Bools, Floats
from texseg.levels import Levels
from texseg.scene import Scene


@dataclass(frozen=True)
class Task:
    sample: Array
    """Shape (height, width, channels), in the caller's type, which a method also returns."""
    usable: Bools
    """The sample's pixels that show the texture."""
    levels: Levels
    side: int
    """Of a block or window."""
    shape: tuple[int, int]
    """Of the result."""
    wraps: bool = False
    """Whether opposite edges of the result are neighbours."""
    filling: bool = False
    """Whether the result is the sample itself, with all but its usable pixels made anew."""

    def values(self) -> Floats:
        """The sample from 0 to 1, and 0 where it is not usable."""
        shown = np.where(self.usable[..., None], self.sample, self.levels.black).astype(np.float32)
        return Scene(shown * np.float32(255 if self.sample.dtype == bool else 1), None, self.levels).unit()

    @cached_property
    def corners(self) -> Bools:
        """True at the top left corner of each square of `side` that is usable all over."""
        return whole_squares(self.usable, self.side)


def whole_squares(usable: Bools, side: int) -> Bools:
    square = np.ones((side, side), np.uint8)
    return cv2.erode(usable.astype(np.uint8), square, None, (0, 0), 1, cv2.BORDER_CONSTANT, (0,)) > 0
