"""The page in docs/front-ends.md, served from an origin of its own."""

import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.studio import SMALL_DISC, overlap, seen, two_discs, upload
from tests.pictures import DISC, pixels
from tests.servers import Server

GUIDE = Path(__file__).parents[2] / "docs/front-ends.md"
PAGE = re.search(r"```html\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)[1]


@pytest.fixture
def site(browser, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as files:
        origin = f"http://127.0.0.1:{files.server_port}"
        Thread(target=files.serve_forever, daemon=True).start()
        with Server(cors_origins=origin, workers=1) as service:
            (tmp_path / "index.html").write_text(PAGE.replace("http://localhost:8000", service.url), encoding="utf-8")
            yield origin
        files.shutdown()


def test_the_guides_page_cuts_out_from_another_origin(site, page):
    assert len(PAGE.splitlines()) <= 30
    page.goto(site)
    page.set_input_files("#file", upload("discs.png", two_discs()))
    photo, note = page.locator("#photo"), page.locator("#note")
    expect(photo).to_have_js_property("naturalWidth", 160)
    plain = seen(photo)

    def tinted_after(act):
        before = note.inner_text()
        act()
        expect(note).not_to_have_text(before)
        page.evaluate("mask.decode()")
        return np.abs(seen(photo) - plain).max(axis=-1) > 40

    assert overlap(tinted_after(lambda: photo.click(position={"x": 400, "y": 320})), DISC) > 0.9
    assert overlap(tinted_after(lambda: photo.click(position={"x": 680, "y": 120})), DISC | SMALL_DISC) > 0.9
    assert not tinted_after(lambda: page.click("#undo"))[SMALL_DISC].any()

    with page.expect_download() as download:
        page.click("#save")
    expect(note).to_have_text(f"{np.count_nonzero(pixels(download.value.path().read_bytes())[..., 3])} pixels")
