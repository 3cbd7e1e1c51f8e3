import numpy as np

from tests.pictures import DISC, GREY, STRIPES, pixels
from tests.servers import TWO, assert_problem


def test_a_dim_16_bit_image_has_a_visible_preview(server):
    image = server.job("/images", image=("sem.png", (1000 + 3000 * STRIPES).astype(np.uint16)))
    assert image.items() >= {"name": "sem.png", "width": 160, "height": 128, "depth": 16, "pages": 1}.items()

    preview = pixels(server.http.get(f"/images/{image['id']}/preview.png").content)
    small = pixels(server.http.get(f"/images/{image['id']}/preview.png?size=80").content)

    assert np.abs(preview.astype(int) - GREY).max() <= 1
    assert small.shape == (64, 80)


def test_an_uploads_pixel_size_can_be_set_and_a_spec_overrides_it(server):
    upload = {"image_id": server.job("/images", image=GREY)["id"]}
    server.http.patch(f"/images/{upload['image_id']}", json={"pixel_size": {"x": 2, "y": 3}}).raise_for_status()

    for spec, pixel_area in [(TWO, 6), (TWO | {"pixel_size": {"x": 1, "y": 5}}, 5)]:
        first = server.job("/segment", spec, form=upload)["result"]["classes"][0]
        assert first["area"] == pixel_area * first["pixels"]


def test_clicks_share_one_preparation_and_survive_a_damaged_cache(server):
    image = server.job("/images", image=(60 + 120 * DISC).astype(np.uint8))["id"]
    click, cache = (
        {"algorithm": "graphcut", "points": [{"x": 80, "y": 64}]},
        server.data_dir / "store/default/images" / image / "cache",
    )
    first = server.labels(click, form={"image_id": image})
    written = {file: file.stat().st_mtime_ns for file in cache.glob("*/*.npy")}

    server.labels(click | {"points": [{"x": 70, "y": 60}]}, form={"image_id": image})
    assert len(written) > 1
    assert {file: file.stat().st_mtime_ns for file in cache.glob("*/*.npy")} == written

    for file in written:
        file.write_bytes(b"")
    np.testing.assert_array_equal(server.labels(click, form={"image_id": image}), first)
    assert np.mean((first == 1) == DISC) > 0.99


def test_a_deleted_image_leaves_its_jobs_their_labels(server):
    image = server.job("/images", image=GREY)["id"]
    links = server.job("/segment", TWO, form={"image_id": image})["result"]["links"]

    assert server.http.delete(f"/images/{image}").status_code == 204

    assert server.http.get(links["labels_npy"]).status_code == 200
    assert_problem(server.http.get(links["overlay"]), 404, "input-not-found", "deleted")
    assert_problem(server.post("/segment", TWO, form={"image_id": image}), 404, "image-not-found")
