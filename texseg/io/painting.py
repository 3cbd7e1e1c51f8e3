"""Turn the colours of painted maps into class numbers. A colour is one integer, 0xRRGGBB, and 0 is unpainted."""

from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np

from texseg.arrays import Array, Ints
from texseg.errors import InvalidImageError
from texseg.io.colours import PALETTE

_OWN_LABELS = {int.from_bytes(bytes(colour)): label for label, colour in enumerate(PALETTE)}
_MOST_COLOURS = 65_535
_MOST_THIN_COLOURS = 12
_EDGE_REACH = 3  # pixels from a stroke's solid core
_ROUNDING = 6  # how far a canvas, which stores colour times opacity, moves the channels of a translucent pixel


def packed(rgb: Array) -> Ints:
    top_bytes = rgb if rgb.itemsize == 1 else rgb >> 8
    colours = top_bytes[..., 0].astype(np.int32)
    for channel in (1, 2):
        colours <<= 8
        colours |= top_bytes[..., channel]
    return colours


def numbered(maps: Sequence[Ints]) -> list[Ints]:
    """Number the colours of all the maps together, from the highest ``#rrggbb`` down: red, then green, then blue.

    Maps painted wholly in our own label colours keep those labels.
    """
    colours = sorted({colour for each in maps for colour in _census(each)}, reverse=True)
    if len(colours) > _MOST_COLOURS:
        raise InvalidImageError(f"the label map has {len(colours):,} colours, like a photograph; give each class one")
    is_own = all(colour in _OWN_LABELS for colour in colours)
    numbers = {colour: _OWN_LABELS[colour] if is_own else number for number, colour in enumerate(colours, 1)}
    return [_recoloured(each, numbers) for each in maps]


def without_rounding(maps: Sequence[Ints]) -> list[Ints]:
    """Give the nearly equal colours of translucent strokes the commonest of them."""
    census = sum((_census(each) for each in maps), Counter[int]())
    paints, nearest = np.empty((0, 4), np.int32), {}
    for colour, _ in census.most_common(4096):  # any others are specks
        channels = np.array([colour, *colour.to_bytes(3)])
        alike = paints[np.abs(paints[:, 1:] - channels[1:]).max(axis=1) <= _ROUNDING, 0]
        if not len(alike):
            paints = np.vstack([paints, channels])
        nearest[colour] = int(alike[0]) if len(alike) else colour
    return [_recoloured(each, nearest) for each in maps]


def without_soft_edges(colours: Ints) -> Ints:
    """Unmark the blends along the edges of strokes: colours that are nowhere 3 pixels thick and hug one that is."""
    exact, block = colours.astype(np.float32), np.ones((3, 3), np.uint8)  # 24 bits fit a float
    core = (cv2.erode(exact, block) == cv2.dilate(exact, block)) & (colours > 0)
    beside_core = cv2.dilate(core.view(np.uint8), block, iterations=_EDGE_REACH).view(np.bool_)
    solid, hugging = _census(colours[core]), _census(colours[beside_core])
    thin = [colour for colour, n in _census(colours).items() if colour not in solid and 2 * hugging[colour] <= n]
    if len(thin) > _MOST_THIN_COLOURS:
        raise InvalidImageError(
            f"the scribbles have {len(thin)} colours that are only specks or thin lines; "
            "paint with a hard brush at least 5 pixels wide, on a black or transparent layer"
        )
    return _recoloured(colours, {colour: colour for colour in (*solid, *thin)})


def _census(colours: Ints) -> Counter[int]:
    found, counts = np.unique(colours[colours > 0], return_counts=True)
    return Counter(dict(zip(found.tolist(), counts.tolist(), strict=True)))


def _recoloured(colours: Ints, replacements: dict[int, int]) -> Ints:
    table = np.zeros(2**24, np.int32)  # only the pages that are touched take memory
    table[list(replacements)] = list(replacements.values())
    return table[colours]
