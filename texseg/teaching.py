"""Turn the samples and scribbles that a user gives into numbered, named classes on one scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from texseg import limits
from texseg.arrays import Array, Bytes
from texseg.errors import InvalidImageError, InvalidMarksError, LimitError
from texseg.levels import Levels
from texseg.picture import ImageLike
from texseg.pipelines.base import Example
from texseg.results import ModelClass
from texseg.scene import Scene, make_scene, matching_map

Samples = Mapping[str, ImageLike | list[ImageLike]] | Sequence[ImageLike]
"""One image or a list of them for each class's name; or one image for each class, in order."""


@dataclass(frozen=True)
class Lesson:
    """Marks are renumbered 1…K for the pipeline; `classes[k - 1]` has the user's number and name for k."""

    images: list[Example]
    samples: list[Example]
    classes: list[ModelClass]


def make_lesson(scenes: Sequence[Scene], scribbles: Sequence[ArrayLike | None], samples: Samples | None) -> Lesson:
    """Samples are classes 1, 2, … in the order given, and scribbles keep their own numbers."""
    named = sample_scenes(() if samples is None else samples)
    maps = [None if marks is None else marks_on(scene, marks) for scene, marks in zip(scenes, scribbles, strict=True)]
    names = dict(enumerate(named, 1))
    numbers = sorted({*names, *(int(k) for marks in maps if marks is not None for k in np.unique(marks[marks > 0]))})
    _check_count(len(numbers))
    dense = np.zeros(numbers[-1] + 1, np.uint8)
    dense[numbers] = range(1, len(numbers) + 1)
    sampled = [(number, scene) for number, name in names.items() for scene in named[name]]
    alike = on_one_scale([*scenes, *(scene for _, scene in sampled)])
    return Lesson(
        [Example(scene, None if marks is None else dense[marks]) for scene, marks in zip(alike, maps, strict=False)],
        [
            Example(scene, _marked_all_over(scene, dense[number]), is_sample=True)
            for scene, (number, _) in zip(alike[len(scenes) :], sampled, strict=True)
        ],
        [ModelClass(label=number, name=names.get(number, str(number))) for number in numbers],
    )


def sample_scenes(samples: Samples) -> dict[str, list[Scene]]:
    by_name = samples if isinstance(samples, Mapping) else {str(k): [image] for k, image in enumerate(samples, 1)}
    named = {
        name: [make_scene(image) for image in (images if isinstance(images, list) else [images])]
        for name, images in by_name.items()
    }
    for name, scenes in named.items():
        if min((min(scene.shape) for scene in scenes), default=0) < limits.MIN_SIDE:
            raise InvalidMarksError(
                f"a sample of {name!r} is too small; give at least {limits.MIN_SIDE} pixels a side, and better 128"
            )
    return named


def marks_on(scene: Scene, scribbles: ArrayLike) -> Array:
    """A scribble map, checked, without the marks on pixels that are left out."""
    marks = matching_map(scribbles, scene.shape, "scribble map")
    if marks.dtype.kind not in "bui" or marks.min() < 0 or marks.max() > 65_535:
        raise InvalidMarksError("scribbles are whole numbers: 0 for unmarked, and 1 to 65,535 for a class")
    marks = marks.astype(np.min_scalar_type(int(marks.max())), order="C")
    return marks if scene.valid is None else marks * scene.valid


def on_one_scale(scenes: Sequence[Scene]) -> list[Scene]:
    """The scenes with the same channels and levels, so that equal values mean the same in each."""
    if sum(scene.shape[0] * scene.shape[1] for scene in scenes) > limits.MAX_TRAINING_PIXELS:
        raise LimitError(f"a fit takes at most {limits.MAX_TRAINING_PIXELS:,} pixels in all; give fewer images")
    if all(scene.is_grey() for scene in scenes):
        scenes = [scene.as_grey() for scene in scenes]
    if len(channels := sorted({scene.channels for scene in scenes})) > 1:
        raise InvalidImageError(
            f"some images or samples have {channels[0]} channel(s) and some {channels[-1]}; "
            "save them all in grey or all in colour"
        )
    levels = Levels.spanning([scene.levels for scene in scenes])
    return [scene.at_levels(levels) for scene in scenes]


def _check_count(classes: int) -> None:
    if classes < 2:
        raise InvalidMarksError(
            f"{'one class is' if classes else 'no class is'} shown; give `samples` with different names, "
            "or `scribbles`, for at least two classes (the background is a class too)"
        )
    if classes > limits.MAX_CLASSES:
        raise LimitError(
            f"{classes} classes are marked, and the most is {limits.MAX_CLASSES}; "
            "paint scribbles with a hard brush and save them as PNG"
        )


def _marked_all_over(scene: Scene, mark: int) -> Bytes:
    return np.full(scene.shape, mark, np.uint8) * (True if scene.valid is None else scene.valid)
