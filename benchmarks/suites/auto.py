"""Segmentation without samples or settings, beside Gabor filters and k-means from OpenCV and scikit-learn."""

from functools import partial

from benchmarks.harness import Row, race, read
from benchmarks.likeness_lessons import FITTED_OUTEX
from benchmarks.peers import gabor as peer
from benchmarks.suites.gabor import PEER, errors


def run(bench):
    def ours(path, classes=None):
        return bench.server.labels({"algorithm": "auto", "classes": classes}, image=path)

    def theirs(path, classes):
        return peer.segment(read(path), classes)

    outex = bench.mosaics("outex_us")[FITTED_OUTEX:]
    sets = {
        f"Outex ({len(outex)} not used in fitting)": outex,
        "Prague (used in fitting)": bench.mosaics("prague"),
        "Randen 1–6 (not used in fitting)": bench.mosaics("randen"),
        "Brodatz and VisTex mosaics (of textures used in fitting)": bench.mosaics("mosaics"),
        "USC-SIPI": bench.mosaics("usc_sipi"),
    }
    for name, mosaics in sets.items():
        yield Row("auto, count given: pixels wrong", name, errors(ours, mosaics), f"{PEER}: {errors(theirs, mosaics)}")
        yield Row("auto, count estimated: pixels wrong", name, errors(lambda path, _: ours(path), mosaics))
    paths = [path for path, _ in outex[:7]]
    yield race("auto: time over HTTP", "Outex, 512×512", paths, ours, partial(theirs, classes=5), f"{PEER} (kmeans)")
