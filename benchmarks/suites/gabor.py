"""The six clusterers on Gabor features, beside OpenCV with scikit-learn."""

from functools import partial

import numpy as np

from benchmarks.harness import Row, percent, race, read
from benchmarks.peers import gabor as peer
from tests.pictures import matched_error

CLUSTERINGS = ("gmm", "kmeans", "fcm", "mec", "fsc", "meanshift")
PEER = "OpenCV and scikit-learn"


def run(bench):
    def ours(path, classes, clustering="gmm"):
        return bench.server.labels({"algorithm": "gabor", "classes": classes, "clustering": clustering}, image=path)

    def theirs(path, classes, clustering):
        return peer.segment(read(path), classes, clustering)

    outex = bench.mosaics("outex_us")[:20]
    for clustering in CLUSTERINGS:
        rival = ""
        if clustering in ("gmm", "kmeans"):
            rival = f"{PEER}: {errors(partial(theirs, clustering=clustering), outex)}"
        yield Row(
            f"gabor {clustering}: pixels wrong",
            "Outex (20)",
            errors(partial(ours, clustering=clustering), outex),
            rival,
        )
        yardstick = "gmm" if clustering == "gmm" else "kmeans"
        yield race(
            f"gabor {clustering}: time over HTTP",
            "Outex, 512×512",
            [path for path, _ in outex[:5]],
            partial(ours, classes=5, clustering=clustering),
            partial(theirs, classes=5, clustering=yardstick),
            f"{PEER} ({yardstick})",
        )
    for name, mosaics in (("Outex (20)", outex), ("Prague", bench.mosaics("prague"))):
        yield Row("gabor, count estimated: pixels wrong", name, errors(lambda path, _: ours(path, None), mosaics))
    yield Row("gabor gmm: pixels wrong", "Prague", errors(ours, bench.mosaics("prague")))


def errors(segment, mosaics):
    return percent(matched_error(segment(path, len(np.unique(truth))), truth) for path, truth in mosaics)
