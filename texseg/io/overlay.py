"""Draw a label map over its image, and a legend beneath it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from texseg import limits
from texseg.arrays import Bytes, Labels
from texseg.io.colours import PALETTE
from texseg.io.png import compact
from texseg.metrics.borders import borders
from texseg.results import ClassSummary

_TINT = 0.35
_PIXELS_PER_LINE_WIDTH = 1200
_SUPERPIXEL_LINE = (255, 225, 0)
_LONGEST_NAME = 40
_COLOUR_MAP = np.array(PALETTE, np.uint8)[:, None]


def as_rgb(image: Bytes) -> Bytes:
    """A fresh RGB copy of a grey or RGB image."""
    return image.copy() if image.shape[2:] == (3,) else np.asarray(cv2.cvtColor(image, cv2.COLOR_GRAY2RGB), np.uint8)


def overlay(image: Bytes, labels: Labels, *, tinted: bool = True) -> Bytes:
    """The image with each class tinted and outlined in its colour; or, for superpixels, only outlined."""
    drawn, labels = as_rgb(image), compact(labels)
    border, width = borders(labels).view(np.uint8), 1 + max(labels.shape) // _PIXELS_PER_LINE_WIDTH
    if not tinted:
        drawn[np.nonzero(cv2.dilate(border, np.ones((width, width), np.uint8)))] = _SUPERPIXEL_LINE
        return drawn
    in_class = (labels != 0).view(np.uint8)
    indices = labels if labels.itemsize == 1 else ((labels - 1) % 255 + 1).astype(np.uint8)
    colours = cv2.applyColorMap(indices, _COLOUR_MAP)
    cv2.copyTo(cv2.addWeighted(drawn, 1 - _TINT, colours, _TINT, 0), in_class, drawn)
    cv2.copyTo(colours, cv2.dilate(border, np.ones((2 * width, 2 * width), np.uint8)) & in_class, drawn)
    return drawn


def with_legend(image: Bytes, classes: Sequence[ClassSummary]) -> Bytes:
    """An RGB image above a white strip that names its classes, and widened if a name would not fit."""
    size = max(12, min(max(image.shape[:2]) // 40, image.shape[1] // 10))
    font, step = _font(size), size * 3 // 2
    entries: list[tuple[str | None, str]] = [(None, f"{len(classes):,} segments")]
    if len(classes) <= limits.MAX_CLASSES:
        entries = [(each.colour, f"{_shortened(each.name)}  {100 * each.fraction:.1f} %") for each in classes]
    cell = 3 * size + round(max((font.getlength(text) for _, text in entries), default=0))
    across = max(image.shape[1] // cell, 1)
    strip = Image.new("RGB", (max(image.shape[1], cell), step * -(-len(entries) // across) + size // 2), "white")
    pen = ImageDraw.Draw(strip)
    for place, (colour, text) in enumerate(entries):
        x, y = place % across * cell + size // 2, place // across * step + size // 2
        pen.rectangle((x, y, x + size, y + size), colour or _SUPERPIXEL_LINE)
        pen.text((x + step, y + size // 2), text, "black", font, anchor="lm")
    widened = np.pad(image, ((0, 0), (0, strip.width - image.shape[1]), (0, 0)), constant_values=255)
    return np.vstack([widened, np.asarray(strip)])


def _shortened(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..."


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has few accented letters and no Greek, so one of the system's comes first."""
    for name in ("DejaVuSans.ttf", "Arial.ttf"):
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)
