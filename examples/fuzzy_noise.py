"""Compare the variants of `fuzzy` on four flat classes, under each kind of noise at two strengths."""

import csv
from collections import defaultdict
from statistics import fmean
from typing import get_args

import numpy as np
from common import arguments, as_bytes, blobs, compare, save

from texseg.pipelines.fuzzy.spec import Variant

SIDE = 160
LEVELS = np.array([0.1, 0.35, 0.6, 0.85])
# The strength is a standard deviation, where white is 1; for impulses, it is the share of pixels struck.
STRENGTHS = (0.1, 0.2)
NOISES = {
    "gaussian": lambda rng, x, s: rng.normal(x, s),
    "impulses": lambda rng, x, s: np.where(rng.random(x.shape) < s, rng.integers(0, 2, x.shape), x),
    "speckle": lambda rng, x, s: x * (1 + s * np.sqrt(3) * rng.uniform(-1, 1, x.shape)),
    "rician": lambda rng, x, s: np.hypot(rng.normal(x, s), rng.normal(0, s, x.shape)),
}


def print_error_by_noise(metrics):
    errors = defaultdict(lambda: defaultdict(list))
    with metrics.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            variant, noise = row["configuration"].partition("=")[2], row["file"].partition("_")[0]
            errors[variant][noise].append(100 * float(row["error_rate"]))
    noises = sorted(errors["fcm"])
    print(f"\n{'% wrong':8}", *(f"{noise:>12}" for noise in noises))
    for variant, by_noise in errors.items():
        print(f"{variant:8}", *(f"{fmean(by_noise[noise]):12.2f}" for noise in noises))


if __name__ == "__main__":
    args, rng = arguments(__doc__, images=2), np.random.default_rng(0)
    for number in range(args.images):
        truth = blobs(rng, len(LEVELS), SIDE)
        for noise, add in NOISES.items():
            for strength in STRENGTHS:
                image = as_bytes(add(rng, LEVELS[truth], strength))
                save(args.folder, f"{noise}-{strength}_{number}", images=image, truths=truth)
    compare(args.folder, f"--spec fuzzy --classes truth --sweep variant={','.join(get_args(Variant))}")
    print_error_by_noise(args.folder / "results" / "metrics.csv")
