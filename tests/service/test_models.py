import io

import numpy as np
import pytest

import texseg
from tests.pictures import GREY, HALVES, ROWS, noisy_stripes, pixels
from tests.servers import TWO, assert_problem

COLUMNS_SAMPLE, ROWS_SAMPLE = noisy_stripes(1)[:, :80], noisy_stripes(1)[:, 80:]


@pytest.fixture(scope="module")
def model_id(server):
    strokes = np.where(ROWS % 32 < 3, 3 + 4 * HALVES, 0).astype(np.uint8)
    spec = {"algorithm": "learned", "class_names": {"7": "rows"}}
    return server.job("/models", spec, images=noisy_stripes(), scribbles=strokes)["result"]["model_id"]


def test_a_model_keeps_its_classes_numbers_and_names(server, model_id):
    described = server.get(f"/models/{model_id}")
    assert [(each["label"], each["name"]) for each in described["classes"]] == [(3, "3"), (7, "rows")]
    assert described in server.get("/models")["items"]
    assert np.mean(server.labels({"algorithm": "model", "model": model_id}, image=ROWS_SAMPLE) == 7) > 0.95


def test_a_model_predicts_the_same_downloaded_and_uploaded(server, model_id):
    image, file = noisy_stripes(2), server.http.get(f"/models/{model_id}/model.npz").content
    expected = server.labels({"algorithm": "model", "model": model_id}, image=image)
    copy = server.job("/models/upload", file=file)["id"]

    np.testing.assert_array_equal(texseg.segment(image, texseg.Model.load(io.BytesIO(file))).labels, expected)
    np.testing.assert_array_equal(server.labels({"algorithm": "model", "model": copy}, image=image), expected)

    assert server.http.delete(f"/models/{copy}").status_code == 204
    assert_problem(server.post("/segment", {"algorithm": "model", "model": copy}, image=image), 404, "model-not-found")


def test_a_model_leaves_out_the_info_bar_of_its_series(server):
    strokes = np.where(ROWS % 32 < 3, 1 + HALVES, 0).astype(np.uint8)
    fitted = server.job("/models", {"exclude_bottom": 20}, images=noisy_stripes(), scribbles=strokes)
    spec = {"algorithm": "model", "model": fitted["result"]["model_id"]}

    np.testing.assert_array_equal(server.labels(spec, image=noisy_stripes(1)) == 0, ROWS >= 108)
    assert (server.labels(spec | {"exclude": [[0, 0, 5, 5]]}, image=noisy_stripes(1)) == 0).sum() == 20 * 160 + 25
    assert server.labels(spec | {"exclude_as_fitted": False}, image=noisy_stripes(1)).all()
    cropped = server.job("/segment", spec, image=noisy_stripes(1)[:108])["result"]
    assert sum(each["pixels"] for each in cropped["classes"]) == 108 * 160
    assert "another size" in cropped["warnings"][0]


def test_a_truth_that_seems_to_count_from_0_without_holding_one_is_doubted(server):
    samples = [("a.png", COLUMNS_SAMPLE), ("b.png", ROWS_SAMPLE)]
    for value, error, warnings in ((1, 1, 1), (2, 0, 0)):
        truth = np.full_like(ROWS_SAMPLE, value)
        result = server.job("/segment", {"algorithm": "learned"}, image=ROWS_SAMPLE, samples=samples, truth=truth)[
            "result"
        ]
        assert result["metrics"]["error_rate"] == pytest.approx(error, abs=0.1)
        assert sum("k + 1" in warning for warning in result["warnings"]) == warnings


def test_an_unchanged_file_is_not_sent_again(server, model_id):
    path = f"/models/{model_id}/model.npz"
    tag = server.http.get(path).headers["ETag"]
    assert [server.http.get(path, headers={"If-None-Match": each}).status_code for each in (tag, '"x"')] == [304, 200]


def test_a_file_that_is_no_model_is_not_kept(server):
    before = server.get("/models")
    assert_problem(server.post("/models/upload", file=GREY), 422, "invalid-model")
    assert server.get("/models") == before


def test_a_model_is_named_by_id_and_never_by_path(server, model_id):
    path = str(server.data_dir / "store/default/models" / model_id / "model.npz")
    assert_problem(server.post("/segment", {"algorithm": "model", "model": path}, image=GREY), 404, "model-not-found")


def test_an_algorithm_that_learns_nothing_has_no_model(server):
    assert_problem(server.post("/models", {"algorithm": "slic"}, images=GREY), 422, "invalid-spec", "learned")


def test_a_library_is_extended_and_names_the_classes_of_a_segmentation(server):
    library = {"algorithm": "library"}
    first = server.job("/models", library, samples=("columns/a.png", COLUMNS_SAMPLE))["result"]["model_id"]
    both = server.job("/models", library, form={"extend": first}, samples=("rows.png", ROWS_SAMPLE))["result"][
        "model_id"
    ]
    segmented = server.job("/segment", TWO, image=noisy_stripes(3))
    labels = pixels(server.http.get(segmented["result"]["links"]["labels"]).content)

    whole = server.job("/classify", form={"model": both}, image=noisy_stripes(3)[:, 80:])["result"]
    parts = server.job("/classify", form={"model": both, "job_id": segmented["id"]})["result"]["classes"]

    assert [match["name"] for match in whole["ranking"]] == ["rows", "columns"]
    assert [parts[str(labels[64, x])]["ranking"][0]["name"] for x in (10, 150)] == ["columns", "rows"]


def test_synthesis_is_a_job_or_a_picture(server):
    spec = {"width": 200, "height": 96}
    job = server.job("/synthesize", spec, image=ROWS_SAMPLE)
    made = server.labels(spec, "/synthesize", image=ROWS_SAMPLE)

    np.testing.assert_array_equal(pixels(server.http.get(job["result"]["links"]["texture"]).content), made)
    np.testing.assert_array_equal(made, texseg.synthesize(ROWS_SAMPLE, spec).pixels)
    too_much = {"method": "efros_leung", "width": 4000, "height": 4000}
    assert_problem(server.post("/synthesize", too_much, image=GREY), 422, "limit-exceeded", "would fit")
