"""The modes of a cloud of points, by mean-shift with a flat kernel (Comaniciu and Meer, 2002)."""

import numpy as np

from texseg.arrays import Array, Floats
from texseg.clustering.kmeans import kmeans, sample_of, squared_distances

_MOST_POINTS = 2048
_STEPS = 100
_SETTLED = 0.01  # the longest step, as a share of the radius
_SHRINKAGE = 0.85
_ATTEMPTS = 16


def strongest_modes(points: Floats, count: int, rng: np.random.Generator, radius: float | None = None) -> Floats:
    """At most `count` modes. Without a `radius`, the search starts wide and narrows until it finds that many."""
    points = np.asfortranarray(sample_of(points, _MOST_POINTS, rng))
    # A fine partition puts a start in every dense place, with far fewer starts than a random choice needs.
    starts = kmeans(points, 4 * count + 8, rng, restarts=1, iterations=2).centres
    if radius is not None:
        return modes_from(points, starts, radius)[:count]
    radius = float(np.sqrt(np.quantile(squared_distances(points, starts), 1 / count)))
    for _ in range(_ATTEMPTS):
        modes = modes_from(points, starts, radius)
        if len(modes) >= min(count, len(starts)):
            break
        radius *= _SHRINKAGE
    return modes[:count]


def modes_from(points: Array, starts: Array, radius: float) -> Floats:
    """Where `starts` climb to, the best supported first, without any that is within `radius` of a better one."""
    modes, support = np.array(starts, np.float32), np.zeros(len(starts))
    moving = np.arange(len(modes))
    for _ in range(_STEPS):
        distances = squared_distances(points, modes[moving]).T
        windows = (distances <= radius**2).astype(np.float32)
        support[moving] = sizes = windows.sum(axis=1)
        steps = (windows @ points - sizes[:, None] * modes[moving]) / np.maximum(sizes, 1)[:, None]
        modes[moving] += steps
        moving = moving[np.linalg.norm(steps, axis=1) > _SETTLED * radius]
        if not moving.size:
            break
    near = squared_distances(modes, modes) <= radius**2
    kept: list[int] = []
    for mode in np.argsort(-support, kind="stable"):
        if not kept or (support[mode] and not near[mode][kept].any()):
            kept.append(mode)
    return modes[kept]
