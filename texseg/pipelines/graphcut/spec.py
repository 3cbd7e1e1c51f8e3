import math
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field

from texseg.errors import InvalidMarksError, LimitError
from texseg.pipelines.spec import BaseSpec, has_area
from texseg.schema import Strict

Position = Annotated[float, Field(ge=-100_000, le=100_000)]
"""In upright, full-size pixels. Pixel n covers the positions from n up to n + 1."""
Frame = Annotated[tuple[Position, Position, Position, Position], AfterValidator(has_area)]

_MAX_PAINT = 2_000_000_000
"""Pixels that the strokes may paint, counting each as often as it is painted."""


class Point(Strict):
    """A click."""

    x: Position = Field(description="Pixels from the left edge.")
    y: Position = Field(description="Pixels from the top edge.")
    object: bool = Field(True, description="True on the object, false on the background.")


class Stroke(Strict):
    """A line drawn with a round brush. It may run off the image."""

    points: list[tuple[Position, Position]] = Field(min_length=1, max_length=5000, description="Its [x, y] corners.")
    width: float = Field(5, gt=0, le=2000, description="The brush's diameter in pixels.")
    object: bool = Field(True, description="True on the object, false on the background.")

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        xs, ys = zip(*self.points, strict=True)
        reach = self.width / 2
        return min(xs) - reach, min(ys) - reach, max(xs) + reach, max(ys) + reach

    @property
    def paint(self) -> float:
        length = sum(math.dist(*ends) for ends in pairwise(self.points))
        return (self.width + 10) * (length + len(self.points) * self.width)


class GraphcutSpec(BaseSpec):
    """Cut out an object from a box, clicks, strokes or scribbles, in any mix. A marked pixel keeps its label."""

    kind = "object"
    prepared_by: ClassVar[set[str]] = {"superpixels", "compactness"}
    example: ClassVar[dict[str, Any]] = {"box": [2, 2, 14, 14], "points": [{"x": 8, "y": 8, "object": True}]}

    algorithm: Literal["graphcut"] = "graphcut"
    box: Frame | None = Field(
        None, description="[x0, y0, x1, y1] around the object, x1 and y1 exclusive. Outside it is background."
    )
    points: list[Point] = Field([], max_length=1000, description="Clicks. They override every other kind of mark.")
    strokes: list[Stroke] = Field([], max_length=500, description="Brush strokes. A later one covers an earlier one.")
    variant: Literal["refined", "mean_colour"] = Field(
        "refined",
        description="refined models colour, texture and shape, and has pixel-accurate borders; "
        "mean_colour is one cut on the mean colours of superpixels, after Xiao et al. (2019).",
    )
    superpixels: int = Field(2000, ge=4, le=20_000, description="About how many the first, coarse cut works on.")
    compactness: float = Field(10, ge=0.1, le=1000, description="Higher gives squarer superpixels.")
    boundary_weight: float = Field(
        50, ge=0, le=100_000, description="K, the price of the outline. Higher gives shorter, smoother outlines."
    )

    def check_guidance(self, *, has_scribbles: bool, has_samples: bool) -> None:
        super().check_guidance(has_scribbles=has_scribbles, has_samples=has_samples)
        if not (self.box or self.points or self.strokes or has_scribbles):
            raise InvalidMarksError(
                "graphcut needs to be shown the object; give `box`, `points`, `strokes` or `scribbles`"
            )

    def check_size(self, width: int, height: int, channels: int) -> None:
        super().check_size(width, height, channels)

        def misses(x0: float, y0: float, x1: float, y1: float) -> bool:
            return x0 >= width or y0 >= height or x1 <= 0 or y1 <= 0

        def outside(mark: str) -> InvalidMarksError:
            return InvalidMarksError(
                f"{mark} is outside the image, which is {width}×{height} pixels; "
                "give x and y in its upright, full-size pixels, from the top left"
            )

        if self.box and misses(*self.box):
            raise outside(f"the box [{', '.join(f'{edge:g}' for edge in self.box)}]")
        for point in self.points:
            if not (0 <= point.x < width and 0 <= point.y < height):
                raise outside(f"the point ({point.x:g}, {point.y:g})")
        for index, stroke in enumerate(self.strokes):
            if misses(*stroke.bounds):
                raise outside(f"strokes[{index}]")
        if sum(stroke.paint for stroke in self.strokes) > _MAX_PAINT:
            raise LimitError(
                "the `strokes` would take too long to draw; send fewer points, or paint them as `scribbles`"
            )
