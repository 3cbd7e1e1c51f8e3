import io
import json
import socket
import struct
import zlib

import numpy as np
import pytest
import tifffile
from sklearn.metrics import adjusted_rand_score

import texseg
from tests.pictures import DISC, GREY, HALVES, matched_error, noisy_stripes, pixels, png
from tests.servers import TWO, assert_problem
from texseg.io.formats import FORMATS
from texseg.specs import ALGORITHMS


def tiff(array, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, array, **options)
    return "upload.tif", file.getvalue()


def png_claiming(width, height):
    file = bytearray(png(GREY))
    file[16:24] = struct.pack(">II", width, height)
    file[29:33] = struct.pack(">I", zlib.crc32(file[12:29]))
    return bytes(file)


def test_an_image_alone_gets_its_regions(server):
    assert matched_error(server.labels(None, image=noisy_stripes(scale=2))[::2, ::2], HALVES) < 0.03


@pytest.mark.parametrize("name", sorted(set(ALGORITHMS) - {"model"}))
def test_the_service_and_the_library_agree(server, name):
    spec, image = ALGORITHMS[name](**ALGORITHMS[name].example), noisy_stripes()
    marks = {"scribbles": HALVES + 1} if spec.kind == "taught" else {}
    expected = texseg.segment(image, spec, **marks).labels
    upload = {"image_id": server.job("/images", image=image)["id"]}

    direct = server.labels(spec.model_dump(), image=image, **marks)
    first, cached = (server.labels(spec.model_dump(), form=upload, **marks) for _ in range(2))

    for labels in (direct, first, cached):
        np.testing.assert_array_equal(labels, expected)


def test_a_job_states_its_spec_scores_and_classes(server):
    job = server.job("/segment", TWO | {"class_names": {"1": "<b>x</b>"}}, image=GREY, truth=HALVES)
    labels = pixels(server.http.get(job["result"]["links"]["labels"]).content)

    assert (job["status"], job["progress"], job["spec"]["clustering"]) == ("succeeded", 1, "gmm")
    assert job["result"]["metrics"]["adjusted_rand_index"] == pytest.approx(
        adjusted_rand_score(HALVES.ravel(), labels.ravel())
    )
    assert [(each["name"], each["pixels"]) for each in job["result"]["classes"]] == [
        ("<b>x</b>", np.sum(labels == 1)),
        ("2", np.sum(labels == 2)),
    ]


def test_every_link_serves_its_file_and_masked_pixels_have_no_class(server):
    job = server.job("/segment", TWO, image=("Prøve; 1.png", GREY), mask=DISC.astype(np.uint8))
    replies = {path.rpartition("/")[2]: server.http.get(path) for path in job["result"]["links"].values()}

    assert replies.keys() == FORMATS.keys()
    for name, reply in replies.items():
        assert reply.headers["content-type"].startswith(FORMATS[name].media_type), reply.text
    assert "filename*=utf-8''Pr%C3%B8ve%3B%201.labels.png" in replies["labels.png"].headers["content-disposition"]
    np.testing.assert_array_equal(np.load(io.BytesIO(replies["labels.npy"].content)) > 0, DISC)
    np.testing.assert_array_equal(pixels(replies["cutout.png"].content)[..., -1] > 0, DISC)
    assert not pixels(replies["confidence.png"].content)[~DISC].any()


def test_a_spec_may_be_a_file_as_a_browser_sends_a_blob(server):
    reply = server.http.post(
        "/segment", files={"image": png(GREY), "spec": ("blob", json.dumps(TWO), "application/json")}
    )
    assert reply.json()["spec"]["algorithm"] == "gabor"


def test_a_job_may_be_typed_json_with_ids(server):
    left, right, image = (server.job("/images", image=part)["id"] for part in (GREY[:, :80], GREY[:, 80:], GREY))
    samples = [{"name": "rows", "image_id": right}, {"name": "columns", "image_id": left}]

    job = server.http.post(
        "/jobs", json={"image_id": image, "spec": {"algorithm": "learned"}, "samples": samples}
    ).json()

    assert [each["name"] for each in job["result"]["classes"]] == ["rows", "columns"]
    assert np.mean(pixels(server.http.get(job["result"]["links"]["labels"]).content) == 2 - HALVES) > 0.95


