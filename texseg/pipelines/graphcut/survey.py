"""All that a cut needs to know of an image, whatever the marks."""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from texseg.arrays import Arrays, Bools, Bytes, Floats, Ints
from texseg.labelling.graphs import Graph, region_graph
from texseg.pipelines.graphcut.appearance import Appearance, colour_words, in_word_space, soft_words
from texseg.pipelines.graphcut.borders import border_cues
from texseg.pipelines.graphcut.weights import log_odds, probability, tables
from texseg.superpixels.slic import slic
from texseg.superpixels.walks import diffuse

_MIN_AREA, _FEWEST = 32, 64
_COLOUR_UNIT = 12
"""The difference in colour that matters as much as a factor of e in contrast."""
_PLACE_UNIT = 1 / 16
"""And the distance that does, as a share of the image's side."""


def divide(colours: Bytes, superpixels: int, compactness: float) -> Ints:
    """A small image gets fewer superpixels, since one of only a few pixels shows no texture."""
    return slic(colours, min(superpixels, max(colours[..., 0].size // _MIN_AREA, _FEWEST)), compactness)


@dataclass(frozen=True)
class Survey:
    """The superpixels of an image, and the borders between them."""

    regions: Ints
    """The superpixel of each pixel."""
    areas: Floats
    """Relative to the mean."""
    centres: Floats
    means: Floats
    ends: Ints
    lengths: Floats
    """Of each border, in sides of a mean superpixel."""
    outlines: Floats
    """The log odds that each border is an object's outline."""
    palette: Floats
    colour: Floats
    """This and the next three hold each superpixel's share of each word of a vocabulary."""
    texture: Floats
    material: Floats
    """Colour and texture together."""
    locality: Floats
    """Colour, texture and place."""

    @classmethod
    def of(cls, colours: Bytes, valid: Bools | None, superpixels: int, compactness: float) -> Self:
        regions = divide(colours, superpixels, compactness)
        looks, borders = Appearance.of(colours, regions), region_graph(regions, diagonal=0)
        count, area = len(looks.areas), looks.areas.mean()
        outlines = log_odds(border_cues(colours, regions, looks, borders), tables()["borders"][0])

        shade = in_word_space(looks.means) / _COLOUR_UNIT
        surfaces = Graph(borders.ends, borders.weights * np.exp(-outlines)).arcs(count)
        smooth = diffuse(surfaces, np.hstack([shade, looks.textures]), 3)
        places = looks.centres / np.float32(_PLACE_UNIT * regions.size**0.5)
        palette, colour = colour_words(colours, regions, count)
        words = [
            colour,
            soft_words(smooth[:, 3:], 32),
            soft_words(smooth, 64),
            soft_words(np.hstack([shade, looks.textures / 2, places]), 96),
        ]
        if valid is not None:  # pixels that are left out teach nothing
            counted = (np.bincount(regions[valid], minlength=count) / looks.areas).astype(np.float32)
            words = [shares * counted[:, None] for shares in words]
        lengths = borders.weights / np.sqrt(area)
        return cls(
            regions, looks.areas / area, looks.centres, looks.means, borders.ends, lengths, outlines, palette, *words
        )

    @classmethod
    def restore(cls, arrays: Arrays) -> Self:
        return cls(*(np.require(arrays[field.name], requirements=["C", "W", "E"]) for field in fields(cls)))

    def arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def painted(self, chosen: Bools) -> Bytes:
        """An image that is 255 in the `chosen` superpixels and 0 in the others."""
        return (chosen * np.uint8(255)).take(self.regions)

    @property
    def count(self) -> int:
        return len(self.areas)

    @property
    def side(self) -> float:
        """Of a square with the area of the image."""
        return math.sqrt(self.regions.size)

    @property
    def vocabularies(self) -> dict[str, Floats]:
        return {"colour": self.colour, "texture": self.texture, "material": self.material, "locality": self.locality}

    @cached_property
    def frame(self) -> Bools:
        """The superpixels at the edge of the image."""
        frame = np.zeros(self.count, np.bool_)
        frame[self.regions[[0, -1]]] = frame[self.regions[:, [0, -1]]] = True
        return frame

    @cached_property
    def borders(self) -> Graph:
        return Graph(self.ends, self.lengths)

    @cached_property
    def straight(self) -> Graph:
        """The distance between neighbours, in sides of the image."""
        steps = self.centres.take(self.ends[:, 0], axis=0) - self.centres.take(self.ends[:, 1], axis=0)
        return Graph(self.ends, np.hypot(*steps.T) / self.side)

    @cached_property
    def geodesic(self) -> Graph:
        """A distance that hardly grows over a surface, and by about 1 across a plain outline."""
        return Graph(self.ends, np.exp(np.minimum(1.3 * self.outlines, 4)) / 2 + self.straight.weights / 20)

    @cached_property
    def bonds(self) -> Graph:
        """How firmly neighbours hold together: by the length of their border, unless it is an outline."""
        return Graph(self.ends, 4 * self.lengths * probability(-1.5 * self.outlines - 4))
