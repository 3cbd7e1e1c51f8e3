import csv
import io
import json
import zipfile

import numpy as np
import pytest
import tifffile

from tests.pictures import GREY, HALVES, ROWS, noisy_stripes, pixels, png
from tests.servers import TWO, assert_problem, eventually, start_long_job


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return "images.zip", file.getvalue()


def table(server, path):
    return list(csv.DictReader(io.StringIO(server.http.get(path).raise_for_status().text)))


def results(server, batch, **query):
    return zipfile.ZipFile(io.BytesIO(server.http.get(f"{batch}/results.zip", params=query).content))


def test_a_bad_file_fails_alone_and_names_stay_text(server):
    good = png(GREY)
    archive = zipped(
        {
            "a/x.png": good,
            "../=1+1.png": good,
            "a/X.tif": good,
            "broken.png": b"no image",
            "__MACOSX/a/._x.png": b"",
            "a/.DS_Store": b"",
        }
    )
    batch = server.batch(
        [TWO | {"class_names": {"1": "=1+1"}, "pixel_size": {"x": 500, "y": 250, "unit": "nm"}}], archive=archive
    )

    assert server.ended(batch)["counts"] == {"queued": 0, "running": 0, "succeeded": 3, "failed": 1, "cancelled": 0}
    files = results(server, batch, include=["labels.png", "labels.tiff"])
    assert [name for name in files.namelist() if name.endswith(".png")] == [
        "=1+1.labels.png",
        "a/X.labels.png",
        "a/x-2.labels.png",
    ]
    np.testing.assert_array_equal(tifffile.imread(files.open("a/X.labels.tiff")), pixels(files.read("a/X.labels.png")))
    *measured, failed = table(server, f"{batch}/measurements.csv")
    assert (failed["file"], failed["status"], failed["pixels"]) == ("broken.png", "failed", "")
    assert [row["name"] for row in measured] == ["'=1+1", "2"] * 3
    assert sum(float(row["fraction"]) for row in measured) == pytest.approx(3)
    assert [float(row["area_um2"]) for row in measured] == pytest.approx([int(row["pixels"]) / 8 for row in measured])


def test_a_sweep_is_scored_against_truths_paired_by_stem(server):
    images = [("a.png", noisy_stripes(0)), ("b.png", noisy_stripes(1))]
    truths = [("B.PNG", (ROWS >= 64).astype(np.uint8)), ("a.tif", HALVES)]
    sweep = {"sweep": json.dumps({"clustering": ["gmm", "kmeans"]})}
    batch = server.batch([TWO, {"algorithm": "auto", "classes": "truth"}], sweep, images=images, truths=truths)

    assert server.ended(batch)["configurations"] == ["gabor clustering=gmm", "gabor clustering=kmeans", "auto"]
    rows = table(server, f"{batch}/metrics.csv")
    errors = np.array([float(row["error_rate"]) for row in rows]).reshape(2, 3)
    assert errors[0].max() < 0.1 < 0.4 < errors[1].min()
    summary = table(server, f"{batch}/summary.csv")
    assert [float(row["error_rate_mean"]) for row in summary] == pytest.approx(errors.mean(axis=0))
    assert [float(row["error_rate_sd"]) for row in summary] == pytest.approx(errors.std(axis=0, ddof=1))
    assert "gabor clustering=kmeans" in server.http.get(f"{batch}/report.html").text


def test_a_batch_fits_one_model_and_labels_every_image_with_it(server):
    uploads = [
        server.job("/images", image=image)["id"]
        for image in [("marked.png", noisy_stripes()), ("rows.png", noisy_stripes(1)[:, 80:])]
    ]
    strokes = ("marked.png", np.where(ROWS % 32 < 3, HALVES + 1, 0).astype(np.uint8))
    batch = server.batch(
        [{"algorithm": "learned"}], {"fit": "true", "image_ids": json.dumps(uploads)}, scribbles=strokes
    )

    (model,) = server.ended(batch)["model_ids"]
    rows = table(server, f"{batch}/measurements.csv")
    assert {row["model"] for row in rows} == {model}
    assert [float(row["fraction"]) for row in rows] == pytest.approx([0.5, 0.5, 0, 1], abs=0.05)


