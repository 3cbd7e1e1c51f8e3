"""The one form of a pipeline. Its caller has checked the input, and does the naming, masking and scoring."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Generic, TypeVar, cast

import numpy as np

from texseg.arrays import Arrays, Bytes, Floats, Labels
from texseg.errors import InvalidModelError
from texseg.pipelines.spec import BaseSpec
from texseg.scene import Scene

SpecT = TypeVar("SpecT", bound=BaseSpec)


@dataclass(frozen=True)
class Example:
    """An image to learn from. `marks` holds classes 1…K, with 0 for unmarked; clustering has none."""

    scene: Scene
    marks: Bytes | None = None
    is_sample: bool = False
    """A separate picture of one texture, marked all over."""


@dataclass(frozen=True)
class Guidance:
    """What the caller has shown of classes 1…`classes`. Each of them has a mark somewhere."""

    scribbles: Bytes | None = None
    samples: Sequence[Example] = ()
    classes: int = 0

    def examples(self, scene: Scene) -> list[Example]:
        return [*self.samples, *([] if self.scribbles is None else [Example(scene, self.scribbles)])]


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What a pipeline has to say besides its result."""

    classes: int
    metrics: dict[str, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    held_out_accuracy: Sequence[float | None] = ()
    """For each class in turn, if it was measured."""


@dataclass(frozen=True, kw_only=True)
class Labelling(Findings):
    labels: Labels
    """Full size, 1…`classes`, in a fresh array of the smallest unsigned type. A cut-out's background is 0."""
    confidence: Floats | None = None
    """From 0 to 1, at any resolution: it is stretched over the image when it is asked for."""


@dataclass(frozen=True, kw_only=True)
class Fit(Findings):
    arrays: Arrays


class Pipeline(ABC, Generic[SpecT]):
    """Labels an image in two steps, so that the first can be cached."""

    def __init__(self, spec: SpecT) -> None:
        self.spec = spec
        self.rng = np.random.default_rng(spec.seed)

    def prepare(self, scene: Scene) -> Arrays:
        """What depends only on the image and on `spec.prepared_by`. It must not draw from `self.rng`."""
        return {}

    @abstractmethod
    def label(self, scene: Scene, prepared: Arrays, guidance: Guidance) -> Labelling:
        """Label every pixel, leaving `prepared` unchanged."""


class Learner(Pipeline[SpecT]):
    """A pipeline whose classes can be stored, so that they mean the same in every image."""

    @abstractmethod
    def fit(self, examples: Sequence[Example], classes: int) -> Fit:
        """Learn from examples on one scale of brightness. `classes` is how many are marked: 0 for clustering."""

    @abstractmethod
    def predict(self, scene: Scene, prepared: Arrays, arrays: Arrays) -> Labelling:
        """Label with the fitted classes, any of which may be absent from this image."""

    @abstractmethod
    def check(self, arrays: Arrays, classes: int, channels: int) -> None:
        """Refuse arrays, from a file of unknown origin, that `predict` could not safely use."""


def pipeline_for(spec: BaseSpec) -> Pipeline[Any]:
    """The pipeline in the folder of `spec`: `gabor/spec.py` is run by `Gabor` in `gabor/pipeline.py`."""
    folder = type(spec).__module__.removesuffix(".spec")
    return cast(Pipeline[Any], getattr(import_module(f"{folder}.pipeline"), spec.algorithm.title())(spec))


def expect_shapes(arrays: Arrays, **shapes: tuple[int | str, ...]) -> None:
    """Require finite float32 arrays of these shapes. A name stands for any length above 0, the same wherever it is."""
    lengths: dict[int | str, int] = {}
    for name, shape in shapes.items():
        array = arrays.get(name)
        if array is None or array.dtype != np.float32 or array.ndim != len(shape) or not np.isfinite(array).all():
            raise InvalidModelError(f"the model's {name!r} is missing or damaged; fit the model again")
        for wanted, length in zip(shape, array.shape, strict=True):
            if length != (wanted if isinstance(wanted, int) else lengths.setdefault(wanted, max(length, 1))):
                raise InvalidModelError(f"the model's {name!r} has shape {array.shape}, not {shape}; fit it again")
