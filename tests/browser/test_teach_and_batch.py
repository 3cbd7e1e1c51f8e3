import csv
import io
import json
import subprocess
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.studio import seen, upload
from tests.pictures import COLUMNS, HALVES, ROWS, noisy_stripes, pixels, png
from tests.servers import eventually
from texseg.io.colours import PALETTE


def stripes_until(column):
    """Upright stripes left of the column, and level ones from there on."""
    clean = 100 + 100 * np.sin(np.where(column <= COLUMNS, ROWS, COLUMNS) * np.pi / 4)
    return (clean + np.random.default_rng(column).uniform(0, 50, clean.shape)).astype(np.uint8)


def table(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def paint(studio, label, x):
    studio.choose(f"Paint class {label}")
    studio.drag((x - 20, 20), (x + 20, 108))
    studio.settle()


def test_a_taught_model_measures_a_dropped_folder(studio, tmp_path):
    studio.choose("Teach")
    studio.open(noisy_stripes())
    for label, name, x in [(1, "upright", 35), (2, "level", 125)]:
        studio.set(f"Name of class {label}", name)
        paint(studio, label, x)

    assert [name for name, *_ in studio.legend()] == ["upright", "level"]
    assert (studio.labels() == HALVES + 1).mean() > 0.9

    confidence = pixels(studio.download("confidence.png"))
    studio.set("Opacity", 0)
    plain = seen(studio.photo)
    studio.button("Unsure").click()
    tinted = np.abs(studio.opaque() - plain).max(axis=-1)
    assert tinted[confidence < 200].mean() > 40
    assert tinted[confidence > 250].mean() < 10

    seen_labels = studio.download("labels.png")
    studio.button("Save the model").click()
    expect(studio.button("Apply it to a folder")).to_be_visible()
    (folder := tmp_path / "scans" / "monday").mkdir(parents=True)
    (folder / "notes.txt").write_text("not an image, and so left out")
    for column in (40, 120):
        (folder / f"{column}.png").write_bytes(png(stripes_until(column)))
    studio.choose("Segment")
    studio.set("Algorithm", "model")
    assert studio.download("labels.png") == seen_labels
    studio.drop(folder.parent)
    studio.run_batch("2 of 2 done")

    expect(studio.page.locator("#batch-key li")).to_have_text(["upright", "level"])
    rows = table(studio.download("measurements.csv"))
    shares = {row["file"]: float(row["fraction"]) for row in rows if row["name"] == "upright"}
    assert shares == pytest.approx({"scans/monday/40.png": 0.25, "scans/monday/120.png": 0.75}, abs=0.05)
    bar = seen(studio.page.locator("#batch-rows .shares").first, (1, 100))
    assert (bar == PALETTE[1]).all(axis=-1).mean() == pytest.approx(shares["scans/monday/40.png"], abs=0.03)


def test_strokes_on_two_images_teach_together_and_leave_no_model(studio, server):
    models = server.get("/models")["items"]
    studio.choose("Teach")
    studio.open(stripes_until(160), "upright.png")
    paint(studio, 1, 80)
    for column, name in [(0, "level.png"), (80, "both.png")]:
        studio.button("Open another image").click()
        studio.open(stripes_until(column), name)
        if name == "level.png":
            paint(studio, 2, 80)

    assert (studio.labels() == HALVES + 1).mean() > 0.85
    studio.page.reload()
    eventually(lambda: server.get("/models")["items"] == models)


def test_quick_strokes_leave_one_draft_and_the_copied_request_fits_its_like(studio, server, tmp_path):
    before = len(server.get("/models")["items"])
    studio.choose("Teach")
    studio.open(noisy_stripes())
    paint(studio, 1, 35)
    studio.choose("Paint class 2")
    for x in range(100, 150, 8):
        studio.drag((x, 20), (x, 108))
    studio.settle()
    eventually(lambda: len(server.get("/models")["items"]) == before + 1)

    (tmp_path / "image.png").write_bytes(png(noisy_stripes()))
    (tmp_path / "image.scribbles.png").write_bytes(studio.download("scribbles.png"))
    run = subprocess.run(["sh", "-c", studio.copied("curl")], cwd=tmp_path, capture_output=True, check=True)
    assert [each["name"] for each in json.loads(run.stdout)["result"]["classes"]] == ["Class 1", "Class 2"]


def test_strokes_have_hard_edges_and_the_services_colours_and_can_be_erased(studio):
    studio.choose("Teach")
    studio.open(noisy_stripes())
    for _ in range(10):
        studio.button("Add a class").click()
    swatches = studio.page.locator("#classes .swatch").evaluate_all("all => all.map(each => each.style.background)")
    assert swatches == [f"rgb{colour}" for colour in PALETTE[1:13]]

    paint(studio, 1, 35)
    paint(studio, 12, 125)
    studio.choose("Eraser")
    studio.drag((5, 64), (70, 64))
    studio.settle()

    scribbles = pixels(studio.download("scribbles.png"))
    assert set(np.unique(scribbles)) == {0, 1, 12}
    assert [scribbles[42, 25], scribbles[64, 35], scribbles[64, 125]] == [1, 0, 12]


def test_a_batch_scores_each_image_and_a_damaged_file_fails_alone(studio):
    studio.choose("Batch")
    studio.pick("Choose files", [upload("good.png", noisy_stripes()), upload("damaged.png", b"no")])
    studio.pick("Score against truths", upload("good.png", HALVES))
    studio.set("Algorithm", "gabor")
    studio.set("Classes", 2)
    studio.run_batch("1 of 2 done · 1 failed")

    damaged, good = table(studio.download("metrics.csv"))
    assert (damaged["status"], good["status"]) == ("failed", "succeeded")
    assert float(good["accuracy"]) > 0.9
    expect(studio.page.locator("#batch-rows tr")).to_contain_text(["not a PNG", f"{float(good['accuracy']):.1%} right"])
    assert studio.page.locator("#progress").evaluate("bar => bar.position") == 1
    assert len(zipfile.ZipFile(io.BytesIO(studio.download("results.zip"))).namelist()) == 1
    with studio.page.expect_popup() as report:
        studio.page.get_by_role("link", name="report.html").click()
    expect(report.value.locator("body")).to_contain_text("good.png")
