"""How many classes there are and roughly where, from the image with as much of its noise removed as need be."""

import math
from itertools import combinations

import cv2
import numpy as np

from texseg.arrays import Array, Floats
from texseg.clustering.count import estimate_count
from texseg.clustering.kmeans import kmeans
from texseg.pipelines.fuzzy.filters import each_plane, median, without_specks
from texseg.pipelines.fuzzy.sampling import Sample
from texseg.pipelines.fuzzy.spec import MOST_ESTIMATED_CLASSES

POINTS = 4096

_SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32)
_SLIGHT_NOISE, _HARMLESS_NOISE, _HEAVY_NOISE = 0.15, 0.3, 0.5  # deviations, as shares of the clean image's
_BLUR_FOR_NOISE, _MOST_BLUR = 3, 3.5
_ONLY_NOISE = 3  # with this much more noise than anything else, an image without peaks is one class
_PIECES = 14
_DITHER = 0.012  # or the gaps between stored levels would pass for valleys
_LEAST_SHARE = 0.005
_BINS_BETWEEN = 12  # of the histogram from one centre to another
_VALLEY = 0.6  # of the lower peak's height
_SIGNIFICANT = 3.5  # deviations of a count


def noise_to_signal(sample: Sample) -> float:
    """From second differences in both directions (Immerkær, 1996), which edges and lines hardly disturb."""
    rough = each_plane(sample.planes, lambda plane: cv2.sepFilter2D(plane, -1, _SECOND_DIFFERENCE, _SECOND_DIFFERENCE))
    noise = math.pi / 2 * float(np.square(np.abs(sample.points(rough, POINTS)).mean(axis=0) / 6).sum())
    total = float(sample.points(sample.planes, POINTS).var(axis=0).sum())
    return math.sqrt(noise / max(total - noise, 1e-12))


def denoised(planes: Floats, noise: float) -> Floats:
    planes = median(planes, 5) if noise > _HEAVY_NOISE else without_specks(planes)
    blur = min(_BLUR_FOR_NOISE * (noise - _HARMLESS_NOISE), _MOST_BLUR)
    return each_plane(planes, lambda plane: cv2.GaussianBlur(plane, (0, 0), blur)) if blur > 0 else planes


def first_centres(sample: Sample, count: int | None, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """At most `count` colours, and the image that they were found in."""
    noise = noise_to_signal(sample)
    clean = denoised(sample.planes, noise)
    points = sample.points(clean, POINTS)
    if count is None or count <= MOST_ESTIMATED_CLASSES:
        # k-means would rather split a large class than find a small one; peaks do not mind their size.
        found = peaks(points, rng)
        if len(found) != count and noise > _SLIGHT_NOISE:
            # Close peaks part only under more smoothing than thin structures bear.
            smoother = denoised(sample.planes, noise + _HEAVY_NOISE)
            found = max(found, peaks(sample.points(smoother, POINTS), rng), key=len)
        if len(found) == count or (count is None and (len(found) > 1 or noise > _ONLY_NOISE)):
            return found, clean
    count = count or estimate_count(points, MOST_ESTIMATED_CLASSES, rng)
    centres = kmeans(points, count, rng).centres
    if len(centres) == count:
        return centres, clean
    everything = sample.points(sample.planes, sample.counted.size)  # what was removed or missed may be all there is
    return kmeans(everything, count, rng, restarts=1).centres, sample.planes


def peaks(points: Floats, rng: np.random.Generator) -> Floats:
    """The medians of the groups that valleys of density divide, largest first.

    The points are cut into many pieces, and the nearest two that no valley divides are joined until none are left.
    """
    points = points + rng.normal(0, _DITHER, points.shape).astype(np.float32)
    labels = kmeans(points, _PIECES, rng, restarts=1).labels
    groups = {label: points[labels == label] for label in range(labels.max() + 1)}
    centres = {label: group.mean(axis=0) for label, group in groups.items()}
    untested = {(a, b): math.dist(centres[a], centres[b]) for a, b in combinations(groups, 2)}
    while untested:
        a, b = min(untested, key=untested.__getitem__)
        del untested[a, b]
        joined = np.concatenate([groups[a], groups[b]])
        if not _has_valley(joined, centres[a], centres[b]):
            del groups[a], groups[b]
            untested = {pair: gap for pair, gap in untested.items() if a not in pair and b not in pair}
            centres[a] = joined.mean(axis=0)
            untested |= {(a, other): math.dist(centres[a], centres[other]) for other in groups}
            groups[a] = joined
    largest = sorted(groups.values(), key=len, reverse=True)[:MOST_ESTIMATED_CLASSES]
    return np.array([np.median(group, axis=0) for group in largest if len(group) > _LEAST_SHARE * len(points)])


def _has_valley(points: Array, one: Array, other: Array) -> bool:
    """Whether the histogram along the line from `one` to `other` dips between two peaks, by more than chance."""
    axis = other - one
    along = (points - one) @ axis / max(float(axis @ axis), 1e-20)
    bins = np.rint(_BINS_BETWEEN * along[np.abs(along - 0.5) < 1] + _BINS_BETWEEN / 2).astype(np.intp)
    heights = np.convolve(np.bincount(bins, minlength=1), [1, 1, 1])
    lower_peaks = np.minimum(np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1])
    is_significant = lower_peaks - heights > _SIGNIFICANT * np.sqrt(lower_peaks + heights)
    return bool((is_significant & (heights < _VALLEY * lower_peaks)).any())
