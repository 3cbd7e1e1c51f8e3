"""Every algorithm through every interface, and every export, on small and large images of each depth."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import texseg
from benchmarks.harness import Row, read, seconds
from texseg.io.formats import FORMATS
from texseg.specs import ALGORITHMS
from texseg_service.client import Client

SIZES = [(64, 64), (512, 512), (4000, 3000)]
BATCH_IMAGES = 8


def run(bench):
    path, truth = bench.mosaics("prague")[12]
    with tempfile.TemporaryDirectory() as folder:
        cases = {size: files_at(read(path), truth, size, Path(folder)) for size in SIZES}
        for name, algorithm in ALGORITHMS.items():
            if name != "model":
                default, *others = algorithm.variations()
                yield from _default_rows(bench, default, cases)
                yield from _variant_rows(bench, others, cases) if others else ()
        yield from _export_rows(bench, cases)


def _default_rows(bench, spec, cases):
    name = f"`{spec.algorithm}`"
    for size, files in cases.items():
        times = [_over_http(bench, spec, size, files, depth) for depth in ("grey", "colour", "16-bit")]
        yield Row(f"{name}, HTTP", "{}×{}: grey, colour, 16-bit".format(*size), _listed(times))
    size = SIZES[1]
    image, fields, marks = cases[size]["colour"], fields_at(spec, size), marks_for(spec, cases[size])
    picture, arrays = texseg.read_image(image), {part: texseg.read_labels(file) for part, file in marks.items()}
    paired = {part: (image.name, file) for part, file in marks.items()}
    command = [sys.executable, "-m", "texseg_service", "segment", image, "--spec", json.dumps(fields)]
    command += [
        "-o",
        image.with_name("labels.png"),
        *(word for part, file in marks.items() for word in (f"--{part}", file)),
    ]
    server = bench.server
    with Client(server.url) as client:
        times = [
            _best(partial(texseg.segment, picture, fields, **arrays)),
            _best(partial(client.segment, image, fields, **marks)),
            seconds(lambda: server.ended(server.batch([fields], images=[image] * BATCH_IMAGES, **paired)))
            / BATCH_IMAGES,
            _best(partial(subprocess.run, command, check=True, capture_output=True), 2),
        ]
    yield Row(f"{name}: library, client, an image of a batch, command line", "512×512 colour", _listed(times))


def _variant_rows(bench, specs, cases):
    for size, files in cases.items():
        times = [f"{_choice(spec)} {1000 * _over_http(bench, spec, size, files, 'colour'):,.0f}" for spec in specs]
        yield Row(f"`{specs[0].algorithm}` variants, HTTP", "{}×{} colour".format(*size), "; ".join(times) + " ms")


def _choice(spec):
    ((field, value),) = spec.model_dump(exclude_defaults=True, exclude=set(spec.example)).items()
    return value if isinstance(value, str) else f"{field}={value}"


def _export_rows(bench, cases):
    jobs = [bench.server.job("/segment", {"algorithm": "gabor"}, image=files["colour"]) for files in cases.values()]
    for name in FORMATS:
        times = [
            seconds(lambda url: bench.server.http.get(url).raise_for_status(), f"/jobs/{job['id']}/{name}")
            for job in jobs
        ]
        yield Row(f"`{name}`, first download", "colour at 64, 512, 4000×3000", _listed(times))


def files_at(mosaic, truth, size, folder):
    """The mosaic, cut from its middle or repeated to `size`, with 16 strokes across it."""
    margin = [max(0, (side - 512) // 2) for side in size]

    def fitted(array):
        padded = cv2.copyMakeBorder(array, margin[1], margin[1], margin[0], margin[0], cv2.BORDER_REFLECT)
        top, left = (len(padded) - size[1]) // 2, (padded.shape[1] - size[0]) // 2
        return padded[top : top + size[1], left : left + size[0]]

    if size[0] < 512:
        colour, truth = cv2.resize(mosaic, size, interpolation=cv2.INTER_AREA), truth[::8, ::8]
    else:
        colour, truth = fitted(mosaic), fitted(truth)
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    strokes = np.where(np.arange(size[1])[:, None] % (size[1] // 16) < 3, truth + 1, 0).astype(np.uint8)
    arrays = {
        "grey.png": grey,
        "colour.jpg": colour,
        "16-bit.tif": grey.astype(np.uint16) * 40,
        "scribbles.png": strokes,
    }
    files = {Path(name).stem: folder / f"{size[0]}-{name}" for name in arrays}
    for file, array in zip(files.values(), arrays.values(), strict=True):
        Image.fromarray(array).save(file, quality=92) if file.suffix == ".jpg" else Image.fromarray(array).save(file)
    return files


def fields_at(spec, size):
    box = {"box": [size[0] // 4, size[1] // 4, 3 * size[0] // 4, 3 * size[1] // 4], "points": []}
    return (
        spec.model_dump(exclude_defaults=True) | {"algorithm": spec.algorithm} | (box if spec.kind == "object" else {})
    )


def marks_for(spec, files):
    return {"scribbles": files["scribbles"]} if spec.kind == "taught" else {}


def _over_http(bench, spec, size, files, depth):
    request = partial(
        bench.server.post, "/segment", fields_at(spec, size), image=files[depth], **marks_for(spec, files)
    )
    return _best(lambda: request(headers={"Accept": "image/png"}).raise_for_status(), 1 if size[0] > 512 else 2)


def _best(function, runs=3):
    return min(seconds(function) for _ in range(runs))


def _listed(times):
    return ", ".join(f"{1000 * each:,.0f}" for each in times) + " ms"
