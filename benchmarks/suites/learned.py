"""`learned` from samples, from strokes and as a stored model, beside a random forest."""

import time

import numpy as np
from scipy import ndimage
from sklearn.metrics import jaccard_score

from benchmarks.harness import Row, percent, read
from benchmarks.peers.forest import fit_forest

SPEC = {"algorithm": "learned"}


class Timed:
    """Calls functions, and keeps each result and time. These calls are too slow to repeat, as `race` would."""

    def __init__(self):
        self.results, self.seconds = [], []

    def __call__(self, function, *args, **options):
        start = time.perf_counter()
        self.results.append(function(*args, **options))
        self.seconds.append(time.perf_counter() - start)
        return self.results[-1]

    def against(self, forest, measure, data):
        mine, theirs = (1000 * np.median(side.seconds) for side in (self, forest))
        return Row(measure, data, f"{mine:.0f} ms", f"random forest: {theirs:.0f} ms", f"{theirs / mine:.1f}×")


def run(bench):
    yield from from_samples(bench)
    yield from from_strokes(bench)
    ovary = bench.cases("applied/drosophila_ovary")
    for name, folder in {"superalloy": "applied/nasa_superalloy", "coatings": "applied/nasa_ebc"}.items():
        yield from as_a_model(bench, name, bench.cases(f"{folder}/train")[:3], bench.cases(f"{folder}/test"))
    yield from as_a_model(bench, "ovary", ovary[:3], ovary[3:])


def from_samples(bench):
    def wrong(case):
        labels = bench.server.labels(SPEC, image=picture(case), samples=sorted(case.glob("train/*.png")))
        return np.mean(labels != truth_of(case))

    measure = "learned from one sample a class: pixels wrong"
    randen = [case for case in bench.cases("randen") if case.name in ("01", "02", "06")]
    yield Row(measure, "Randen 1, 2, 6", percent(map(wrong, randen)), "Skretting (2013): 4.4 %")
    yield Row(measure, "mosaics", percent(map(wrong, bench.cases("mosaics"))))


def from_strokes(bench):
    cases, ours, theirs = bench.cases("prague")[::2], Timed(), Timed()

    def forest(image, marks):
        return fit_forest([image], [marks])(image)

    for case in cases:
        ours(bench.server.labels, SPEC, image=picture(case), scribbles=strokes(case))
        theirs(forest, read(picture(case)), strokes(case))
    truths = np.array([truth_of(case) for case in cases])
    mine, peer = (percent(np.mean(side.results != truths, axis=(1, 2))) for side in (ours, theirs))
    yield Row("learned from strokes: pixels wrong", "Prague, every other", mine, f"random forest: {peer}")
    yield ours.against(theirs, "learned from strokes: time over HTTP", "Prague, every other")


def as_a_model(bench, name, train, test):
    paths, marks, ours, theirs = [picture(case) for case in train], [strokes(case) for case in train], Timed(), Timed()
    job = ours(bench.server.job, "/models", SPEC, images=paths, scribbles=marks)
    forest = theirs(fit_forest, [read(path) for path in paths], marks)
    yield ours.against(theirs, "learned: time to fit over HTTP", name)

    stored, ours, theirs = {"algorithm": "model", "model": job["result"]["model_id"]}, Timed(), Timed()
    for case in test:
        ours(bench.server.labels, stored, image=picture(case))
        theirs(forest, read(picture(case)))
    yield ours.against(theirs, "learned: time to predict over HTTP", name)
    truth = np.concatenate([truth_of(case) for case in test], axis=None)
    mine, peer = (jaccard_score(truth, np.concatenate(side.results, None), average="macro") for side in (ours, theirs))
    yield Row("learned from strokes on three other images: mean IoU", name, f"{mine:.3f}", f"random forest: {peer:.3f}")


def picture(case):
    return next(case.glob("image.*"))


def truth_of(case):
    return read(case / "truth.png") + 1


def strokes(case):
    """The truth on three rows in every 64, short of its borders."""
    truth = truth_of(case)
    marks = np.zeros_like(truth)
    for row in range(32, len(truth), 64):
        marks[row : row + 3] = truth[row : row + 3]
    return marks * (ndimage.morphological_gradient(truth, 3) == 0)
