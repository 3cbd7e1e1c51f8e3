"""Two other ways to label from samples: dictionaries by SPAMS, and multi-predicate local binary patterns."""

import cv2
import numpy as np
import spams

COMPASS = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across]


def by_spams(image, samples):
    """Skretting's 2001 set-up on grey images: 5×5 blocks, 3 of 100 atoms, and Gaussian smoothing."""
    blocks, planes = _blocks(image), []
    for sample in samples:
        training = np.asfortranarray(_blocks(sample)[:, ::3])
        atoms = spams.trainDL(training, K=100, mode=3, lambda1=3, iter=60, verbose=False)
        rebuilt = atoms @ spams.omp(blocks, atoms, L=3, eps=0)
        planes.append(cv2.GaussianBlur(np.linalg.norm(blocks - rebuilt, axis=0).reshape(image.shape), (0, 0), 12))
    return np.argmin(planes, axis=0)


def by_lbp(image, samples):
    """After Mäenpää et al. (2000): the class under which a 31×31 window's codes, at radii 1 and 3, are likeliest."""
    surprise = np.zeros((len(samples), *image.shape[:2]))
    for radius in (1, 3):
        codes = _patterns(image, radius)
        for plane, sample in zip(surprise, samples, strict=True):
            counts = np.bincount(_patterns(sample, radius).ravel(), minlength=256) + 1
            plane -= np.log(counts / counts.sum())[codes]
    return np.argmin([cv2.blur(plane, (31, 31)) for plane in surprise], axis=0)


def _blocks(image):
    padded = np.pad(image.astype(np.float32) / 255, 2, "reflect")
    return np.asfortranarray(np.lib.stride_tricks.sliding_window_view(padded, (5, 5)).reshape(-1, 25).T)


def _patterns(image, radius):
    grey = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    shifted = np.lib.stride_tricks.sliding_window_view(np.pad(grey, radius, "reflect"), grey.shape)[::radius, ::radius]
    return sum((shifted[1 + down, 1 + across] >= grey) << bit for bit, (down, across) in enumerate(COMPASS))