def test_a_stack_needs_a_page(server):
    stack = tiff(np.stack([GREY, GREY[:, ::-1]]), photometric="minisblack")
    assert_problem(server.post("/segment", TWO, image=stack), 422, "invalid-image", "page")
    np.testing.assert_array_equal(
        server.labels(TWO | {"page": 1}, image=stack), server.labels(TWO, image=GREY[:, ::-1])
    )


@pytest.mark.parametrize(
    ("spec", "parts", "kind", "words"),
    [
        (TWO, {"image": ("a.csv", b"id,value\n1,2\n")}, "invalid-image", ["a.csv", "text"]),
        (TWO, {"image": b""}, "invalid-image", ["empty"]),
        (TWO, {"image": png(noisy_stripes())[:5000]}, "invalid-image", ["cut short"]),
        (TWO, {"image": png_claiming(40_000, 40_000)}, "limit-exceeded", ["pixels"]),
        (TWO, {"image": GREY[:8]}, "invalid-image", ["16"]),
        (TWO, {"image": GREY, "truth": HALVES[:64]}, "invalid-image", ["truth", "160×64"]),
        (TWO, {"image": GREY, "truht": HALVES}, "invalid-request", ["did you mean 'truth'"]),
        (TWO, {"image": GREY, "scribbles": HALVES}, "invalid-marks", ["learned"]),
        (TWO, {}, "invalid-request", ["image"]),
        (TWO | {"clases": 2}, {"image": GREY}, "invalid-spec", ["did you mean 'classes'"]),
        (TWO | {"classes": "truth"}, {"image": GREY}, "invalid-spec", ["no truth"]),
        (TWO | {"page": "all"}, {"image": GREY}, "invalid-spec", ["batch"]),
        (TWO | {"fuzziness": 1}, {"image": GREY}, "invalid-spec", ["fuzziness"]),
        ({"algorithm": "gabour"}, {"image": GREY}, "invalid-spec", ["gabor"]),
        ({"algorithm": "learned"}, {"image": GREY}, "invalid-marks", ["samples"]),
        ({"algorithm": "graphcut", "box": [500, 500, 600, 600]}, {"image": GREY}, None, ["box"]),
    ],
)
def test_bad_input_is_refused_with_its_cause(server, spec, parts, kind, words):
    assert_problem(server.post("/segment", spec, **parts), 422, kind, *words)


def test_a_field_error_points_at_the_field(server):
    reply = server.post("/segment", TWO | {"classes": 0}, image=GREY)
    assert {error["pointer"] for error in reply.json()["errors"]} == {"#/spec/classes"}


def test_a_refused_request_leaves_no_files(server):
    before = set(server.data_dir.glob("store/default/jobs/*"))
    assert server.post("/segment", TWO, image=GREY, truth=HALVES[:64]).status_code == 422
    assert set(server.data_dir.glob("store/default/jobs/*")) <= before


def test_too_many_bytes_are_refused_before_any_is_sent(server):
    with socket.create_connection(("127.0.0.1", server.http.base_url.port)) as connection:
        connection.sendall(
            b"POST /images HTTP/1.1\r\nHost: localhost\r\nContent-Type: multipart/form-data; boundary=x\r\n"
            b"Content-Length: 300000000\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_chunked_body_is_counted(server):
    reply = server.http.post("/jobs", content=iter([b" " * 2**20] * 5), headers={"Content-Type": "application/json"})
    assert_problem(reply, 413, "too-large")


def test_a_second_image_and_a_name_in_place_of_a_file_are_refused(server):
    assert_problem(server.post("/segment", TWO, image=[GREY, GREY]), 422, "invalid-request", "`image`", "/batches")
    assert_problem(server.post("/segment", TWO, form={"image": "a.png"}), 422, "invalid-request", "image", "@")
