"""Measure each class of a label map."""

from texseg.arrays import Labels
from texseg.io.colours import hex_colour
from texseg.measurements.runs import Runs
from texseg.measurements.shapes import Shapes
from texseg.results import ClassSummary, PixelSize


def measure_classes(
    labels: Labels, names: dict[int, str], analysed: int, pixel_size: PixelSize | None
) -> list[ClassSummary]:
    """One entry for each of `names`, in order. Fractions are of `analysed` pixels; an absent class has 0."""
    shapes = Shapes.of(Runs.of(labels), max(names, default=0))
    pixels, centroids, boxes = shapes.pixels.tolist(), shapes.centroids.round(3).tolist(), shapes.boxes.tolist()
    perimeters = shapes.perimeters.round(3).tolist()
    return [
        ClassSummary(
            label=label,
            name=name,
            colour=hex_colour(label),
            pixels=pixels[label],
            fraction=pixels[label] / analysed,
            area=None if pixel_size is None else pixels[label] * pixel_size.x * pixel_size.y,
            centroid=centroids[label] if pixels[label] else None,
            box=boxes[label] if pixels[label] else None,
            perimeter=perimeters[label],
        )
        for label, name in names.items()
    ]
