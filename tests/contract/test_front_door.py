"""`segment` and `fit` around any pipeline: specs, marks, names, measurements and messages."""

import subprocess
import sys

import numpy as np
import pytest

import texseg
from tests.contract.subjects import halves, strokes, two_textures
from texseg.errors import InvalidImageError, InvalidMarksError, InvalidModelError, InvalidSpecError, LimitError
from texseg.pipelines.gabor.spec import GaborSpec
from texseg.specs import ALGORITHMS, parse_spec

GREY, COLOUR = two_textures(), two_textures(channels=3)
TRUTH, STROKES = halves(GREY.shape), strokes(GREY.shape)
SHADES = 100 * TRUTH
SAMPLES = {"dark": GREY[:, :64], "light": GREY[:, 64:]}
FCM = {"algorithm": "fuzzy", "variant": "fcm", "classes": 2}
QUICK_FTCM = {"algorithm": "ftcm", "atoms": 16, "rounds": 2}


@pytest.mark.parametrize("spec", ["gabor", '{"algorithm": "gabor"}', {"algorithm": "gabor"}, GaborSpec()])
def test_a_spec_is_a_name_json_fields_or_itself(spec):
    assert parse_spec(spec) == GaborSpec()


@pytest.mark.parametrize("spec", [None, {}, "{}", {"classes": 3}])
def test_the_default_algorithm_is_auto(spec):
    assert parse_spec(spec).algorithm == "auto"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gabour", "'gabour'.*'gabor'"),
        ("{", "JSON"),
        ({"clases": 2}, "did you mean 'classes'"),
        ({"classes": 65}, "classes.*64"),
        ({"detail": float("nan")}, "detail"),
        ({"exclude": [[5, 0, 5, 9]]}, "exclude.*x0 < x1"),
        ({"class_names": {"oak": "1"}}, "class_names"),
        ({"algorithm": "fuzzy", "fuzziness": 1}, "fuzziness"),
        ({"algorithm": "ftcm", "atoms": 2, "sparsity": 3}, "`sparsity`.*`atoms`"),
    ],
)
def test_a_bad_spec_is_refused_by_naming_the_field(spec, message):
    with pytest.raises(InvalidSpecError, match=message):
        parse_spec(spec)


@pytest.mark.parametrize("algorithm", ALGORITHMS.values(), ids=ALGORITHMS)
def test_every_spec_explains_itself_and_survives_json(algorithm):
    assert algorithm.__doc__
    assert [name for name, field in algorithm.model_fields.items() if not field.description] == ["algorithm"]
    assert algorithm.prepared_by <= algorithm.model_fields.keys()
    for spec in algorithm.variations():
        assert parse_spec(spec.model_dump_json()) == spec


@pytest.mark.parametrize("algorithm", ALGORITHMS.values(), ids=ALGORITHMS)
def test_an_image_too_large_is_refused_from_its_size_alone(algorithm):
    with pytest.raises(LimitError, match="reduce"):
        next(algorithm.variations()).check_size(20_000, 20_000, 1)


def test_importing_the_specs_loads_no_numerical_library():
    code = "import sys, texseg.specs; print(*sorted({'numpy', 'numba', 'cv2'} & set(sys.modules)))"

    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


def test_classes_are_named_and_measured_over_the_analysed_pixels():
    settings = {"class_names": {"2": "oxide"}, "pixel_size": {"x": 0.5, "y": 2}, "exclude": [[0, 0, 32, 64]]}

    result = texseg.segment(SHADES, FCM | settings)

    assert [(each.name, each.pixels, each.fraction, each.area) for each in result.classes] == [
        ("1", 2048, pytest.approx(1 / 3), 2048),
        ("oxide", 4096, pytest.approx(2 / 3), 4096),
    ]


def test_the_truth_can_give_the_number_of_classes():
    truth = np.where(STROKES, STROKES, 255)

    result = texseg.segment(SHADES, FCM | {"classes": "truth"}, truth=truth, truth_ignore=255)

    assert (len(result.classes), result.metrics["error_rate"], result.warnings) == (2, 0, [])


