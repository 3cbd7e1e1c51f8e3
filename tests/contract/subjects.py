"""The specs that the contract covers, and one way to call any of them."""

import io

import numpy as np
import pytest

import texseg
from texseg.specs import ALGORITHMS

# `model` runs the others' pipelines, so it is tested through each one that learns.
_VARIATIONS = [list(algorithm.variations()) for name, algorithm in ALGORITHMS.items() if name != "model"]
DEFAULTS = [specs[0] for specs in _VARIATIONS]
VARIATIONS = [spec for specs in _VARIATIONS for spec in specs]


def name_of(spec):
    default = type(spec)(**spec.example)
    return "-".join([spec.algorithm, *(f"{name}={value}" for name, value in spec if value != getattr(default, name))])


def for_each(specs):
    return pytest.mark.parametrize("spec", specs, ids=name_of)


def learners(specs):
    return [spec for spec in specs if spec.learns]


def halves(shape):
    """Class 1 and then class 2 along the longer side."""
    places = np.indices(shape[:2])[int(shape[1] >= shape[0])]
    return (1 + (places >= max(shape[:2]) // 2)).astype(np.uint8)


def two_textures(shape=(64, 128), channels=1, seed=0):
    """Halves that differ in grain, brightness and colour, so that every algorithm can tell them apart."""
    second, (rows, columns) = halves(shape) == 2, np.indices(shape)
    stripes = 20 * np.sin(np.where(second, rows, columns) * np.pi / 3)
    shades = np.where(second[..., None], np.linspace(170, 140, channels), np.linspace(60, 90, channels))
    noise = np.random.default_rng(seed).uniform(0, 25, (*shape, channels))
    return frozen((shades + stripes[..., None] + noise).astype(np.uint8).squeeze())


def strokes(shape):
    """A broad band in each half, clear of the border between them."""
    places = np.indices(shape[:2])[int(shape[1] >= shape[0])] / max(shape[:2])
    return frozen(halves(shape) * (abs(abs(places - 0.5) - 0.3) < 0.15))


def frozen(array):
    """Any write to it fails the test."""
    array.flags.writeable = False
    return array


def segment(spec, image, **options):
    """Segment with the marks that the spec's kind needs."""
    if spec.kind == "object":  # the example's marks are for any image, and the strokes for these
        spec = spec.model_copy(update={name: type(spec).model_fields[name].default for name in spec.example})
    scribbles = strokes(image.shape) if spec.kind in ("taught", "object") else None
    return texseg.segment(image, spec, scribbles=scribbles, **options)


def fit(spec, image, **options):
    return texseg.fit(spec, images=[image], scribbles=[strokes(image.shape)] * (spec.kind == "taught"), **options)


def reloaded(model):
    file = io.BytesIO()
    model.save(file)
    return texseg.Model.load(file)


def assert_well_formed(result, spec, shape, valid=True):
    """What holds of every result, whatever the image."""
    labels, valid = result.labels, np.broadcast_to(valid, shape[:2])
    assert labels.shape == shape[:2] == (result.summary.height, result.summary.width)
    assert labels.dtype.kind == "u"
    assert not labels[~valid].any()
    assert spec.kind == "object" or labels[valid].all()
    assert set(np.unique(labels)) <= {0, *(each.label for each in result.classes)}
    counts = np.bincount(labels.ravel(), minlength=result.classes[-1].label + 1)
    assert [each.pixels for each in result.classes] == [counts[each.label] for each in result.classes]
    if result.confidence is not None:
        assert result.confidence.shape == labels.shape
        assert ((result.confidence >= 0) & (result.confidence <= 1)).all()
    assert type(result.summary).model_validate_json(result.summary.model_dump_json()) == result.summary


def assert_same(result, expected):
    np.testing.assert_array_equal(result.labels, expected.labels)
    assert result.summary == expected.summary
