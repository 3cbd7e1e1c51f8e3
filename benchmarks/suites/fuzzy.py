"""The fuzzy family on noisy phantoms and brain scans, and its speed beside scikit-fuzzy."""

from typing import get_args

import numpy as np

import texseg
from benchmarks.harness import Row, percent, race, read
from benchmarks.peers.fuzzy import fuzzy_c_means
from tests.fuzzy.phantoms import phantom
from tests.pictures import matched_error, png
from texseg.pipelines.fuzzy.spec import Variant

NOISES = ((0.22, 0), (0.39, 0), (0.03, 0.3), (0.2, 0.2))
RICIAN_DEVIATIONS = (0, 0.03, 0.06, 0.1)
FIRST_TISSUE = 3  # then come fluid, grey matter and white matter


def spec(variant, classes=4):
    return {"algorithm": "fuzzy", "variant": variant, "classes": classes}


def phantom_error(variant, *noise):
    cases = (phantom(seed, *noise) for seed in range(6))
    return percent(matched_error(texseg.segment(image, spec(variant)).labels, truth) for image, truth in cases)


def brain_error(variant, case, deviation):
    image, truth = read(case / "image.png") / 255, read(case / "truth.png")
    real, imaginary = np.random.default_rng(0).normal(0, deviation, (2, *image.shape))
    brain = truth >= FIRST_TISSUE
    labels = texseg.segment(np.hypot(image + real, imaginary), spec(variant, 3), mask=brain).labels
    return matched_error(labels[brain], truth[brain])


def run(bench):
    for sigma, impulses in NOISES:
        data = f"phantoms, σ {sigma}, {impulses:.0%} impulses"
        yield Row("`robust`, pixels wrong", data, phantom_error("robust", sigma, impulses))
    for variant in get_args(Variant):
        yield Row(f"`{variant}`, pixels wrong", "phantoms, σ 0.12", phantom_error(variant, 0.12))
    slices = bench.cases("brain_mri")[::4]
    for variant in get_args(Variant):
        errors = [percent(brain_error(variant, case, each) for case in slices) for each in RICIAN_DEVIATIONS]
        data = f"brain MRI, three tissues, Rician σ {' / '.join(map(str, RICIAN_DEVIATIONS))}"
        yield Row(f"`{variant}`, pixels wrong", data, " / ".join(errors))
    images = [phantom(seed, 0.12, side=512)[0] for seed in range(3)]
    uploads = [(image, png(image)) for image in images]
    for variant in ("fcm", "robust", "flicm", "pflscm"):
        yield race(
            f"`{variant}`, round trip",
            "phantoms, 512×512",
            uploads,
            lambda each, variant=variant: bench.server.labels(spec(variant), image=each[1]),
            lambda each: fuzzy_c_means(each[0], 4),
            "scikit-fuzzy's plain FCM",
        )
