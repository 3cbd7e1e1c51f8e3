"""The files that a result is stored as. What a release wrote, every later one must read."""

import io
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import tifffile

from texseg.arrays import Array
from texseg.io.formats import FORMATS
from texseg.io.label_maps import decode_labels, encode_labels
from texseg.io.preview import encode_image, preview_png
from texseg.model import Model
from texseg.picture import as_picture
from texseg.results import Summary
from texseg.segmentation import Segmentation
from texseg.synthesis.synthesizing import Synthesis
from texseg_workers.jobs import LABELS_FILE, RESULT_FILE, TEXTURE_FILE, SegmentResult, StoredModel, SynthesizeResult
from texseg_workers.models import ABOUT_FILE, MODEL_FILE

Files = dict[str, bytes]

_VALID_FILE = "valid.png"
_CONFIDENCE_FILE = "coarse-confidence.npy"


def segmentation_files(result: Segmentation) -> Files:
    files = {LABELS_FILE: encode_labels(result.labels)}
    if result.valid is not None:
        files[_VALID_FILE] = encode_labels(result.valid.view(np.uint8))
    if result.coarse_confidence is not None:
        file = io.BytesIO()
        np.save(file, (255 * result.coarse_confidence + 0.5).clip(0, 255).astype(np.uint8))
        files[_CONFIDENCE_FILE] = file.getvalue()
    forms = [name for name in FORMATS if name != "confidence.png" or _CONFIDENCE_FILE in files]
    return files | {RESULT_FILE: SegmentResult(**dict(result.summary), links=_links(forms)).model_dump_json().encode()}


def load_segmentation(folder: Path) -> Segmentation:
    valid, confidence = folder / _VALID_FILE, folder / _CONFIDENCE_FILE
    return Segmentation(
        decode_labels((folder / LABELS_FILE).read_bytes()),
        Summary.model_validate_json((folder / RESULT_FILE).read_bytes()),
        decode_labels(valid.read_bytes()) > 0 if valid.exists() else None,
        np.load(confidence) / np.float32(255) if confidence.exists() else None,
    )


def synthesis_files(made: Synthesis) -> Files:
    """A PNG holds grey or RGB whole numbers. Anything else is kept as a TIFF, and the PNG is its preview."""
    pixels = made.pixels
    if pixels.dtype.name in ("uint8", "uint16") and pixels.shape[2:] in ((), (3,)):
        files = {TEXTURE_FILE: encode_image(pixels)}
    else:
        files = {TEXTURE_FILE: preview_png(as_picture(pixels), None), "texture.tiff": _tiff(pixels)}
    height, width = pixels.shape[:2]
    result = SynthesizeResult(
        width=width, height=height, metrics=made.metrics, warnings=made.warnings, links=_links(list(files))
    )
    return files | {RESULT_FILE: result.model_dump_json().encode()}


def model_files(model: Model, identifier: str) -> Files:
    file = io.BytesIO()
    model.save(file)
    about = StoredModel(id=identifier, created_at=datetime.now(UTC), **dict(model.description))
    return {MODEL_FILE: file.getvalue(), ABOUT_FILE: about.model_dump_json().encode()}


def _links(files: list[str]) -> dict[str, str]:
    return {file.removesuffix(".png").replace(".", "_").replace("-", "_"): file for file in files}


def _tiff(pixels: Array) -> bytes:
    file = io.BytesIO()
    photometric = "rgb" if pixels.shape[2:] == (3,) else "minisblack"
    tifffile.imwrite(file, pixels, photometric=photometric, planarconfig="contig" if pixels.ndim == 3 else None)
    return file.getvalue()
