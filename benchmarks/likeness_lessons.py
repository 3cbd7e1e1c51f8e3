"""The labelled images on which `auto` learns which classes to merge."""

from dataclasses import dataclass

import cv2
import numpy as np

from benchmarks.collages import Collages, grey, plates_of
from benchmarks.harness import read

FITTED_OUTEX = 25  # the rest are kept for testing
FITTED_PHOTOGRAPHS = 28  # likewise
FOLDS = 4  # of the Prague mosaics
# Each side, with the counts of textures that suit it. Some sides come up more often.
SHAPES = (
    (64, (1, 1, 2, 2, 3)),
    (96, (1, 2, 2, 3)),
    (144, (1, 2, 2, 3, 4)),
    (200, (1, 2, 3, 4, 5)),
    (256, (1, 2, 3, 4, 5, 5, 6)),
    (256, (4, 5, 5, 6, 8)),
    (384, (1, 1, 2, 3, 4, 5, 7, 10)),
    (512, (1, 1, 2, 3, 4, 6, 8, 12, 16)),
)


@dataclass(frozen=True)
class Lesson:
    image: np.ndarray
    truth: np.ndarray
    source: str
    weight: float = 1
    fold: int | None = None
    """That of the Prague mosaics from which it has pixels."""


def lessons(bench):
    made = Collages(seed=0)
    colour = [read(path) for path in sorted(bench.data.glob("albums/vistex/*.png"))]
    greys = [grey(plate) for plate in colour] + [read(path) for path in sorted(bench.data.glob("albums/brodatz/*.png"))]
    equalised = [cv2.equalizeHist(plate) for plate in greys]  # so that brightness alone separates nothing
    outex = [(read(path), truth) for path, truth in bench.mosaics("outex_us")[:FITTED_OUTEX]]
    prague = [(read(path), truth) for path, truth in bench.mosaics("prague")]

    def layouts(count, shapes=SHAPES):
        for index in range(count):
            side, counts = shapes[index % len(shapes)]
            yield made.layout(side, made.rng.choice(counts))

    def some_photographed(image, share=0.4):
        return made.photographed(image) if made.rng.random() < share else image

    for truth in layouts(640):
        yield Lesson(some_photographed(made.filled(truth, equalised), 0.2), truth, "equalised")
    for truth in layouts(320):
        yield Lesson(some_photographed(made.filled(truth, greys, 1.6), 0.7), truth, "grey")
    for truth in layouts(400):
        yield Lesson(some_photographed(made.filled(truth, colour, 2)), truth, "colour")
    for truth in layouts(240):
        image = made.tinted(made.filled(truth, equalised), made.rng.choice([2, 3, 3, 3, 4, 8]))
        yield Lesson(some_photographed(image), truth, "tinted")
    for truth in layouts(400, [(side, (1, 2, 2, 3, 4)[: side // 24 + 1]) for side in (64, 96, 128, 192, 320)]):
        image = made.drawn(truth, made.rng.choice([1, 1, 1, 2, 3, 3, 4, 8]))
        yield Lesson(some_photographed(image, 0.3), truth, "drawn")
    for index, truth in enumerate(layouts(60, [(768, (1, 2, 3, 5, 9)), (1024, (1, 2, 4, 7, 16))])):
        yield Lesson(some_photographed(made.filled(truth, (equalised, greys, colour)[index % 3], 1.5)), truth, "large")
    for mosaic in outex * 4:
        yield Lesson(*made.varied(*mosaic, 0.8), "Outex", 2)
    for _ in range(120):
        image, truth = made.varied(*outex[made.rng.integers(len(outex))], 0.12)
        yield Lesson(some_photographed(image, 0.7), truth, "Outex crops")
    for fold in range(FOLDS):
        for mosaic in prague[fold::FOLDS] * 14:
            image, truth = made.varied(*mosaic, 0.7)
            yield Lesson(image[..., made.rng.permutation(3)], truth, "Prague", 1.5, fold)
        plates = plates_of(prague[fold::FOLDS])
        for truth in layouts(90, [(384, (1, 2, 3, 4, 6)), (512, (3, 4, 5, 6, 6, 8, 10, 12))]):
            yield Lesson(made.filled(truth, plates + colour[fold::FOLDS], 1.3), truth, "Prague plates", 1, fold)
    for case in bench.cases("bsds500")[:FITTED_PHOTOGRAPHS]:
        for index, path in enumerate(sorted(case.glob("truth*.png"))):
            image, truth = made.varied(read(case / "image.jpg"), read(path), 0.7)
            yield Lesson(grey(image) if index % 3 == 2 else image, truth, "photographs", 0.5)
    for index in range(180):
        truth = made.spots(made.rng.choice([200, 320, 448]))
        image = made.filled(truth, (greys, colour)[index % 2], 1.5)
        image = made.on_plain_ground(image, truth) if index % 3 else image
        yield Lesson(some_photographed(image, 0.6), truth, "spots")
    for truth in layouts(90, [(400, (8, 10)), (512, (12, 16, 16))]):
        yield Lesson(made.filled(truth, equalised), truth, "crowded")
