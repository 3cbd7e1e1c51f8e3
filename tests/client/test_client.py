"""The client against a real service, with the library as the oracle."""

import zipfile

import numpy as np
import pytest

import texseg
from tests.pictures import GREY, HALVES, STRIPES, noisy_stripes, png
from texseg.pipelines.gabor.spec import GaborSpec
from texseg.results import PixelSize
from texseg_service.client import Client, ServiceError

SPEC = GaborSpec(classes=2)
SAMPLES = {"upright": GREY[:, :80], "flat": [GREY[:64, 80:], GREY[64:, 80:]]}


@pytest.fixture
def client(server):
    with Client(server.url) as connected:
        yield connected


def test_a_path_bytes_an_array_and_an_upload_give_the_librarys_labels(client, tmp_path):
    path = tmp_path / "Prøve 1.png"
    path.write_bytes(png(GREY))
    for source in (path, str(path), png(GREY), GREY, client.upload(GREY)):
        np.testing.assert_array_equal(client.labels(client.segment(source, SPEC)), texseg.segment(GREY, SPEC).labels)


@pytest.mark.parametrize(
    "image",
    [STRIPES, np.dstack([GREY] * 5).astype(">u2"), np.dstack([GREY] * 3 + [255 * (STRIPES < 2).astype("u1")])],
    ids=["float", "five-channels", "rgba"],
)
def test_arrays_of_any_type_arrive_exactly(client, image):
    maps = {"mask": np.tri(*HALVES.shape, 120, dtype=bool), "truth": HALVES.astype(np.int64)}
    job, expected = client.segment(image, SPEC, **maps), texseg.segment(image, SPEC, **maps)
    np.testing.assert_array_equal(client.labels(job), expected.labels)
    assert job.result.metrics == pytest.approx(expected.metrics)


def test_a_model_is_fitted_downloaded_uploaded_and_deleted(client, tmp_path):
    only_left, only_right = (HALVES == 0).astype(int), 2 * HALVES
    model = client.fit(images=[GREY, client.upload(noisy_stripes())], scribbles=[only_left, only_right])
    file = client.download(model, "model.npz", tmp_path / "model.npz")
    copy = client.upload_model(file)
    labels = client.labels(client.segment(GREY, copy))
    np.testing.assert_array_equal(labels, texseg.segment(GREY, texseg.Model.load(file)).labels)
    assert copy in client.models()
    client.delete(copy)
    with pytest.raises(ServiceError) as raised:
        client.model(copy.id)
    assert (raised.value.code, raised.value.problem.status) == ("model-not-found", 404)


def test_a_library_names_an_image_and_a_segmentations_classes(client):
    library = client.fit("library", samples=SAMPLES)
    assert client.classify(GREY[:, 80:], library).result.ranking[0].name == "flat"
    named = client.classify(client.segment(GREY, SPEC), library.id).result.classes
    assert {naming.ranking[0].name for naming in named.values()} == set(SAMPLES)


@pytest.mark.parametrize("sample", [GREY[:48, :48], STRIPES[:48, :48].astype("f4")], ids=["bytes", "floats"])
def test_a_texture_keeps_its_samples_type(client, sample):
    spec = {"width": 70, "height": 60}
    texture = client.texture(client.synthesize(sample, spec))
    np.testing.assert_array_equal(texture, texseg.synthesize(sample, spec).pixels, strict=True)


def test_a_batch_keeps_names_apart_and_a_bad_file_fails_alone(client, tmp_path):
    paths = [tmp_path / name for name in ("a/x.png", "b/x.png", "b/.broken.png")]
    for path, content in zip(paths, [png(GREY), png(GREY), b"no image"], strict=True):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
    upload = client.upload(GREY, pixel_size=PixelSize(x=2, y=3))
    batch = client.wait(client.start_batch(paths, [SPEC], uploads=[upload], truths={"b/x.npy": HALVES}))
    first, broken, second, uploaded = client.jobs(batch)
    assert (first.image_name, second.image_name, broken.error.type) == ("a/x.png", "b/x.png", "invalid-image")
    assert ["error_rate" in job.result.metrics for job in (first, second)] == [False, True]
    assert uploaded.result.classes[0].area == 6 * uploaded.result.classes[0].pixels
    assert client.wait(client.retry(client.batch(batch.id))).counts == batch.counts
    with zipfile.ZipFile(client.download(batch, "results.zip", tmp_path / "r.zip", include=["labels.npy"])) as results:
        assert results.namelist() == ["a/x.labels.npy", "b/x.labels.npy", "image.labels.npy"]


def test_a_batch_may_have_more_files_than_a_form_can(client):
    batch = client.cancel(client.start_batch([png(GREY[:16, :16])] * 1001, ["slic"]))
    assert [job.image_name for job in client.jobs(batch)] == [f"{n:05}" for n in range(1001)]
    client.delete(batch)


def test_a_list_may_be_one_thing_or_a_glob_and_a_download_finds_its_folder(client, tmp_path):
    (tmp_path / "a.png").write_bytes(png(GREY))
    model = client.fit(images=GREY, scribbles=HALVES + 1)
    batch = client.wait(client.start_batch(tmp_path.glob("*.png"), model))
    assert [(job.image_name, job.status) for job in client.jobs(batch)] == [("a.png", "succeeded")]
    assert client.download(batch, "metrics.csv", tmp_path) == tmp_path / "metrics.csv"
    assert client.download(batch, "metrics.csv", tmp_path / "new" / "m.csv").is_file()
