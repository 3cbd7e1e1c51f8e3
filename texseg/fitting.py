"""The library's front door for making models."""

from collections.abc import Sequence
from itertools import zip_longest

from numpy.typing import ArrayLike

from texseg.classification.spec import LibrarySpec
from texseg.errors import InvalidMarksError, InvalidSpecError
from texseg.model import Description, Model
from texseg.picture import ImageLike, as_picture
from texseg.pipelines.base import Example, Learner, pipeline_for
from texseg.pipelines.spec import ClusteringSpec
from texseg.results import ModelClass
from texseg.scene import make_scene
from texseg.specs import SpecLike, parse_fit_spec
from texseg.teaching import Samples, make_lesson, on_one_scale
from texseg.threads import one_blas_thread


@one_blas_thread
def fit(
    spec: SpecLike = "learned",
    *,
    images: Sequence[ImageLike] = (),
    scribbles: Sequence[ArrayLike | None] = (),
    samples: Samples | None = None,
    mask: ArrayLike | None = None,
    extend: Model | None = None,
) -> Model:
    """Fit a model, so that a class means the same in every image that it labels.

    Parameters
    ----------
    spec : spec, dict, JSON or an algorithm's name
        Any algorithm that learns, or ``"library"`` for `classify`.
    images, scribbles : sequences of arrays
        Images with a scribble map each, in the same order; or images alone, for an algorithm that clusters.
    samples : mapping of names to images, or a sequence of images
        Pictures of one texture each.
    mask : array of shape (height, width)
        Non-zero where each of `images` is to be analysed.
    extend : Model
        A library to add `samples` to.
    """
    parsed = parse_fit_spec(spec)
    if isinstance(parsed, LibrarySpec):
        from texseg.classification.library import fit_library  # segmentation need not load it

        if len(images) or samples is None or not len(samples):
            raise InvalidMarksError("a library is fitted from named `samples` alone")
        return fit_library(parsed, samples, extend)
    if extend is not None:
        raise InvalidSpecError("only a library can be extended; fit again with all the images and marks")

    pictures = [as_picture(image) for image in images]
    for picture in pictures:
        height, width, channels = picture.pixels.shape
        parsed.check_size(width, height, channels)
    scenes = [make_scene(picture, mask, parsed.exclude, parsed.exclude_bottom) for picture in pictures]
    if isinstance(parsed, ClusteringSpec):
        if not scenes or len(scribbles) or (samples is not None and len(samples)) or parsed.classes == "truth":
            raise InvalidMarksError(
                f"{parsed.algorithm} is fitted on `images` alone; to teach from scribbles or samples, use learned"
            )
        examples, taught = [Example(scene) for scene in on_one_scale(scenes)], []
    else:
        if len(scribbles) != len(scenes):
            raise InvalidMarksError(f"{len(scenes)} images came with {len(scribbles)} scribble maps; give one each")
        lesson = make_lesson(scenes, scribbles, samples)
        marked = [example for example in lesson.images if example.marks is not None and example.marks.any()]
        examples, taught = lesson.samples + marked, lesson.classes

    learner = pipeline_for(parsed)
    assert isinstance(learner, Learner)
    fitted = learner.fit(examples, len(taught))
    classes = [
        ModelClass(
            label=entry.label, name=parsed.class_names.get(str(entry.label), entry.name), held_out_accuracy=accuracy
        )
        for entry, accuracy in zip_longest(taught or numbered(fitted.classes), fitted.held_out_accuracy)
    ]
    description = Description(
        spec=parsed,
        classes=classes,
        channels=examples[0].scene.channels,
        levels=examples[0].scene.levels,
        pixel_size=parsed.pixel_size or next((picture.pixel_size for picture in pictures), None),
        image_sizes=sorted({scene.shape[::-1] for scene in scenes}),
        metrics=fitted.metrics,
        warnings=fitted.warnings,
    )
    return Model(description, fitted.arrays)


def numbered(count: int) -> list[ModelClass]:
    return [ModelClass(label=label, name=str(label)) for label in range(1, count + 1)]
