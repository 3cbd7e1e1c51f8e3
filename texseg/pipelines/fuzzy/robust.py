"""`robust`: each class learns its own histogram of the unfiltered pixels, and neighbours settle what is left in doubt.

A histogram takes in whatever the noise is: skewed, clipped or impulses. The memberships are the mean field of a
Potts model whose reach and strength grow with the noise, so that thin lines survive where it is low.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from texseg.arrays import Array, Bytes, Floats
from texseg.clustering.gmm import softmax
from texseg.clustering.kmeans import nearest
from texseg.pipelines.fuzzy.filters import each_plane
from texseg.pipelines.fuzzy.sampling import Sample

BINS = 256
ROUNDS = 6
"""Of memberships passing between neighbours."""
MAX_RADIUS = 8

_REFITS, _ROUNDS_IN_REFIT = 3, 2
# By the share of pixels that their own value would mislabel: how far neighbours are heard, in pixels, and how loudly.
_CONFUSIONS = (0.03, 0.12, 0.22, 0.45)
_REACHES = (0.6, 1.0, 1.6, 2.0)
_STRENGTHS = (5, 8, 12, 13)
_MOST_POOLED = 3  # what one pixel may say against a class for its neighbours
# Up to the first confusion a class's size counts in full, or a small, wide class creeps into the others.
# From the second it does not count, or a small class is lost.
_SIZE_COUNTS_BETWEEN = (0.02, 0.07)
_BIN_BLUR = 0.4  # a share of the class's deviation
_TAIL = 1e-3  # the weight of a wide peak at the class's mean, which gives a value never seen to the nearest class


@dataclass(frozen=True)
class Classes:
    log_likelihoods: Floats
    """Shape (classes, channels, `BINS`). Channels are taken to be independent within a class."""
    coupling: Floats
    """The odd, separable filter that turns the memberships nearby into log odds. The pixel's own is left out."""

    @property
    def margin(self) -> int:
        """The farthest pixel that a membership depends on."""
        return (ROUNDS + 1) * (len(self.coupling) // 2)

    def memberships(self, planes: Floats) -> Floats:
        """Shape (classes, height, width)."""
        evidence = _evidence(self.log_likelihoods, _binned(planes))
        # In heavy noise one pixel's memberships say little, so begin by pooling the evidence itself.
        pooled = _support(np.maximum(evidence - evidence.max(axis=0), -_MOST_POOLED), self.coupling)
        memberships = _normalised(evidence + pooled)
        return _settled(evidence, memberships, self.coupling, ROUNDS)


def fit_classes(sample: Sample, centres: Floats, clean: Floats, smoothing: float) -> Classes:
    """Refit the histograms and the memberships in turn, starting from each `clean` pixel's nearest centre."""
    counted = np.flatnonzero(sample.counted)
    bins = _binned(sample.planes)
    counted_bins = bins.reshape(len(bins), -1).take(counted, axis=1)
    labels = nearest(clean.reshape(len(clean), -1).T, centres).reshape(clean.shape[1:])
    memberships = (labels == np.arange(len(centres))[:, None, None]).astype(np.float32)
    winners = labels.take(counted)
    alone = _evidence(_histograms(counted_bins, winners, len(centres))[0], counted_bins[:, None]).argmax(axis=0)
    confusion = float(np.mean(alone != winners))
    coupling, size_weight = _coupling(confusion, smoothing), float(np.interp(confusion, _SIZE_COUNTS_BETWEEN, (1, 0)))

    tables, means = _histograms(counted_bins, winners, len(centres), size_weight)
    for _ in range(_REFITS):
        memberships = _settled(_evidence(tables, bins), memberships, coupling, _ROUNDS_IN_REFIT)
        # Counting by membership would leak a thin line's values into the class around it, more at each refit.
        winners = memberships.reshape(len(centres), -1).take(counted, axis=1).argmax(axis=0)
        tables, means = _histograms(counted_bins, winners, len(centres), size_weight)
    present = np.flatnonzero(np.bincount(winners))
    return Classes(tables[present[np.argsort(means[present].mean(axis=1), kind="stable")]], coupling)


def _histograms(bins: Bytes, labels: Array, classes: int, size_weight: float = 0) -> tuple[Floats, Array]:
    """The log likelihoods, and each class's mean in each channel."""
    levels = np.arange(BINS)
    tallies = [np.bincount(labels * BINS + channel, minlength=classes * BINS).reshape(-1, BINS) for channel in bins]
    sizes = np.maximum(tallies[0].sum(axis=1, keepdims=True), 1)
    counts = np.stack(tallies, axis=1) / sizes[..., None]
    means = counts @ levels
    gaps = levels - means[..., None]
    deviations = np.maximum((counts * np.abs(gaps)).sum(axis=2, keepdims=True), 1)
    # The end bins stay sharp: clipped pixels and impulses pile up there.
    for histogram, deviation in zip(counts.reshape(-1, BINS), deviations.ravel(), strict=True):
        histogram[1:-1] = cv2.GaussianBlur(histogram[None, 1:-1], (0, 0), _BIN_BLUR * deviation, None, 0.01)[0]
    width = deviations.mean()
    tables = np.log(counts + _TAIL * width / (width**2 + gaps**2))
    tables[:, 0] += size_weight * np.log(sizes / len(labels))
    return tables.astype(np.float32), means


def _coupling(confusion: float, smoothing: float) -> Floats:
    reach = float(np.interp(confusion, _CONFUSIONS, _REACHES)) * max(smoothing, 0.5)
    strength = float(np.interp(confusion, _CONFUSIONS, _STRENGTHS)) * smoothing
    bell = cv2.getGaussianKernel(2 * max(round(2 * reach), 1) + 1, reach).ravel()
    return np.asarray(bell * np.sqrt(strength / (1 - bell.max() ** 2)), np.float32)


def _binned(planes: Floats) -> Bytes:
    return np.asarray(np.rint(planes.clip(0, 1) * (BINS - 1)), np.uint8)


def _evidence(log_likelihoods: Floats, bins: Bytes) -> Floats:
    return np.array([sum(map(cv2.LUT, bins, tables)) for tables in log_likelihoods], np.float32)


def _settled(evidence: Floats, memberships: Floats, coupling: Floats, rounds: int) -> Floats:
    for _ in range(rounds):
        memberships = _normalised(evidence + _support(memberships, coupling))
    return memberships


def _support(memberships: Floats, coupling: Floats) -> Floats:
    own = float(coupling[len(coupling) // 2]) ** 2
    return each_plane(
        memberships, lambda plane: cv2.scaleAdd(plane, -own, cv2.sepFilter2D(plane, -1, coupling, coupling))
    )


def _normalised(log_odds: Floats) -> Floats:
    return softmax(log_odds.reshape(len(log_odds), -1).T)[0].T.reshape(log_odds.shape)
