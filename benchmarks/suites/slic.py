"""Superpixels on photographs, beside fast-slic and scikit-image."""

from functools import partial

from sklearn.metrics.cluster import contingency_matrix

import texseg
from benchmarks.harness import Row, percent, race, read
from benchmarks.peers.slic import by_fast_slic, by_scikit_image

COUNT = 400
SPEC = {"algorithm": "slic", "superpixels": COUNT}
DATA = f"BSDS500, {COUNT} superpixels"
PEERS = {"fast-slic": partial(by_fast_slic, count=COUNT), "scikit-image": partial(by_scikit_image, count=COUNT)}


def ours(image, variant="slic"):
    return texseg.segment(image, SPEC | {"variant": variant}).labels


def run(bench):
    cases = bench.cases("bsds500")
    images, truths = ([read(case / name) for case in cases] for name in ("image.jpg", "truth0.png"))

    def lost(divide):
        """The pixels that even the best labelling of whole superpixels gets wrong."""
        return percent(
            1 - contingency_matrix(truth.ravel(), divide(image).ravel()).max(axis=0).sum() / truth.size
            for image, truth in zip(images, truths, strict=True)
        )

    yield Row("`slic`, pixels lost", DATA, lost(ours), "; ".join(f"{name}: {lost(f)}" for name, f in PEERS.items()))
    yield Row("`slico`, pixels lost", DATA, lost(partial(ours, variant="slico")))
    for name, peer in PEERS.items():
        yield race("`slic`, library call", DATA, images, ours, peer, name)
    yield race(
        "`slic`, round trip",
        DATA,
        range(len(cases)),
        lambda index: bench.server.labels(SPEC, image=cases[index] / "image.jpg"),
        lambda index: by_scikit_image(images[index], COUNT),
        "scikit-image",
    )
