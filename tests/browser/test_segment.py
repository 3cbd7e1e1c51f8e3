import io
import json
import subprocess
import sys

import numpy as np
import pytest
import tifffile
from PIL import Image
from playwright.sync_api import expect

from tests.browser.studio import seen, upload
from tests.pictures import DISC, HALVES, matched_error, noisy_stripes, pixels, png

DARK_DISC = np.where(DISC, 60, 190).astype(np.uint8)


def test_an_image_is_segmented_at_once_and_scored_against_a_truth(studio):
    studio.open(noisy_stripes())

    labels = pixels(studio.download("labels.png"))
    assert matched_error(labels, HALVES) < 0.05
    assert (studio.labels() == labels).mean() > 0.98
    assert studio.legend() == [
        (f"Class {k}", f"{(labels == k).sum():,} px", f"{(labels == k).mean():.1%}") for k in (1, 2)
    ]

    studio.pick("Score against a truth", upload("truth.png", DISC.astype(np.uint8)))
    expect(studio.page.locator("#main-scores dd").first).to_have_text(f"{1 - matched_error(labels, DISC):.1%}")


@pytest.mark.parametrize("path", ["/", "/studio/client.js"])
def test_a_browser_asks_whether_its_copy_of_the_studio_is_current(server, path):
    assert server.http.get(path).headers["Cache-Control"] == "no-cache"


def test_the_form_has_every_field_with_its_help(studio, server):
    gabor = next(each for each in server.get("/algorithms") if each["name"] == "gabor")["spec_schema"]["properties"]
    studio.open(noisy_stripes())
    studio.set("Algorithm", "gabor")

    assert studio.page.locator("#fields label").all_inner_texts() == ["Classes", "Clustering", "Smoothing"]
    studio.page.get_by_text("More settings").click()
    for name in gabor.keys() - {"algorithm", "page"}:
        expect(studio.page.locator(f"#field-{name}")).to_have_accessible_description(gabor[name]["description"])
    studio.set("Classes", 3)
    assert len(studio.legend()) == 3


def test_a_calibrated_16_bit_stack_is_shown_and_measured_page_by_page(studio):
    file, pages = io.BytesIO(), np.stack([DISC, HALVES]).astype(np.uint16) * 900 + 100
    tifffile.imwrite(file, pages, imagej=True, resolution=(2, 2), metadata={"unit": "um", "axes": "ZYX"})
    studio.open(file.getvalue(), "stack.tif")
    studio.set("Algorithm", "fuzzy")
    studio.set("Classes", 2)

    expect(studio.page.locator("#image-facts")).to_have_text("160 × 128 · 16-bit grey · 0.5 µm/px")
    assert studio.legend()[1][1] == f"{DISC.sum() / 4:,.0f} µm²"

    studio.page.get_by_role("slider", name="Page").fill("1")
    studio.set("Opacity", 0)
    assert studio.legend()[1][1:] == ("2,560 µm²", "50.0%")
    assert ((seen(studio.photo)[..., 0] > 128) == HALVES).mean() > 0.99


