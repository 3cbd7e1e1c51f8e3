"""The few small pieces of an image that its texture is judged by, so that no image takes long."""

from dataclasses import dataclass

import cv2
import numpy as np

from texseg.arrays import Array, Bools, Floats
from texseg.levels import Levels
from texseg.mirror import mirror_into_gaps
from texseg.scene import Scene
from texseg.tiling import tiles

_SIDE = 256
_MOST_SWATCHES = 4
_LEAST_QUARTER = 48 * 48  # pixels


@dataclass(frozen=True)
class Swatch:
    pixels: Floats
    """Shape (height, width, 1 or 3), as a share of the brightest that the image's type holds."""
    valid: Bools

    @property
    def grey(self) -> Floats:
        if self.pixels.shape[2] == 1:
            return self.pixels[..., 0]
        return np.asarray(cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY), np.float32)

    def zoomed(self, factor: float) -> "Swatch":
        size = [max(round(factor * length), 1) for length in self.valid.shape[::-1]]
        pixels = cv2.resize(self.pixels, size, interpolation=cv2.INTER_CUBIC)
        valid = cv2.resize(self.valid.astype(np.float32), size, interpolation=cv2.INTER_AREA)
        return Swatch(np.atleast_3d(pixels).astype(np.float32), valid >= valid.max() / 2)

    def quarters(self) -> list["Swatch"]:
        """Those that are large enough to describe."""
        height, width = (length // 2 for length in self.valid.shape)
        windows = [np.s_[top : top + height, left : left + width] for top in (0, height) for left in (0, width)]
        parts = [Swatch(self.pixels[window], self.valid[window]) for window in windows]
        return [part for part in parts if np.count_nonzero(part.valid) >= _LEAST_QUARTER]


def swatches_of(scene: Scene) -> list[Swatch]:
    """Tiles spread over the image, from among those with the most valid pixels."""
    valid = np.broadcast_to(True, scene.shape) if scene.valid is None else scene.valid
    windows = [tile.core for tile in tiles(scene.shape, _SIDE)]
    counts = np.array([np.count_nonzero(valid[window]) for window in windows])
    full = np.flatnonzero(counts >= counts.max() / 2)
    chosen = [windows[part[len(part) // 2]] for part in np.array_split(full, min(len(full), _MOST_SWATCHES))]
    return [_cut(scene.pixels[window], np.array(valid[window]), scene.levels) for window in chosen]


def _cut(pixels: Array, valid: Bools, levels: Levels) -> Swatch:
    if not valid.all():
        pixels = mirror_into_gaps(pixels, valid)
    # A float image has no scale of its own: take one that is far from 0 to 1 to be as bright as its brightest.
    brightest = max(abs(levels.black), abs(levels.white))
    scale = levels.full_scale if pixels.dtype.kind == "u" or 0.01 < brightest < 2 else brightest
    shares = np.clip(pixels, -2 * brightest, 2 * brightest, dtype=np.float32) / np.float32(scale)
    return Swatch(shares if shares.shape[2] in (1, 3) else shares.mean(axis=2, keepdims=True), valid)
