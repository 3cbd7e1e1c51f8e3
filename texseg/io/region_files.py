"""A result's connected regions, as a table and as polygons."""

import numpy as np
from pydantic_core import to_json

from texseg.io.colours import colour_of
from texseg.io.tables import csv_lines
from texseg.measurements.outlines import polygons
from texseg.measurements.regions import Regions
from texseg.segmentation import Segmentation


def regions_csv(result: Segmentation) -> bytes:
    regions, size = Regions.of(result.labels), result.summary.pixel_size
    names = {entry.label: entry.name for entry in result.classes}
    shapes, labels = regions.shapes, regions.labels[1:].tolist()
    pixels, analysed = shapes.pixels[1:], result.labels.size if result.valid is None else np.count_nonzero(result.valid)
    columns = {
        "region": range(1, len(labels) + 1),
        "label": labels,
        "class": [names[label] for label in labels],
        "pixels": pixels.tolist(),
        "fraction": (pixels / analysed).tolist(),
        "area": (pixels * size.x * size.y).tolist() if size else [None] * len(labels),
        "area_unit": [size and f"{size.unit}^2"] * len(labels),
        **dict(zip(("centroid_x", "centroid_y"), shapes.centroids[1:].round(3).T.tolist(), strict=True)),
        **dict(zip(("x0", "y0", "x1", "y1"), shapes.boxes[1:].T.tolist(), strict=True)),
        "perimeter": shapes.perimeters[1:].round(3).tolist(),
    }
    lines = csv_lines(list(columns), zip(*columns.values(), strict=True))
    return "".join(lines).encode("utf-8-sig")  # without the mark, Excel garbles names that are not ASCII


def regions_geojson(result: Segmentation) -> bytes:
    regions, size = Regions.of(result.labels), result.summary.pixel_size
    classes = {entry.label: {"name": entry.name, "color": colour_of(entry.label)} for entry in result.classes}
    features = []
    described = zip(polygons(regions), regions.labels[1:].tolist(), regions.shapes.pixels[1:].tolist(), strict=True)
    for region, (rings, label, pixels) in enumerate(described, 1):
        measurements = {"region": region, "label": label, "pixels": pixels}
        if size:
            measurements[f"area {size.unit}^2"] = pixels * size.x * size.y
        geometry = {"type": "Polygon", "coordinates": [ring.tolist() for ring in rings]}
        properties = {"objectType": "annotation", "classification": classes[label], "measurements": measurements}
        features.append(to_json({"type": "Feature", "geometry": geometry, "properties": properties}))
    return b'{"type":"FeatureCollection","features":[%b]}' % b",\n".join(features)