def test_scribbles_keep_their_numbers_after_those_of_the_samples():
    result = texseg.segment(GREY, QUICK_FTCM, samples={"dark": SAMPLES["dark"]}, scribbles=700 * (STROKES == 2))

    assert [(each.label, each.name) for each in result.classes] == [(1, "dark"), (700, "700")]
    assert result.labels[32, [10, 120]].tolist() == [1, 700]


def test_samples_can_be_one_stacked_array():
    stacked = np.stack(list(SAMPLES.values()))

    result = texseg.segment(GREY, QUICK_FTCM, samples=stacked, truth=TRUTH)

    assert result.metrics["error_rate"] < 0.1
    assert len(texseg.fit("library", samples=stacked).classes) == 2


@pytest.mark.parametrize(
    ("spec", "parts", "error", "message"),
    [
        ("learned", {}, InvalidMarksError, "needs `samples` or `scribbles`"),
        ("learned", {"scribbles": 0 * STROKES}, InvalidMarksError, "no class is shown"),
        ("learned", {"scribbles": STROKES == 1}, InvalidMarksError, "one class is shown.*the background is a class"),
        ("learned", {"scribbles": STROKES, "mask": TRUTH == 1}, InvalidMarksError, "one class is shown"),
        ("learned", {"scribbles": STROKES / 2}, InvalidMarksError, "whole numbers"),
        ("learned", {"scribbles": GREY}, LimitError, "hard brush"),
        ("learned", {"scribbles": STROKES.T}, InvalidImageError, "scribble map is 64×128 but the image is 128×64"),
        ("learned", {"samples": SAMPLES | {"light": COLOUR}}, InvalidImageError, "all in grey or all in colour"),
        ("ftcm", {"samples": SAMPLES | {"oak": GREY[:4]}}, InvalidMarksError, "'oak' is too small; give at least 16"),
        ("gabor", {"samples": SAMPLES}, InvalidMarksError, "does not use `samples`.*choose learned"),
        ("slic", {"scribbles": STROKES}, InvalidMarksError, "does not use `scribbles`"),
        ("graphcut", {}, InvalidMarksError, "give `box`"),
        ("graphcut", {"scribbles": 2 * STROKES}, InvalidMarksError, "1 is object and 2 background"),
        ({"classes": "truth"}, {}, InvalidSpecError, "no truth was given"),
        ({"classes": "truth"}, {"truth": GREY}, LimitError, "the most is 64"),
        ("auto", {"truth": TRUTH[1:]}, InvalidImageError, "truth is 128×63"),
        ({"algorithm": "model", "model": "absent.npz"}, {}, InvalidModelError, "no model file 'absent.npz'"),
    ],
)
def test_segment_says_what_is_wrong_and_what_to_do(spec, parts, error, message):
    with pytest.raises(error, match=message):
        texseg.segment(GREY, spec, **parts)


@pytest.mark.parametrize("name", [name for name, spec in ALGORITHMS.items() if spec.kind == "taught" and spec.learns])
def test_too_few_marks_are_refused_by_saying_how_many_to_make(name):
    marks = STROKES * (STROKES == 1)
    marks[32, 100] = 2

    with pytest.raises(InvalidMarksError, match=r"only 1 marked pixel.*mark at least \d"):
        texseg.segment(GREY, name, scribbles=marks)


@pytest.mark.parametrize(
    ("spec", "parts", "error", "message"),
    [
        ("slic", {"images": [GREY]}, InvalidSpecError, "nothing to fit; choose one of auto, gabor"),
        ("learned", {}, InvalidMarksError, "no class is shown"),
        ("learned", {"images": [GREY, GREY], "scribbles": [STROKES]}, InvalidMarksError, "give one each"),
        ("gabor", {}, InvalidMarksError, "fitted on `images` alone"),
        ("gabor", {"images": [GREY], "scribbles": [STROKES]}, InvalidMarksError, "use learned"),
        ("gabor", {"images": [GREY, COLOUR]}, InvalidImageError, "all in grey or all in colour"),
        ("gabor", {"images": [GREY[:8]]}, InvalidImageError, "at least 16"),
        ("library", {"images": [GREY]}, InvalidMarksError, "named `samples` alone"),
    ],
)
def test_fit_says_what_is_wrong_and_what_to_do(spec, parts, error, message):
    with pytest.raises(error, match=message):
        texseg.fit(spec, **parts)
