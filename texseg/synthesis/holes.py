"""Fill each hole from its own surroundings, so that the work follows the holes and not the image."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from texseg import progress
from texseg.arrays import Array, Bools
from texseg.errors import InvalidImageError, LimitError
from texseg.levels import Levels
from texseg.synthesis.spec import SynthesisSpec
from texseg.synthesis.task import Task, whole_squares
from texseg.tiling import Window

MAX_HOLES = 2000
_MOST_MIXTURES = 200  # gmm fits one around each hole
_MARGIN = 48  # pixels around a hole that it is filled from
_BLOCK = 24  # a block's side by default: smaller than for growing, since it must fit on all sides
_FEWEST_SQUARES = 256


def fill_holes(
    pixels: Array, hole: Bools, usable: Bools, levels: Levels, spec: SynthesisSpec, method: Callable[[Task], Array]
) -> Array:
    """A copy of `pixels` in which `method` has replaced the `hole`, from `usable` pixels alone."""
    if spec.method == "quilting" and spec.block is None:
        spec = spec.model_copy(update={"block": min(_BLOCK, min(hole.shape) // 4 + 2)})
    side = spec.side(*hole.shape)
    windows = list(_surroundings(hole, whole_squares(usable, side), side))
    shares = [_share_of_limit(usable[window], pixels.shape[2], spec) for window in windows]
    work = sum(shares)
    if work > 1:
        size = np.count_nonzero(hole)
        raise LimitError(
            f"filling {size:,} pixels by {spec.method} is too much work: about {int(size / work):,} would fit; "
            "mark less at a time" + ("" if spec.method == "quilting" else ", or use quilting")
        )
    filled, done = pixels.copy(), 0.0
    for window, share in zip(windows, shares, strict=True):
        with progress.stage(done, done := done + share / work):
            made = method(Task(pixels[window], usable[window], levels, side, hole[window].shape, filling=True))
        np.copyto(filled[window], made, where=hole[window][..., None])
    return filled


def _share_of_limit(usable: Bools, channels: int, spec: SynthesisSpec) -> float:
    made = int(np.count_nonzero(~usable))
    if spec.method == "quilting":  # a thin scratch takes whole blocks
        made = min(made * spec.side(*usable.shape), usable.size)
    fitting = 1 / _MOST_MIXTURES if spec.method == "gmm" else 0
    return fitting + made / max(spec.most_pixels(usable.shape[1], len(usable), channels), 1)


def _surroundings(hole: Bools, corners: Bools, side: int) -> Iterator[Window]:
    """A window around each group of holes, grown until it has enough squares to copy from."""
    available = int(np.count_nonzero(corners))
    if not available:
        raise InvalidImageError(
            f"the mask leaves no {side}×{side} square to copy from; non-zero marks the hole, "
            "so mark less, or reduce `block` or `window`"
        )
    count, _, boxes, _ = cv2.connectedComponentsWithStats(hole.astype(np.uint8))
    pending = hole.copy()
    found = 0
    for left, top, width, height, _ in boxes[1:]:
        if not pending[top : top + height, left : left + width].any():
            continue
        margin = max(_MARGIN, 2 * side)
        while True:
            rows = slice(max(top - margin, 0), min(top + height + margin, hole.shape[0]))
            columns = slice(max(left - margin, 0), min(left + width + margin, hole.shape[1]))
            inside = corners[rows.start : rows.stop - side + 1, columns.start : columns.stop - side + 1]
            if np.count_nonzero(inside) >= min(_FEWEST_SQUARES, available):
                break
            margin *= 2
        pending[rows, columns] = False
        if (found := found + 1) > MAX_HOLES:
            raise LimitError(f"the mask has {count - 1:,} scattered holes; fill at most {MAX_HOLES:,} at a time")
        yield rows, columns