def test_odd_files_fail_alone_in_a_batch_that_fits_by_clustering(server):
    odd = {"tiny": GREY[:8, :8], "cut": png(noisy_stripes())[:3000], "colour": np.dstack([GREY, GREY // 2, GREY])}
    images = [(f"{name}.png", image) for name, image in (odd | {n: noisy_stripes(n) for n in range(3)}).items()]
    batch = server.batch([TWO], {"fit": "true"}, images=images)

    server.ended(batch)
    assert [job["status"] for job in server.get(f"{batch}/jobs")["items"]] == ["failed"] * 3 + ["succeeded"] * 3


def test_a_damaged_member_of_a_zip_fails_alone(server):
    name, whole = zipped({"a.png": png(noisy_stripes(0)), "b.png": png(noisy_stripes(1))})
    batch = server.batch([TWO], archive=(name, whole[:500] + bytes(20) + whole[520:]))
    assert server.ended(batch)["counts"].items() >= {"succeeded": 1, "failed": 1}.items()


def test_a_painted_colour_names_one_class_all_through_a_batch(server):
    def painted(left, right):
        return np.where((ROWS % 32 < 5)[..., None], np.array([left, right], np.uint8)[HALVES], np.uint8(0))

    red, green, blue = 255 * np.eye(3, dtype=int)
    images = [("a.png", noisy_stripes(0)), ("b.png", noisy_stripes(1))]
    scribbles = [("a.png", painted(red, green)), ("b.png", painted(green, blue))]
    batch = server.batch([{"algorithm": "learned"}], images=images, scribbles=scribbles)

    server.ended(batch)
    names = [row["name"] for row in table(server, f"{batch}/measurements.csv")]
    assert names == ["#ff0000", "#00ff00", "#00ff00", "#0000ff"]


def test_a_failed_fit_tells_its_followers_why(server):
    batch = server.batch([{"algorithm": "learned"}], {"fit": "true"}, images=GREY, scribbles=np.ones_like(GREY))
    assert server.ended(batch)["counts"]["failed"] == 1
    assert "two classes" in server.get(f"{batch}/jobs")["items"][0]["error"]["detail"]


def test_every_page_of_a_stack_is_a_job(server):
    stack = io.BytesIO()
    tifffile.imwrite(stack, np.stack([GREY] * 2), photometric="minisblack")
    batch = server.batch([TWO | {"page": "all"}], images=("stack.tif", stack.getvalue()))
    server.ended(batch)
    assert results(server, batch).namelist() == ["stack-page0.labels.png", "stack-page1.labels.png"]


def test_a_cancelled_batch_can_be_retried_followed_and_deleted(server):
    busy = [start_long_job(server) for _ in range(2)]
    batch = server.batch([TWO], images=[(f"{n}.png", noisy_stripes(n)) for n in range(5)])
    assert server.http.post(f"{batch}/cancel").json()["counts"]["cancelled"] == 5
    assert server.http.post(f"{batch}/retry").json()["status"] == "queued"

    with server.http.stream("GET", f"{batch}/events") as stream:
        for path in busy:
            server.http.delete(path)
        events = [json.loads(line.removeprefix("data:")) for line in stream.iter_lines() if line.startswith("data:")]

    assert (events[0]["counts"]["queued"], events[-1]["counts"]["succeeded"]) == (5, 5)
    first = server.get(f"{batch}/jobs?limit=3")
    jobs = first["items"] + server.get(first["next"])["items"]
    assert [job["image_name"] for job in jobs] == [f"{n}.png" for n in range(5)]
    server.http.delete(batch).raise_for_status()
    eventually(lambda: not any((server.data_dir / "store/default/jobs" / job["id"]).exists() for job in jobs))
    assert_problem(server.http.get(f"/jobs/{jobs[0]['id']}"), 404)


@pytest.mark.parametrize(
    ("form", "parts", "words"),
    [
        ({}, {}, ["no image"]),
        ({}, {"archive": GREY}, ["zip"]),
        ({}, {"images": ("a.png", GREY), "truths": ("b.png", HALVES)}, ["b.png", "stem"]),
        ({}, {"images": GREY, "truths": HALVES[:64]}, ["truth", "160×64"]),
        ({}, {"images": GREY, "samples": GREY}, ["samples"]),
        ({}, {"images": GREY, "mask": HALVES[:64]}, ["mask", "160×64"]),
        ({"sweep": '{"classes": ["truth"]}'}, {"images": GREY}, ["no truth"]),
        ({"sweep": '{"compactness": [1]}'}, {"images": GREY}, ["compactness"]),
        ({"sweep": '{"classes": [2, 0]}'}, {"images": GREY}, ["classes"]),
        ({"sweep": json.dumps({"seed": list(range(201))})}, {"images": GREY}, ["200"]),
        ({"sweep": json.dumps({"seed": list(range(200))})}, {"images": [GREY[:16, :16]] * 101}, ["20,000"]),
    ],
)
def test_a_batch_that_cannot_work_is_refused(server, form, parts, words):
    assert_problem(server.post("/batches", form={"specs": json.dumps([TWO])} | form, **parts), 422, None, *words)


def test_a_zip_member_may_not_unpack_past_the_limit_on_a_file(server):
    assert_problem(server.post("/batches", archive=zipped({"a.tif": bytes(257 * 2**20)})), 413, "too-large", "a.tif")
