"""A model's file, and the images that a model will and will not label."""

import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import texseg
from tests.contract.make_stored_models import KINDS, STORED, predict
from tests.contract.subjects import halves, two_textures
from texseg import limits
from texseg.errors import InvalidModelError, LimitError

GREY = two_textures()
TRUTH = halves(GREY.shape)
SLIVER = 0.005  # other processors round differently, which can move a pixel on a border


@pytest.fixture(scope="module")
def model():
    spec = {"algorithm": "gabor", "classes": 2, "class_names": {"2": "oxide"}, "pixel_size": {"x": 1, "y": 1}}
    return texseg.fit(spec, images=[GREY])


@pytest.fixture(scope="module")
def saved(model):
    file = io.BytesIO()
    model.save(file)
    return file.getvalue()


def rewritten(saved, members=None, **described):
    with zipfile.ZipFile(io.BytesIO(saved)) as archive:
        held = {name: archive.read(name) for name in archive.namelist()}
    held["description.json"] = json.dumps(json.loads(held["description.json"]) | described)
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (held | (members or {})).items():
            archive.writestr(name, content)
    return file


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_model_has_a_stored_file(kind):
    assert list(STORED.glob(f"*/{kind}.npz")), "run python -m tests.contract.make_stored_models"


@pytest.mark.parametrize("path", sorted(STORED.glob("*/*.npz")), ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_model_from_an_earlier_release_predicts_the_same(path):
    model = texseg.Model.load(path)

    predicted = predict(model, texseg.read_image(path.with_suffix(".input.png")))

    if isinstance(predicted, dict):
        assert predicted == pytest.approx(json.loads(path.with_suffix(".scores.json").read_text()), abs=SLIVER)
    else:
        assert np.mean(predicted != texseg.read_labels(path.with_suffix(".labels.png"))) <= SLIVER


def test_a_model_spec_names_a_file_that_numpy_reads_without_pickle(model, tmp_path):
    model.save(path := tmp_path / "model.npz")

    result = texseg.segment(GREY, {"algorithm": "model", "model": str(path), "class_names": {"1": "metal"}})

    assert [each.name for each in result.classes] == ["metal", "oxide"]
    with np.load(path, allow_pickle=False) as stored:
        np.testing.assert_equal({name: stored[name] for name in model.arrays}, model.arrays)


def test_a_clustered_models_numbers_are_matched_to_a_truths(model):
    errors = [texseg.segment(GREY, model, truth=truth).metrics["error_rate"] for truth in (TRUTH, 9 - TRUTH)]

    assert errors[0] == errors[1] < 0.05


def test_a_grey_model_takes_grey_saved_as_rgb_but_not_colour(model):
    np.testing.assert_array_equal(
        texseg.segment(np.dstack([GREY] * 3), model).labels, texseg.segment(GREY, model).labels
    )
    with pytest.raises(InvalidModelError, match=r"fitted on 1 channel.* has 3; convert the image"):
        texseg.segment(two_textures(channels=3), model)


@pytest.mark.parametrize(("nanometres", "warned"), [(1100, False), (2000, True), (500, True)])
def test_another_magnification_is_a_warning(model, nanometres, warned):
    spec = {"algorithm": "model", "model": "loaded", "pixel_size": {"x": nanometres, "y": nanometres, "unit": "nm"}}

    warnings = texseg.segment(GREY, spec, model=model).warnings

    assert any(f"{nanometres / 1000:g} times the size" in warning for warning in warnings) == warned


def test_a_library_does_not_segment():
    with pytest.raises(InvalidModelError, match="use it to classify"):
        texseg.segment(GREY, texseg.fit("library", samples=[GREY, GREY.T]))


@pytest.mark.parametrize(
    "change",
    [
        {"format_version": 2},
        {"classes": []},
        {"spec": {"algorithm": "slic"}},
        {"spec": {"algorithm": "library"}},
        {"spec": {"algorithm": "model", "model": "another.npz"}},
        {"levels": {"black": 5, "white": 5, "full_scale": 255}},
        {"levels": {"black": -1e300, "white": 1e300, "full_scale": 255}},
        {"levels": {"black": 0, "white": 1e-300, "full_scale": 1}},
        {"levels": {"black": 0, "white": 1, "full_scale": 1e-320}},
        {"members": {"description.json": b"\xff"}},
        {"members": {"extra.npy": npy(np.array([{}], object))}},
        {"members": {"extra.npy": npy(np.zeros(9))[:-1]}},
        {"members": {"extra.npy": npy(np.zeros(9)).replace(b"(9,)", b"(9, ")}},
    ],
    ids=lambda change: ascii(change)[:70],
)
def test_a_damaged_model_is_refused(saved, change):
    with pytest.raises(InvalidModelError):
        texseg.Model.load(rewritten(saved, **change))


def test_a_model_that_unpacks_to_too_much_is_refused(saved, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MODEL_BYTES", 2**20)

    with pytest.raises(LimitError, match="more than 1 MiB"):
        texseg.Model.load(rewritten(saved, {"extra.npy": npy(np.zeros(2**18))}))


@settings(max_examples=300)
@given(data=st.data())
def test_a_file_with_a_wrong_byte_or_cut_short_is_refused_or_unharmed(model, saved, data):
    place, byte = data.draw(st.integers(-400, 400)) % len(saved), data.draw(st.binary(min_size=1, max_size=1))
    with pytest.raises(InvalidModelError, match="save or download it again"):
        texseg.Model.load(io.BytesIO(saved[:place]))
    try:
        opened = texseg.Model.load(io.BytesIO(saved[:place] + byte + saved[place + 1 :]))
    except (InvalidModelError, LimitError):
        return
    assert opened.description == model.description
    np.testing.assert_equal(opened.arrays, model.arrays)
