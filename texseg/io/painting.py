"""Turn the colours of painted maps into class numbers. A colour is one integer, 0xRRGGBB, and 0 is unpainted."""

import colorsys
from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np

from texseg.arrays import Array, Bools, Ints
from texseg.errors import InvalidImageError
from texseg.io.colours import PALETTE
from texseg.uniformity import is_uniform

_OWN_LABELS = {int.from_bytes(bytes(colour)): label for label, colour in enumerate(PALETTE)}
_MOST_COLOURS = 65_535
_MOST_THIN_COLOURS = 12
_MOST_BLENDS = 32  # a truth that was drawn as outlines may have a dozen stray specks
_WHITE, _BLACK_PAINT = 0xFFFFFF, 0x000001
_BLOCK = np.ones((3, 3), np.uint8)
_EDGE_REACH = 3  # pixels from a stroke's solid core
_ROUNDING = 6  # how far a canvas, which stores colour times opacity, moves the channels of a translucent pixel


def packed(rgb: Array) -> Ints:
    top_bytes = rgb if rgb.itemsize == 1 else rgb >> 8
    colours = top_bytes[..., 0].astype(np.int32)
    for channel in (1, 2):
        colours <<= 8
        colours |= top_bytes[..., channel]
    return colours


def numbered(maps: Sequence[Ints], *, strokes: bool = False) -> list[Ints]:
    """Number the colours of all the maps together: white and greys, then along the rainbow from red, then black.

    Maps painted wholly in our own label colours keep those labels.
    """
    colours = {colour for each in maps for colour in _census(each)}
    if len(colours) > _MOST_COLOURS:
        raise InvalidImageError(f"the label map has {len(colours):,} colours, like a photograph; give each class one")
    ordered = sorted(colours, key=_place)
    if colours <= _OWN_LABELS.keys():
        numbers = {colour: _OWN_LABELS[colour] for colour in colours}
    else:
        # Blue is a cut-out's background, even where a box has made red needless.
        first = 2 if strokes and len(ordered) == 1 and _is_blue(ordered[0]) else 1
        numbers = {colour: number for number, colour in enumerate(ordered, first)}
    return [_recoloured(each, numbers) for each in maps]


def without_backdrop(colours: Ints, visible: Bools | None) -> Ints:
    """Unmark what strokes were drawn on: a clear layer or a white page, on which black is a paint, or a grey image."""
    if visible is not None and visible.mean() < 0.5:
        return np.where(visible, np.maximum(colours, _BLACK_PAINT), 0)
    if (on_white := colours != _WHITE).mean() < 0.25:
        return np.where(on_white, np.maximum(colours, _BLACK_PAINT), 0)
    coloured = colours != (colours & 0xFF) * 0x010101
    greys = np.bincount(colours[~coloured] & 0xFF)[1:]
    is_grey_image = np.count_nonzero(greys) > _MOST_THIN_COLOURS and greys.sum() > max(coloured.sum(), colours.size / 8)
    return colours * coloured if is_grey_image else colours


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
    core = is_uniform(colours, 1) & (colours > 0)
    beside_core = cv2.dilate(core.view(np.uint8), _BLOCK, iterations=_EDGE_REACH).view(np.bool_)
    solid, hugging = _census(colours[core]), _census(colours[beside_core])
    thin = [colour for colour, n in _census(colours).items() if colour not in solid and 2 * hugging[colour] <= n]
    if len(thin) > _MOST_THIN_COLOURS:
        raise InvalidImageError(
            f"the scribbles have {len(thin)} colours that are only specks or thin lines; "
            "paint with a hard brush at least 5 pixels wide, on a black or transparent layer"
        )
    return _recoloured(colours, {colour: colour for colour in (*solid, *thin)})


def check_edges_are_hard(labels: Array) -> None:
    """Refuse a few solid classes with many values along their edges: each blend would be scored as a class."""
    if int(labels.max()) <= _MOST_BLENDS:
        return
    core = is_uniform(labels, 1)
    present, solid = np.bincount(labels.ravel()), np.flatnonzero(np.bincount(labels[core]))
    blends = np.count_nonzero(present) - len(solid)
    if len(solid) > 1 and blends > max(_MOST_BLENDS, 4 * len(solid)) and present[solid].sum() > 0.8 * labels.size:
        raise InvalidImageError(
            f"the label map has {len(solid)} solid classes, and {blends} more values that are only specks or edges; "
            "paint it with a hard brush, and resize it only by nearest neighbour"
        )


def _place(colour: int) -> tuple[float, int]:
    """By hue, since no paint program's green and blue are pure. Crimson counts as red, so the circle starts there."""
    hue, saturation, _ = colorsys.rgb_to_hsv(*colour.to_bytes(3))
    return 1 if colour == _BLACK_PAINT else -1 if saturation < 0.1 else (hue + 1 / 12) % 1, -colour


def _is_blue(colour: int) -> bool:
    red, green, blue = colour.to_bytes(3)
    return blue > max(2 * red, green, _BLACK_PAINT)


def _census(colours: Ints) -> Counter[int]:
    found, counts = np.unique(colours[colours > 0], return_counts=True)
    return Counter(dict(zip(found.tolist(), counts.tolist(), strict=True)))


def _recoloured(colours: Ints, replacements: dict[int, int]) -> Ints:
    table = np.zeros(2**24, np.int32)  # only the pages that are touched take memory
    table[list(replacements)] = list(replacements.values())
    return table[colours]
