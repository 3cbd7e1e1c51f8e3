"""What a library remembers of its samples: a descriptor for each of several views of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from texseg import progress
from texseg.arrays import Arrays, Floats, Ints
from texseg.classification.descriptors import covariance_descriptor, covariance_noise, wavelet_descriptor
from texseg.classification.spec import LibrarySpec
from texseg.classification.swatches import Swatch, swatches_of
from texseg.errors import LimitError
from texseg.features.bank import Bank
from texseg.scene import Scene

MOST_EXEMPLARS = 6000
"""Fitting takes memory in proportion to their square."""

_ZOOMS = (0.8, 1.25)  # a texture is seldom photographed twice from the same distance
_FEW_SAMPLES = 4  # in a class of so few, the parts of each sample show how much the texture varies
_COVARIANCE_REACH = 4.0
_WAVELET_REACH = 0.35


@dataclass(frozen=True)
class Exemplars:
    """Known textures, a row each."""

    descriptors: Floats
    owners: Ints
    """Each one's class, from 0."""
    reaches: Floats
    """The squared distance within which another texture is near it."""

    @classmethod
    def stored_in(cls, arrays: Arrays) -> "Exemplars":
        return cls(arrays["descriptors"], arrays["owners"], arrays["reaches"])

    @classmethod
    def joined(cls, parts: Sequence["Exemplars"]) -> "Exemplars":
        return cls(*(np.concatenate(column) for column in zip(*(vars(part).values() for part in parts), strict=True)))


def describe_samples(
    spec: LibrarySpec, samples: dict[int, list[Scene]], held: Exemplars | None, bank: Bank
) -> Exemplars:
    """The exemplars that are `held`, and those of each class's `samples`."""
    parts = [] if held is None else [held]
    total, described = sum(map(len, samples.values())), 0
    _check_room(total * (1 + len(_ZOOMS) if spec.descriptor == "covariance" else 1), parts)
    for owner, scenes in samples.items():
        for scene in scenes:
            swatches = swatches_of(scene)
            if spec.descriptor == "covariance":
                views = list(_views(swatches, in_parts=len(scenes) <= _FEW_SAMPLES))
                vectors = [covariance_descriptor(view, bank) for view in views]
                reaches = [_COVARIANCE_REACH + covariance_noise(view) for view in views]
            else:
                vectors, reaches = [wavelet_descriptor(swatches)], [_WAVELET_REACH]
            parts.append(
                Exemplars(np.stack(vectors), np.full(len(vectors), owner, np.int32), np.array(reaches, np.float32))
            )
            described += 1
            progress.report(described / total)
        _check_room(0, parts)
    return Exemplars.joined(parts)


def _views(swatches: list[Swatch], *, in_parts: bool) -> Iterator[list[Swatch]]:
    """A sample as it is, and as it might look another time."""
    yield swatches
    yield from ([swatch.zoomed(zoom) for swatch in swatches] for zoom in _ZOOMS)
    if in_parts:
        yield from ([part] for part in (swatches if len(swatches) > 1 else swatches[0].quarters()))


def _check_room(more: int, parts: Sequence[Exemplars]) -> None:
    if more + sum(len(part.owners) for part in parts) > MOST_EXEMPLARS:
        raise LimitError(
            f"a library holds at most {MOST_EXEMPLARS:,} views, and takes three to seven of each sample; "
            "give fewer samples, or split it"
        )
