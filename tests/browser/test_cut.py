import json

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.studio import SMALL_DISC, overlap, seen, two_discs
from tests.pictures import DISC, pixels


@pytest.fixture
def cutting(studio):
    studio.choose("Cut out")
    studio.open(two_discs())
    return studio


def test_the_mask_follows_a_box_clicks_undo_and_redo(cutting):
    cutting.drag((155, 112), (32, 5))
    cutting.click(80, 64)
    cutting.click(136, 24)
    assert overlap(cutting.cut_out(), DISC | SMALL_DISC) > 0.85
    both = cutting.legend()

    cutting.button("Undo").click()
    cutting.click(136, 24, "right")
    assert cutting.cut_out()[SMALL_DISC].mean() < 0.2
    cut_out = pixels(cutting.download("cutout.png"))
    assert overlap(cut_out[..., 3] > 0, DISC) > 0.95
    assert cutting.legend()[0][1] == f"{np.count_nonzero(cut_out[..., 3]):,} px"

    cutting.button("Clear the marks").click()
    expect(cutting.page.locator("#legend")).to_be_hidden()
    cutting.page.keyboard.press("Control+z")
    cutting.page.keyboard.press("Control+z")
    cutting.click(136, 24)
    cutting.page.keyboard.press("Control+z")
    cutting.page.keyboard.press("Control+Shift+z")
    assert cutting.legend() == both


def test_a_stroke_keeps_its_label(cutting):
    cutting.click(80, 50)
    cutting.choose("Brush")
    cutting.choose("Remove")
    cutting.drag((60, 85), (100, 85))
    cutting.settle()

    labels = pixels(cutting.download("labels.png"))
    assert labels[50, 80] == 1
    assert not labels[85, 60:100].any()


def test_thirty_quick_clicks_need_no_upload_and_end_on_the_last_mask(cutting):
    requests, points = [], [{"x": 60 + n, "y": 64} for n in range(29)] + [{"x": 136, "y": 24}]
    cutting.page.on("request", lambda request: requests.append(request.url))
    for point in points:
        cutting.click(**point)
    cutting.settle()

    assert not any(url.endswith("/images") for url in requests)
    assert overlap(cutting.cut_out(), DISC | SMALL_DISC) > 0.9
    sent = json.loads(cutting.copied("curl").partition("spec=")[2].removesuffix("'"))["points"]
    assert [{"x": round(each["x"]), "y": round(each["y"])} for each in sent] == points


def test_a_late_answer_never_replaces_a_newer_one(studio):
    shown = studio.page.evaluate("""async () => {
        const { latestOnly } = await import("/studio/client.js");
        const [asked, shown] = [[], []];
        const show = (answer) => shown.push(answer);
        const ask = latestOnly(() => new Promise((resolve, reject) => asked.push({ resolve, reject })), show, show);
        const calls = [ask(), ask(), ask()];
        asked[2].resolve("new");
        await calls[2];
        asked[0].resolve("late");
        asked[1].reject("late failure");
        await Promise.all(calls);
        return shown;
    }""")
    assert shown == ["new"]


def test_the_keyboard_alone_cuts_out(cutting):
    expect(cutting.page.locator("#stage")).to_be_focused()
    press = cutting.page.keyboard.press
    press("Enter")
    cutting.settle()
    assert overlap(pixels(cutting.download("labels.png")) > 0, DISC) > 0.95

    cutting.page.locator("#stage").focus()
    for key in ["ArrowRight"] * 14 + ["ArrowUp"] * 10 + ["Enter", "0"]:
        press(key)
    cutting.settle()
    assert overlap(pixels(cutting.download("labels.png")) > 0, DISC | SMALL_DISC) > 0.95


def test_a_click_leaves_a_dot(studio):
    studio.choose("Cut out")
    studio.open(two_discs())
    studio.click(80.5, 64.5)
    studio.settle()
    assert seen(studio.photo)[64, 80].tolist() == [0x14, 0xB8, 0x6E]
