"""Write the README's picture of the studio: `uv run python frontend/make_screenshot.py http://localhost:8000`."""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image, ImageDraw
from playwright.sync_api import sync_playwright

FILE = Path(__file__).parents[1] / "docs/images/studio.webp"
CORNER_RADIUS = 24

if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1300, "height": 776}, device_scale_factor=2, color_scheme="dark")
        page.goto(sys.argv[1])
        page.get_by_role("button", name="Five textures").click()
        page.locator("#scores").wait_for()
        page.mouse.move(0, 0)
        picture = Image.open(io.BytesIO(page.screenshot(animations="disabled")))
    corners = Image.new("L", picture.size)
    ImageDraw.Draw(corners).rounded_rectangle((0, 0, *picture.size), CORNER_RADIUS, fill=255)
    picture.putalpha(corners)
    picture.save(FILE, quality=82, method=6)
