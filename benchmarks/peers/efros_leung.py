"""Efros and Leung's synthesis in vectorised NumPy. It draws random numbers as texseg does, so it is an oracle too."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage


def efros_leung(sample, shape, window=11, seed=0):
    """Grow a grey `sample`, comparing each pixel's window with all the sample's at once."""
    rng, radius = np.random.default_rng(seed), window // 2
    windows = sliding_window_view(sample.astype(np.float32), (window, window)).reshape(-1, window**2)
    offsets = np.arange(window) - radius
    bell = np.exp(-(offsets[:, None] ** 2 + offsets**2) / (2 * (window / 6.4) ** 2)).astype(np.float32)
    inside = np.pad(np.ones(shape, bool), radius)
    canvas, known = np.zeros(inside.shape, np.float32), np.zeros(inside.shape, bool)
    y, x = shape[0] // 2 + radius, shape[1] // 2 + radius
    first = windows[rng.choice(len(windows))].reshape(window, window)
    canvas[y - 1 : y + 2, x - 1 : x + 2] = first[radius - 1 : radius + 2, radius - 1 : radius + 2]
    known[y - 1 : y + 2, x - 1 : x + 2] = True
    while (front := np.argwhere(ndimage.maximum_filter(known, 3) & ~known & inside)).size:
        neighbours = sliding_window_view(known, (window, window))[*(front - radius).T].sum(axis=(1, 2))
        ordered = front[np.argsort(-(neighbours + rng.random(len(front))))]
        for (y, x), draw in zip(ordered, rng.random(len(front)), strict=True):
            around = np.s_[y - radius : y + radius + 1, x - radius : x + radius + 1]
            errors = np.square(windows - canvas[around].ravel()) @ (bell * known[around]).ravel()
            good = np.flatnonzero(errors <= 1.1 * errors.min())
            canvas[y, x], known[y, x] = windows[good[int(draw * len(good))], window**2 // 2], True
    return canvas[inside].reshape(shape).astype(sample.dtype)
