"""A result as a COCO data set: one image, and one run-length mask for each class that it holds."""

import cv2
import numpy as np
from pydantic_core import to_json

from texseg.arrays import Array, Bytes
from texseg.io.png import compact
from texseg.kernels import kernel
from texseg.measurements.runs import Longs, Runs
from texseg.segmentation import Segmentation

_MOST_LETTERS = 7  # of 5 bits each, for a signed count of pixels


def coco_json(result: Segmentation) -> bytes:
    height, width = result.labels.shape
    by_column: Array = cv2.transpose(compact(result.labels))  # COCO runs down each column in turn
    runs = Runs.of(by_column.reshape(1, -1))
    order = np.argsort(compact(runs.labels), kind="stable")
    bounds = np.cumsum(np.bincount(runs.labels))
    annotations = []
    for entry in result.classes:
        if entry.box is None:
            continue
        own = order[bounds[entry.label - 1] : bounds[entry.label]]
        counts = np.diff(np.column_stack([runs.starts[own], runs.starts[own + 1]]).ravel(), prepend=0)
        if rest := height * width - runs.starts[own[-1] + 1]:
            counts = np.append(counts, rest)
        x0, y0, x1, y1 = entry.box
        annotations.append(
            {
                "id": entry.label,
                "image_id": 1,
                "category_id": entry.label,
                "segmentation": {"size": [height, width], "counts": _letters(counts).tobytes().decode()},
                "area": entry.pixels,
                "bbox": [x0, y0, x1 - x0, y1 - y0],
                "iscrowd": 0,
            }
        )
    return to_json(
        {
            "info": {"description": "Segmented by texseg"},
            "images": [{"id": 1, "file_name": "image", "width": width, "height": height}],
            "categories": [{"id": entry.label, "name": entry.name} for entry in result.classes],
            "annotations": annotations,
        }
    )


@kernel
def _letters(counts: Longs) -> Bytes:
    """COCO's compressed counts: differences from two places back, in signed groups of 5 bits, lowest first."""
    letters, length = np.empty(_MOST_LETTERS * len(counts), np.uint8), 0
    for index in range(len(counts)):
        rest = counts[index] - (counts[index - 2] if index > 2 else 0)
        continues = True
        while continues:
            group, rest = rest & 31, rest >> 5
            continues = rest != -(group >> 4)  # until only copies of the sign bit are left
            letters[length] = 48 + group + 32 * continues
            length += 1
    return letters[:length]
