"""The published variants, each as the `Terms` that it gives the one iteration."""

import math
from collections.abc import Callable

import numpy as np

from texseg.arrays import Array, Floats
from texseg.pipelines.fuzzy.filters import (
    NEIGHBOURS,
    WINDOW,
    median,
    neighbour_mean,
    shifted,
    similarity_mean,
    window_mean,
    window_variance,
)
from texseg.pipelines.fuzzy.iteration import Terms
from texseg.pipelines.fuzzy.spec import FuzzySpec

REACH = 3
"""The farthest pixel that any variant's terms read."""

FILTERS: dict[str, Callable[[Floats, float], Floats]] = {
    "fcm": lambda planes, alpha: planes,
    "enfcm": lambda planes, alpha: _blend(planes, neighbour_mean(planes), alpha),
    "fgfcm": lambda planes, alpha: similarity_mean(planes),
    "fgfcm_s1": lambda planes, alpha: window_mean(planes),
    "fgfcm_s2": lambda planes, alpha: median(planes),
}
"""Plain fuzzy c-means on a filtered image: Szilágyi et al. (2003), and Cai, Chen and Zhang (2007)."""

_NEARNESS = np.array([1 / (1 + math.dist(place, (1, 1))) for place in NEIGHBOURS], np.float32)[:, None, None]
_PATCH_TEMPERATURE = 0.1  # how far from the rest of its patch a pixel may be before it counts much less
_SSIM_MEANS, _SSIM_VARIANCES = 0.01**2, 0.03**2


def terms_of(planes: Floats, spec: FuzzySpec, bandwidth: float) -> Terms:
    match spec.variant:
        case "fcm_s":  # Ahmed et al. (2002)
            mean = neighbour_mean(planes)
            scatter = np.maximum(neighbour_mean(np.square(planes)) - np.square(mean), 0)
            return _pulled_towards(planes, mean, spec.alpha, scatter)
        case "fcm_s1":  # Chen and Zhang (2004)
            return _pulled_towards(planes, window_mean(planes), spec.alpha)
        case "fcm_s2":
            return _pulled_towards(planes, median(planes), spec.alpha)
        case "flicm":  # Krinidis and Chatzis (2010)
            return Terms(planes[None], neighbours=_NEARNESS * np.ones_like(planes[0]))
        case "kwflicm":  # Gong et al. (2013)
            return Terms(planes[None], neighbours=_NEARNESS * _trade_offs(planes), bandwidth=bandwidth)
        case "wipfcm":  # after Ji et al. (2012)
            return Terms(*_weighted_patches(planes))
        case "pflscm":  # after Tang, Ren and Pedrycz (2020)
            return Terms(*_weighted_patches(planes), neighbours=_NEARNESS * _structural_similarities(planes))
        case _:
            return Terms(FILTERS[spec.variant](planes, spec.alpha)[None])


def kernel_bandwidth(points: Array) -> float:
    """The deviation of the squared distances from the mean. That is 0 for two equal classes, so it has a floor."""
    squares = np.square(points - points.mean(axis=0)).sum(axis=1)
    return float(max(squares.std(), 0.1 * squares.mean(), 1e-9))


def _blend(planes: Floats, guide: Floats, alpha: float) -> Floats:
    return np.asarray((planes + alpha * guide) / (1 + alpha), np.float32)


def _pulled_towards(planes: Floats, guide: Floats, alpha: float, scatter: Floats | float = 0) -> Terms:
    """|x - v|² + α(|guide - v|² + scatter), rewritten so that only one square depends on the centre v."""
    floor = alpha / (1 + alpha) * (np.square(planes - guide) / (1 + alpha) + scatter).sum(axis=0)
    return Terms(_blend(planes, guide, alpha)[None], floor=floor)


def _trade_offs(planes: Floats) -> Floats:
    """Above 2 for a neighbour whose window varies less than is usual nearby, and otherwise below."""
    grey = planes.mean(axis=0, keepdims=True)
    variation = np.divide(window_variance(grey), np.square(window_mean(grey)) + 1e-8, dtype=np.float32)
    window = np.concatenate(shifted(variation, WINDOW))
    shares = np.exp(np.maximum(window.min(axis=0) - window, -30))
    shares /= shares.sum(axis=0)
    weights: Floats = 2 + np.where(window < window.mean(axis=0), shares, -shares)
    return np.delete(weights, WINDOW.index((1, 1)), axis=0)


def _weighted_patches(planes: Floats) -> tuple[Floats, Floats]:
    """Each pixel's patch, and weights that discount the pixels unlike the rest of it."""
    patches = np.stack(shifted(planes, WINDOW))
    squares = (np.square(patches - window_mean(planes)) + window_variance(planes)).mean(axis=1)
    weights = np.exp(np.sqrt(squares * (len(WINDOW) / len(NEIGHBOURS))) / -_PATCH_TEMPERATURE)
    return patches, weights / weights.sum(axis=0)


def _structural_similarities(planes: Floats) -> Floats:
    """(1 + SSIM) / 2 between each pixel's patch and each neighbour's (Wang et al., 2004)."""
    grey = planes.mean(axis=0, keepdims=True)
    mean, variance = window_mean(grey), window_variance(grey)
    others, means, variances = (np.concatenate(shifted(each, NEIGHBOURS)) for each in (grey, mean, variance))
    covariances = window_mean(grey * others) - mean * means
    brightness = (2 * mean * means + _SSIM_MEANS) / (np.square(mean) + np.square(means) + _SSIM_MEANS)
    structure = (2 * covariances + _SSIM_VARIANCES) / (variance + variances + _SSIM_VARIANCES)
    return np.asarray(np.maximum(1 + brightness * structure, 0) / 2, np.float32)
