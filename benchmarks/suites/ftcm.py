"""FTCM's four smoothings and its spread over seeds, beside SPAMS and local binary patterns."""

from functools import partial

import numpy as np

from benchmarks.harness import Row, percent, race, read
from benchmarks.peers.ftcm import by_lbp, by_spams

RANDEN = "Randen 1, 2, 6"
PUBLISHED = {"gaussian": "13.4", "swap": "5.2", "expand": "12.6", "erode": "4.4"}
"""The means over these mosaics in Skretting (2013), with 200 atoms."""
SEEDS = 10


def run(bench):
    def ours(case, **settings):
        return bench.server.labels({"algorithm": "ftcm", **settings}, image=image(case), samples=samples(case)) - 1

    def theirs(method, case):
        return method(read(image(case)), [read(path) for path in samples(case)])

    randen = [case for case in bench.cases("randen") if case.name in ("01", "02", "06")]
    mosaics = bench.cases("mosaics")
    for smoothing, published in PUBLISHED.items():
        wrong = errors(partial(ours, smoothing=smoothing), randen)
        yield Row(f"ftcm {smoothing}: pixels wrong", RANDEN, percent(wrong), f"Skretting (2013): {published} %")
    yield Row("ftcm erode, RLS-DLA: pixels wrong", RANDEN, percent(errors(partial(ours, training="rls"), randen)))
    lbp = f"multi-predicate LBP: {percent(errors(partial(theirs, by_lbp), randen))}"
    for smoothing in ("gaussian", "erode"):
        runs = [np.mean(errors(partial(ours, smoothing=smoothing, seed=seed), randen)) for seed in range(SEEDS)]
        spread = f"{percent(runs)}, from {100 * min(runs):.2f} to {100 * max(runs):.2f}"
        yield Row(f"ftcm {smoothing}, {SEEDS} seeds: pixels wrong", RANDEN, spread, lbp)
    lbp = f"multi-predicate LBP: {percent(errors(partial(theirs, by_lbp), mosaics))}"
    yield Row("ftcm erode: pixels wrong", "mosaics", percent(errors(ours, mosaics)), lbp)

    small, spams = randen[:2], partial(theirs, by_spams)
    wrong = errors(partial(ours, smoothing="gaussian"), small)
    yield Row("ftcm gaussian: pixels wrong", "Randen 1, 2", percent(wrong), f"SPAMS: {percent(errors(spams, small))}")
    for smoothing in ("gaussian", "erode"):
        measure = f"ftcm {smoothing}: time over HTTP, with training"
        yield race(measure, "Randen 1, 2", small, partial(ours, smoothing=smoothing), spams, "SPAMS (gaussian)")


def image(case):
    return case / "image.png"


def samples(case):
    return sorted(case.glob("train/*.png"))


def errors(segment, cases):
    return [np.mean(segment(case) != read(case / "truth.png")) for case in cases]
