"""Segment images by texture.

>>> import texseg
>>> result = texseg.segment(texseg.read_image("mosaic.png"))  # doctest: +SKIP
>>> result.labels, result.classes  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from texseg.classification.library import classify as classify
    from texseg.errors import TexsegError as TexsegError
    from texseg.fitting import fit as fit
    from texseg.io.decode import read_image as read_image
    from texseg.io.label_maps import read_labels as read_labels
    from texseg.io.label_maps import read_scribbles as read_scribbles
    from texseg.model import Model as Model
    from texseg.segmentation import Segmentation as Segmentation
    from texseg.segmenting import segment as segment
    from texseg.synthesis.synthesizing import synthesize as synthesize

# Each name is imported on first use, so that importing a spec does not load NumPy and Numba.
_HOMES = {
    "Model": "model",
    "Segmentation": "segmentation",
    "TexsegError": "errors",
    "classify": "classification.library",
    "fit": "fitting",
    "read_image": "io.decode",
    "read_labels": "io.label_maps",
    "read_scribbles": "io.label_maps",
    "segment": "segmenting",
    "synthesize": "synthesis.synthesizing",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'texseg' has no attribute {name!r}")
        return getattr(import_module(f"texseg.{_HOMES[name]}"), name)
