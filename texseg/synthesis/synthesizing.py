"""The library's front door for synthesis."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from numpy.typing import ArrayLike

from texseg.arrays import Array
from texseg.errors import InvalidImageError
from texseg.picture import ImageLike, as_picture
from texseg.scene import make_scene, matching_map
from texseg.specs import SpecLike
from texseg.synthesis.efros_leung import grow_by_pixels
from texseg.synthesis.holes import fill_holes
from texseg.synthesis.mixture import draw_from_mixture
from texseg.synthesis.quality import compare, descriptor_of, warnings_about
from texseg.synthesis.quilting import quilt
from texseg.synthesis.spec import SynthesisSpec, parse_synthesis_spec
from texseg.synthesis.task import Task
from texseg.threads import one_blas_thread

_METHODS = {"quilting": quilt, "efros_leung": grow_by_pixels, "gmm": draw_from_mixture}
_RIM = np.ones(
    (15, 15), np.uint8
)  # a filled hole is judged with its rim, so that the coarsest band fits and seams show


@dataclass(frozen=True)
class Synthesis:
    pixels: Array
    """With the sample's channels and type; two-dimensional if it is grey."""
    metrics: dict[str, float]
    """The quality check: each `sample_…` figure beside its `result_…`, and how far apart they are."""
    warnings: list[str]


@one_blas_thread
def synthesize(sample: ImageLike, spec: SpecLike = None, *, mask: ArrayLike | None = None) -> Synthesis:
    """Grow a texture, or fill a hole in one.

    Parameters
    ----------
    sample : array of shape (height, width) or (height, width, channels), or the result of `read_image`
        Any real type. NaN and transparent pixels are never copied.
    spec : SynthesisSpec, dict, JSON or a method's name
        By default, quilting to 512×512.
    mask : array of shape (height, width)
        Non-zero on a hole to fill. The result is then the sample, changed only there.
    """
    parsed, picture = parse_synthesis_spec(spec), as_picture(sample)
    height, width, channels = picture.pixels.shape
    parsed.check_size(width, height, channels, filling=mask is not None)
    hole = None if mask is None else matching_map(mask, (height, width), "mask") != 0
    if hole is not None and (hole.all() or not hole.any()):
        raise InvalidImageError("the mask must be non-zero on the hole, and zero on the texture to fill it from")
    scene = make_scene(picture, None if hole is None else ~hole)
    usable = np.ones(scene.shape, np.bool_) if scene.valid is None else scene.valid
    method = partial(_METHODS[parsed.method], spec=parsed, rng=np.random.default_rng(parsed.seed))

    if hole is None:
        side = parsed.side(width, height)
        task = Task(picture.pixels, usable, scene.levels, side, (parsed.height, parsed.width), parsed.tileable)
        if not task.corners.any():
            raise InvalidImageError(
                f"every {side}×{side} square of the sample has a transparent or NaN pixel; reduce `block` or `window`"
            )
        pixels, judged = method(task), None
    else:
        pixels = fill_holes(picture.pixels, hole, usable, scene.levels, parsed, method)
        judged = (cv2.dilate(hole.astype(np.uint8), _RIM) > 0) & (hole | usable)
    metrics = compare(descriptor_of(picture.pixels, scene.valid), descriptor_of(pixels, judged))
    return Synthesis(pixels[..., 0] if channels == 1 else pixels, metrics, warnings_about(metrics))


def warm_up() -> None:
    """Compile every kernel that a synthesis can reach."""
    sample = np.random.default_rng(0).integers(0, 256, (32, 32), np.uint8)
    for spec in SynthesisSpec.variations():
        synthesize(sample, spec)
    synthesize(sample, mask=np.pad([[1]], (0, 31)))
