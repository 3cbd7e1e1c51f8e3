"""The colour that shows each label: in label maps, overlays, legends and polygons."""

from colorsys import hsv_to_rgb
from functools import cache

Colour = tuple[int, int, int]

# Neighbours in this list differ in lightness as well as hue, which helps those who confuse red and green.
_FIRST = "2f7de1 ff9f1c 2bb673 e63950 9b5de5 ffe14d 35d0e0 f78fc8 96592d b4e04b 12707a c9c3f5"
_GOLDEN_TURN = 0.381966


def _generated(index: int) -> Colour:
    red, green, blue = hsv_to_rgb(index * _GOLDEN_TURN % 1, (0.85, 0.45, 0.65)[index % 3], (0.95, 0.7)[index % 2])
    return round(255 * red), round(255 * green), round(255 * blue)


_CHOSEN = [(red, green, blue) for red, green, blue in map(bytes.fromhex, _FIRST.split())]
PALETTE: list[Colour] = [(0, 0, 0), *_CHOSEN, *map(_generated, range(len(_CHOSEN), 255))]
"""256 distinct colours. Only label 0, which is no class, is black."""


def colour_of(label: int) -> Colour:
    """Past 255 labels, the colours repeat."""
    return PALETTE[label and (label - 1) % 255 + 1]


@cache
def hex_colour(label: int) -> str:
    """The label's colour as ``#rrggbb``."""
    return "#" + bytes(colour_of(label)).hex()
