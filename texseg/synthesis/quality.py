"""The quality check: a result's statistics beside its sample's. The two are not aligned, so no pixel is compared."""

import math

import numpy as np

from texseg.arrays import Array, Bools
from texseg.features.wavelets import DIRECTIONS, Descriptor, describe

_NOTICEABLE_DRIFT = math.log(1.5)


def descriptor_of(pixels: Array, counted: Bools | None) -> Descriptor:
    """Of the mean of the channels, in the image's own units."""
    shown = pixels if counted is None else np.where(counted[..., None], pixels, 0)
    return describe(shown.mean(axis=2, dtype=np.float32), counted)


def compare(sample: Descriptor, result: Descriptor) -> dict[str, float]:
    metrics = {
        "mean_shift": abs(result.mean - sample.mean) / math.sqrt(sample.variance),
        "variance_ratio": result.variance / sample.variance,
        "snr_change": result.snr - sample.snr,
        "band_drift": float(np.abs(np.log(result.bands / sample.bands)).mean()),
    }
    for (name, samples), results in zip(_figures(sample).items(), _figures(result).values(), strict=True):
        metrics |= {f"sample_{name}": samples, f"result_{name}": results}
    return {name: value for name, value in metrics.items() if math.isfinite(value)}


def warnings_about(metrics: dict[str, float]) -> list[str]:
    if metrics.get("band_drift", 0) < _NOTICEABLE_DRIFT:
        return []
    return ["the result's grain differs from the sample's; try another method, seed, `block` or `window`"]


def _figures(descriptor: Descriptor) -> dict[str, float]:
    bands = {
        f"band_{level + 1}_{DIRECTIONS[direction]}": float(value)
        for (level, direction), value in np.ndenumerate(descriptor.bands)
    }
    return {"mean": descriptor.mean, "variance": descriptor.variance, "snr": descriptor.snr} | bands