def test_more_than_255_superpixels_are_outlined(studio):
    studio.open(noisy_stripes() // 2)
    studio.set("Algorithm", "slic")
    count = pixels(studio.download("labels.png")).max()

    assert count > 255
    expect(studio.page.locator("#headline")).to_have_text(f"{count} superpixels")
    assert (pixels(studio.photo.screenshot()).min(axis=-1) > 235).mean() > 0.03
    studio.button("Outlines").click()
    studio.settle()
    assert seen(studio.photo).max() < 135


def test_the_overlay_stays_on_the_image_through_zoom_and_pan(studio):
    studio.open(DARK_DISC)
    studio.set("Algorithm", "fuzzy")
    before = studio.photo.bounding_box()

    studio.page.mouse.move(*studio.on_screen(0, 0))
    studio.page.mouse.wheel(0, 400)
    expect(studio.photo).not_to_have_js_property("width", round(before["width"]))
    studio.drag((10, 10), (90, 10))
    studio.settle()

    after = {"x": before["x"] + before["width"] / 4, "width": before["width"] / 2, "height": before["height"] / 2}
    assert studio.photo.bounding_box() == pytest.approx(before | after, abs=1.5)
    assert ((studio.labels() == 1) == DISC).mean() > 0.98


def test_a_pasted_image_and_a_dropped_one_are_opened(studio, tmp_path):
    studio.page.evaluate(
        "bytes => navigator.clipboard.write([new ClipboardItem({'image/png': new Blob([new Uint8Array(bytes)], "
        "{type: 'image/png'})})])",
        list(png(DARK_DISC)),
    )
    studio.page.keyboard.press("ControlOrMeta+v")
    expect(studio.page.locator("#image-facts")).to_contain_text("160 × 128")

    Image.fromarray(DARK_DISC[:90, :70]).save(tmp_path / "corner.bmp")
    studio.drop(tmp_path / "corner.bmp")
    expect(studio.page.locator("#image-facts")).to_contain_text("70 × 90")


@pytest.mark.parametrize(("language", "interpreter"), [("curl", "sh"), ("Python", sys.executable)])
def test_the_copied_request_gives_the_same_result(studio, tmp_path, language, interpreter):
    name = "it's a; test.png"
    (tmp_path / name).write_bytes(png(DARK_DISC))
    studio.open(DARK_DISC, name)
    studio.set("Algorithm", "fuzzy")

    run = subprocess.run([interpreter, "-c", studio.copied(language)], cwd=tmp_path, capture_output=True, check=True)

    job = json.loads(run.stdout)
    assert job["spec"]["algorithm"] == "fuzzy"
    assert [f"{each['pixels']:,} px" for each in job["result"]["classes"]] == [area for _, area, _ in studio.legend()]


def test_each_error_is_shown_beside_its_control(studio, console_errors):
    studio.pick("Choose an image", upload("notes.png", b"not an image"))
    expect(studio.problem("image")).to_contain_text("notes.png: the file is text")

    studio.open(noisy_stripes())
    studio.set("Classes", 300)
    expect(studio.problem("classes")).to_contain_text("64")
    expect(studio.page.get_by_label("Classes", exact=True)).to_have_attribute("aria-invalid", "true")
    studio.set("Classes", "truth")
    expect(studio.problem("classes")).to_contain_text("no truth was given")

    studio.pick("Score against a truth", upload("small.png", HALVES[:50]))
    expect(studio.problem("truth")).to_contain_text("160×50")
    studio.button("Remove the truth").click()
    studio.set("Classes", 2)
    expect(studio.page.locator("[role=alert]:visible")).to_have_count(0)
    assert len(studio.legend()) == 2

    # Chromium itself logs each refusal.
    console_errors[:] = [error for error in console_errors if "status of 422" not in error]


@pytest.mark.parametrize(("example", "classes"), [("Five textures", 5), ("Coffee", 1), ("Stained tissue", 3)])
def test_an_example_gives_a_result_in_a_narrow_dark_window(studio, example, classes):
    studio.page.set_viewport_size({"width": 360, "height": 740})
    studio.page.emulate_media(color_scheme="dark")
    studio.page.get_by_role("button", name=example).click()

    expect(studio.page.locator("#legend li")).to_have_count(classes)
    assert studio.page.evaluate("document.documentElement.scrollWidth") == 360
    assert np.median(pixels(studio.page.screenshot())) < 50


def test_half_a_pixel_size_is_refused_and_a_whole_one_is_named_while_folded_away(studio, console_errors):
    studio.open(noisy_stripes())
    studio.page.get_by_text("More settings").click()
    across, down = studio.page.locator(".field:has(#field-pixel_size) input").all()
    across.fill("2")
    across.blur()
    expect(studio.problem("pixel_size")).to_be_visible()
    down.fill("2")
    down.blur()
    assert all(area.endswith("µm²") for _, area, _ in studio.legend())
    studio.choose("Cut out")
    expect(studio.page.locator("#setup summary")).to_have_text("More settings · Pixel size")
    console_errors[:] = [error for error in console_errors if "status of 422" not in error]
