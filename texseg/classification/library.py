"""Name a texture from a library of samples."""

from os import PathLike

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from texseg import limits, progress
from texseg.classification import descriptors
from texseg.classification.exemplars import MOST_EXEMPLARS, Exemplars, describe_samples
from texseg.classification.scoring import fit_neighbours, fit_regression, neighbour_scores, regression_scores
from texseg.classification.spec import LibrarySpec
from texseg.classification.swatches import Swatch, swatches_of
from texseg.errors import InvalidImageError, InvalidModelError, InvalidSpecError, LimitError
from texseg.features.stored_bank import bank_arrays, stored_bank
from texseg.levels import Levels
from texseg.model import Description, Model
from texseg.picture import ImageLike
from texseg.pipelines.base import expect_shapes
from texseg.results import Match, ModelClass, Naming
from texseg.scene import Scene, make_scene, matching_map
from texseg.teaching import Samples, sample_scenes
from texseg.threads import one_blas_thread

MOST_NAMED_CLASSES = 4096


def fit_library(spec: LibrarySpec, samples: Samples, extend: Model | None = None) -> Model:
    """A library of `samples`, with those of `extend`. Samples under a name that it has already join that class."""
    named = sample_scenes(samples)
    coloured = any(_is_coloured(scene) for scenes in named.values() for scene in scenes)
    held, names, bank = None, [], descriptors.BANK
    if extend is not None:
        spec, held = _extended_spec(spec, extend), Exemplars.stored_in(extend.arrays)
        names = [entry.name for entry in extend.classes]
        coloured |= extend.description.channels == 3
        if spec.descriptor == "covariance":
            bank = stored_bank(extend.arrays)
    names += [name for name in named if name not in names]
    known = describe_samples(spec, {names.index(name): scenes for name, scenes in named.items()}, held, bank)
    if spec.descriptor == "covariance":
        fitted = fit_regression(known, len(names), coloured=coloured) | bank_arrays(bank)
    else:
        fitted = fit_neighbours(len(names))
    description = Description(
        spec=spec,
        classes=[ModelClass(label=label, name=name) for label, name in enumerate(names, 1)],
        channels=3 if coloured else 1,
        levels=Levels(black=0, white=1, full_scale=1),
    )
    return Model(description, vars(known) | fitted)


@one_blas_thread
def classify(image: ImageLike, model: Model | str | PathLike[str]) -> Naming:
    """Rank a library's textures by their likeness to `image`, which shows one texture.

    Parameters
    ----------
    image : array of shape (height, width) or (height, width, channels), or the result of `read_image`
        Colour counts only if both the image and the library have it. NaN and transparent pixels are left out.
    model : Model, or the path of its file
        From ``texseg.fit("library", samples=...)``.
    """
    library, scene = _as_library(model), _checked_scene(image)
    return _name(library, swatches_of(scene), coloured=_is_coloured(scene))


@one_blas_thread
def name_classes(image: ImageLike, labels: ArrayLike, model: Model | str | PathLike[str]) -> dict[int, Naming]:
    """Classify the pixels of each class of a label map, apart from class 0 and any without a valid pixel."""
    library, scene = _as_library(model), _checked_scene(image)
    classes = matching_map(labels, scene.shape, "label map")
    if classes.dtype.kind not in "bui" or classes.min() < 0 or classes.max() > 65_535:
        raise InvalidImageError("a label map holds whole numbers from 0 to 65,535")
    classes = classes.astype(np.uint16) * (True if scene.valid is None else scene.valid)
    boxes = {label: box for label, box in enumerate(ndimage.find_objects(classes), 1) if box is not None}
    if len(boxes) > MOST_NAMED_CLASSES:
        raise LimitError(f"the label map has {len(boxes):,} classes; at most {MOST_NAMED_CLASSES:,} can be named")
    namings, coloured = {}, _is_coloured(scene)
    for label, box in boxes.items():
        region = Scene(scene.pixels[box], classes[box] == label, scene.levels)
        namings[label] = _name(library, swatches_of(region), coloured=coloured)
        progress.report(len(namings) / len(boxes))
    return namings


def check_library(model: Model) -> None:
    """Refuse arrays, from a file of unknown origin, that `classify` or a further fit could not safely use."""
    arrays, classes, covariance = model.arrays, len(model.classes), _spec_of(model).descriptor == "covariance"
    if covariance:
        expect_shapes(arrays, frequencies=("frequencies",), bank=(3,), kernel_width=(1,))
    length = descriptors.covariance_length(stored_bank(arrays)) if covariance else descriptors.WAVELET_LENGTH
    expect_shapes(arrays, descriptors=("exemplars", length), reaches=("exemplars",), tolerances=(classes,))
    count, owners = len(arrays["reaches"]), arrays.get("owners", np.empty(0))
    if covariance:
        expect_shapes(arrays, weights=(1 + (model.description.channels == 3), count, classes))
    owned = owners.dtype == np.int32 and owners.shape == (count,) and set(owners.tolist()) == set(range(classes))
    bounded = count <= MOST_EXEMPLARS and np.abs(arrays["descriptors"]).max() < 1e3
    bounded &= min(arrays["reaches"].min(), arrays["tolerances"].min()) > 1e-6
    if not (owned and bounded) or (covariance and (arrays["kernel_width"] <= 0 or abs(arrays["weights"]).max() > 1e6)):
        raise InvalidModelError("the library is damaged; fit it again")


def warm_up() -> None:
    """Compile the kernels that libraries use."""
    image = np.random.default_rng(0).integers(0, 256, (32, 32), np.uint8)
    name_classes(image, np.tri(32, dtype=np.uint8), fit_library(LibrarySpec(), [image]))


def _as_library(model: Model | str | PathLike[str]) -> Model:
    library = model if isinstance(model, Model) else Model.load(model)
    _spec_of(library)
    return library


def _spec_of(model: Model) -> LibrarySpec:
    if not isinstance(spec := model.description.spec, LibrarySpec):
        raise InvalidModelError(
            f'this model was fitted with {spec.algorithm}, to segment; fit a library with {{"algorithm": "library"}}'
        )
    return spec


def _extended_spec(spec: LibrarySpec, library: Model) -> LibrarySpec:
    own = _spec_of(library)
    if spec.descriptor not in (own.descriptor, LibrarySpec().descriptor):
        raise InvalidSpecError(f"the library's descriptor is {own.descriptor}; keep it, or fit a new library")
    return own


def _checked_scene(image: ImageLike) -> Scene:
    scene = make_scene(image)
    if min(scene.shape) < limits.MIN_SIDE:
        height, width = scene.shape
        raise InvalidImageError(f"the image is {width}×{height} pixels; each side must be at least {limits.MIN_SIDE}")
    return scene


def _is_coloured(scene: Scene) -> bool:
    return scene.channels == 3 and not scene.is_grey()


def _name(library: Model, swatches: list[Swatch], *, coloured: bool) -> Naming:
    if _spec_of(library).descriptor == "covariance":
        descriptor = descriptors.covariance_descriptor(swatches, stored_bank(library.arrays))
        noise = descriptors.covariance_noise(swatches)
        in_colour = coloured and library.description.channels == 3
        scores, near = regression_scores(library.arrays, descriptor, noise, coloured=in_colour)
    else:
        scores, near = neighbour_scores(library.arrays, descriptors.wavelet_descriptor(swatches), len(library.classes))
    order = np.argsort(-scores, kind="stable")
    ranking = [Match(name=library.classes[k].name, score=min(max(float(scores[k]), 0), 1)) for k in order]
    return Naming(ranking=ranking, recognised=near)
