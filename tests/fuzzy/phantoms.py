"""Flat classes under noise."""

import numpy as np
from scipy import ndimage


def phantom(seed, sigma, impulses=0.0, side=256):
    """Four levels in smooth blobs, under clipped Gaussian noise and a share of impulses; and the truth."""
    rng = np.random.default_rng(seed)
    truth = ndimage.gaussian_filter(rng.normal(size=(4, side, side)), (0, side / 9, side / 9)).argmax(axis=0)
    noisy = rng.normal(truth / 3, sigma)
    struck = rng.random(truth.shape) < impulses
    noisy[struck] = rng.integers(0, 2, struck.sum())
    return np.rint(255 * noisy.clip(0, 1)).astype(np.uint8), truth
