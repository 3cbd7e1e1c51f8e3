"""Store a small model of each kind that has none yet, with an image and what the model made of it.

    python -m tests.contract.make_stored_models

Every later release must open these files and predict the same, so this never replaces one.
"""

import json
from pathlib import Path

import numpy as np
from skimage import data

import texseg
from tests.pictures import png
from texseg.io.label_maps import encode_labels
from texseg.model import Description
from texseg.specs import ALGORITHMS

STORED = Path(__file__).with_name("stored")

_SMALL = {"auto": {"classes": 3}, "gabor": {"classes": 3}, "fuzzy": {"classes": 3}, "ftcm": {"atoms": 24}}
KINDS = {name: {"algorithm": name} | _SMALL.get(name, {}) for name, spec in ALGORITHMS.items() if spec.learns}
KINDS |= {
    "gabor-kmeans": KINDS["gabor"] | {"clustering": "kmeans"},
    "gabor-full": KINDS["gabor"] | {"covariance": "full"},
    "fuzzy-flicm": KINDS["fuzzy"] | {"variant": "flicm"},
    "learned-samples": KINDS["learned"],
    "library": {"algorithm": "library"},
    "library-wavelets": {"algorithm": "library", "descriptor": "wavelets"},
}
_IN_COLOUR = ("gabor", "fuzzy-flicm", "learned", "library")

_SIDE = 128
_ROWS, _COLUMNS = np.indices((_SIDE, _SIDE))
_SECTORS = ((np.arctan2(_ROWS - 60, _COLUMNS - 66) + np.pi) * 3 / (2 * np.pi)).astype(np.uint8) % 3
_TINTS = {"brick": (1, 0.85, 0.8), "grass": (0.85, 1, 0.8), "gravel": (0.9, 0.9, 1)}


def predict(model, image):
    """A label map, or from a library each name's score."""
    if model.description.spec.algorithm == "library":
        return {match.name: match.score for match in texseg.classify(image, model).ranking}
    return texseg.segment(image, model).labels


def textures(corner, coloured):
    crops = {name: getattr(data, name)()[::2, ::2][corner : corner + _SIDE, :_SIDE] for name in _TINTS}
    if not coloured:
        return crops
    return {name: (crop[..., None] * _TINTS[name]).astype(np.uint8) for name, crop in crops.items()}


def mosaic(pieces):
    return np.stack(list(pieces.values()))[_SECTORS, _ROWS, _COLUMNS]


def fitted(kind, pieces):
    spec = KINDS[kind]
    if spec["algorithm"] == "library" or kind.endswith("-samples"):
        return texseg.fit(spec, samples=pieces)
    is_taught = ALGORITHMS[spec["algorithm"]].kind == "taught"
    return texseg.fit(spec, images=[mosaic(pieces)], scribbles=[(_SECTORS + 1) * (_ROWS % 24 < 8)] * is_taught)


def store(kind, path):
    model, unseen = fitted(kind, textures(0, kind in _IN_COLOUR)), textures(_SIDE, kind in _IN_COLOUR)
    image = unseen["grass"] if KINDS[kind]["algorithm"] == "library" else mosaic(unseen)
    path.with_suffix(".input.png").write_bytes(png(image))
    if isinstance(predicted := predict(model, image), dict):
        path.with_suffix(".scores.json").write_text(json.dumps(predicted) + "\n")
    else:
        path.with_suffix(".labels.png").write_bytes(encode_labels(predicted))
    model.save(path)


def main():
    folder = STORED / f"v{Description.model_fields['format_version'].default}"
    folder.mkdir(parents=True, exist_ok=True)
    for kind in KINDS:
        if not (path := folder / f"{kind}.npz").exists():
            store(kind, path)
            print(f"{path.name}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
