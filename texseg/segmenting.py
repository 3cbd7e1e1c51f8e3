"""The library's front door: check the input, run a pipeline, then name, measure and score its classes."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from texseg import limits, progress
from texseg.arrays import Arrays, Labels
from texseg.classification.spec import LibrarySpec
from texseg.errors import InvalidMarksError, InvalidModelError, LimitError
from texseg.fitting import numbered
from texseg.kernels import code_version
from texseg.measurements.classes import measure_classes
from texseg.metrics.truth import Truth, numbering_doubts, score
from texseg.model import Model
from texseg.picture import ImageLike, as_picture
from texseg.pipelines.base import Guidance, Labelling, Learner, Pipeline, pipeline_for
from texseg.pipelines.spec import BaseSpec, ClusteringSpec, check_count_is_known
from texseg.pipelines.stored.spec import ModelSpec
from texseg.results import ModelClass, PixelSize, Summary
from texseg.scene import Scene, make_scene, matching_map
from texseg.segmentation import Segmentation
from texseg.specs import SpecLike, parse_spec
from texseg.teaching import Samples, make_lesson, marks_on
from texseg.threads import one_blas_thread

Cache = Callable[[str, Callable[[], Arrays]], Arrays]
"""Returns what it holds for this image under a key, or else computes and keeps it."""


@one_blas_thread
def segment(
    image: ImageLike,
    spec: SpecLike | Model = None,
    *,
    mask: ArrayLike | None = None,
    scribbles: ArrayLike | None = None,
    samples: Samples | None = None,
    truth: ArrayLike | None = None,
    truth_ignore: int | None = None,
    model: Model | None = None,
    cache: Cache | None = None,
) -> Segmentation:
    """Segment an image.

    Parameters
    ----------
    image : array of shape (height, width) or (height, width, channels), or the result of `read_image`
        Any real type. NaN and transparent pixels are left out.
    spec : spec, dict, JSON, an algorithm's name, or a Model
        By default, ``"auto"``.
    mask : array of shape (height, width)
        Non-zero where the image is to be analysed.
    scribbles : integer array of shape (height, width)
        0 is unmarked and k is class k. For ``graphcut``, 1 is object and 2 background.
    samples : mapping of names to images, or a sequence of images
        Pictures of one texture each, which become classes 1, 2, … in this order.
    truth, truth_ignore : integer array of shape (height, width), and one of its values
        A label map to score against, and a value in it to leave out.
    model : Model
        The model that a ``model`` spec names, if it is loaded already.
    cache : callable
        Keeps what depends only on this image between calls.
    """
    model = spec if isinstance(spec, Model) else model
    parsed, picture = ModelSpec(model="loaded") if isinstance(spec, Model) else parse_spec(spec), as_picture(image)
    height, width, channels = picture.pixels.shape
    parsed.check_size(width, height, channels)
    parsed.check_guidance(has_scribbles=scribbles is not None, has_samples=samples is not None and len(samples) > 0)
    notes: list[str] = []
    if isinstance(parsed, ModelSpec):
        model = model or Model.load(parsed.model)
        parsed, notes = _with_models_exclusions(parsed, model, (width, height))
    scene = make_scene(picture, mask, parsed.exclude, parsed.exclude_bottom)
    known = None if truth is None else Truth(matching_map(truth, scene.shape, "truth"), truth_ignore, scene.valid)
    pixel_size = parsed.pixel_size or picture.pixel_size

    runner = _Runner(scene, cache)
    if isinstance(parsed, ModelSpec) and model:
        labelling, classes = runner.predict(model, pixel_size), model.classes
    elif parsed.kind == "taught":
        labelling, classes = runner.teach(parsed, scribbles, samples)
    elif parsed.kind == "object":
        labelling, classes = runner.cut_out(parsed, scribbles), [ModelClass(label=1, name="object")]
    else:
        labelling = runner.find(_with_count(parsed, known))
        classes = numbered(labelling.classes)

    labels = _in_users_numbers(labelling.labels, classes)
    if scene.valid is not None:
        labels *= scene.valid
    names = {entry.label: parsed.class_names.get(str(entry.label), entry.name) for entry in classes}
    analysed = labels.size if scene.valid is None else int(np.count_nonzero(scene.valid))
    measured = measure_classes(labels, names, analysed, pixel_size)
    accuracies = [entry.held_out_accuracy for entry in model.classes] if model else labelling.held_out_accuracy
    for entry, accuracy in zip(measured, accuracies, strict=False):
        entry.held_out_accuracy = accuracy
    # A model that was fitted by clustering has numbers that no truth can know.
    clustered = model is not None and isinstance(model.description.spec, ClusteringSpec)
    scores, reading = score(labels, known, "found" if clustered else parsed.kind, list(names)) if known else ({}, None)
    if known and parsed.kind == "taught" and not clustered:
        notes += numbering_doubts(labels, known, list(names))
    summary = Summary(
        width=width,
        height=height,
        classes=measured,
        metrics={name: value for name, value in (labelling.metrics | scores).items() if np.isfinite(value)},
        warnings=notes + labelling.warnings,
        pixel_size=pixel_size,
        truth_reading=reading,
    )
    return Segmentation(labels, summary, scene.valid, labelling.confidence)


@dataclass(frozen=True)
class _Runner:
    """The ways to run a pipeline on one scene: one for each kind of spec."""

    scene: Scene
    cache: Cache | None

    def find(self, spec: BaseSpec) -> Labelling:
        scene = self.scene.as_grey() if self.scene.is_grey() else self.scene
        if not isinstance(spec, ClusteringSpec):
            return self._label(spec, scene, Guidance())
        if all((part == scene.pixels[0, 0]).all() for part in (scene.pixels[::16, ::16], scene.pixels)):
            flat = np.ones(scene.shape, np.uint8)
            return Labelling(labels=flat, classes=1, warnings=["the image is flat, so it is one class"])
        found = self._label(spec, scene, Guidance())
        if spec.count is not None and found.classes != spec.count:
            found.warnings.append(f"{spec.count} classes were asked for, but {found.classes} were found")
        return found

    def cut_out(self, spec: BaseSpec, scribbles: ArrayLike | None) -> Labelling:
        marks = None if scribbles is None else marks_on(self.scene, scribbles)
        if marks is not None and marks.max() > 2:
            raise InvalidMarksError(f"the scribbles hold {marks.max()}; for a cut-out, 1 is object and 2 background")
        scene = self.scene.as_grey() if self.scene.is_grey() else self.scene
        return self._label(spec, scene, Guidance(None if marks is None else marks.astype(np.uint8), classes=2))

    def teach(
        self, spec: BaseSpec, scribbles: ArrayLike | None, samples: Samples | None
    ) -> tuple[Labelling, list[ModelClass]]:
        lesson = make_lesson([self.scene], [scribbles], samples)
        (image,) = lesson.images
        marks = image.marks if image.marks is not None and image.marks.any() else None
        return self._label(spec, image.scene, Guidance(marks, lesson.samples, len(lesson.classes))), lesson.classes

    def predict(self, model: Model, pixel_size: PixelSize | None) -> Labelling:
        about, scene = model.description, self.scene
        if isinstance(about.spec, LibrarySpec):
            raise InvalidModelError("this model is a library of textures; use it to classify, not to segment")
        if about.channels == 1 and scene.is_grey():
            scene = scene.as_grey()
        if scene.channels != about.channels:
            raise InvalidModelError(
                f"the model was fitted on {about.channels} channel(s) and the image has {scene.channels}; "
                "convert the image, or fit a model on images like it"
            )
        about.spec.check_size(scene.shape[1], scene.shape[0], scene.channels)
        learner, scene = pipeline_for(about.spec), scene.at_levels(about.levels)
        assert isinstance(learner, Learner)
        prepared = self._prepare(learner, scene)
        with progress.stage(0.4, 1):
            labelling = learner.predict(scene, prepared, model.arrays)
        return replace(labelling, warnings=labelling.warnings + _magnification_warnings(about.pixel_size, pixel_size))

    def _label(self, spec: BaseSpec, scene: Scene, guidance: Guidance) -> Labelling:
        pipeline = pipeline_for(spec)
        prepared = self._prepare(pipeline, scene)
        with progress.stage(0.4, 1):
            return pipeline.label(scene, prepared, guidance)

    def _prepare(self, pipeline: Pipeline[Any], scene: Scene) -> Arrays:
        with progress.stage(0, 0.4):
            if self.cache is None:
                return pipeline.prepare(scene)
            settings = pipeline.spec.model_dump_json(include={"algorithm", *pipeline.spec.prepared_by})
            key = hashlib.sha256(f"{code_version()} {settings} {scene.levels} {scene.channels}".encode())
            if scene.valid is not None:
                key.update(np.packbits(scene.valid).data)
            return self.cache(key.hexdigest()[:32], lambda: pipeline.prepare(scene))


def _with_count(spec: BaseSpec, truth: Truth | None) -> BaseSpec:
    check_count_is_known(spec, has_truth=truth is not None)
    if truth is None or not isinstance(spec, ClusteringSpec) or spec.classes != "truth":
        return spec
    if len(truth.values) > limits.MAX_CLASSES:
        raise LimitError(f"the truth has {len(truth.values)} classes, and the most is {limits.MAX_CLASSES}")
    return spec.model_copy(update={"classes": len(truth.values)})


def _with_models_exclusions(spec: ModelSpec, model: Model, size: tuple[int, int]) -> tuple[ModelSpec, list[str]]:
    """An image of the series that a model learnt from has the same info bar, which must not be measured."""
    learnt = model.description.spec
    if not spec.exclude_as_fitted or not isinstance(learnt, BaseSpec) or not (learnt.exclude or learnt.exclude_bottom):
        return spec, []
    if size in model.description.image_sizes:
        both = {
            "exclude": spec.exclude + learnt.exclude,
            "exclude_bottom": spec.exclude_bottom or learnt.exclude_bottom,
        }
        return spec.model_copy(update=both), []
    if spec.exclude or spec.exclude_bottom:
        return spec, []
    return spec, ["the model left out part of its images, but this one has another size, so all of it is analysed"]


def _in_users_numbers(labels: Labels, classes: list[ModelClass]) -> Labels:
    numbers = [0, *(entry.label for entry in classes)]
    if numbers == list(range(len(numbers))):
        return labels
    return np.array(numbers, np.min_scalar_type(max(numbers)))[labels]


def _magnification_warnings(taught: PixelSize | None, given: PixelSize | None) -> list[str]:
    if taught is None or given is None or 0.8 <= (ratio := given.to(taught.unit).x / taught.x) <= 1.25:
        return []
    return [
        f"pixels are {ratio:.2g} times the size that the model learnt, so textures look different; teach at this one"
    ]
