"""The studio as a user sees it. Positions are in the pixels of the open image."""

import numpy as np
from playwright.sync_api import expect

from tests.pictures import COLUMNS, DISC, ROWS, pixels, png
from texseg.io.colours import PALETTE

PATIENCE_MS = 90_000
HEIGHT, WIDTH = DISC.shape
SMALL_DISC = (ROWS - 24) ** 2 + (COLUMNS - 136) ** 2 < 14**2


def two_discs():
    """A red disc in the middle, and a small yellow one at the top right, on blue."""
    colours = np.array([(40, 70, 150), (210, 50, 40), (230, 210, 60)])[DISC + 2 * SMALL_DISC]
    return (colours + np.random.default_rng(0).integers(-15, 15, colours.shape)).astype(np.uint8)


def upload(name, content):
    return {"name": name, "mimeType": "image/png", "buffer": content if isinstance(content, bytes) else png(content)}


def seen(element, shape=DISC.shape):
    """What is on the screen where an element is, at the middle of each pixel of an image of this shape."""
    screen, box = pixels(element.page.screenshot())[..., :3].astype(int), element.bounding_box()
    rows = box["y"] + (np.arange(shape[0]) + 0.5) * box["height"] / shape[0]
    columns = box["x"] + (np.arange(shape[1]) + 0.5) * box["width"] / shape[1]
    return screen[np.ix_(rows.astype(int), columns.astype(int))]


def overlap(mask, other):
    return (mask & other).sum() / (mask | other).sum()


class Studio:
    def __init__(self, page):
        self.page, self.photo = page, page.locator("#photo")

    def visit(self, url):
        self.page.goto(url)
        self.page.locator(".example").first.wait_for()
        return self

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def choose(self, name):
        self.page.get_by_role("radio", name=name, exact=True).check()

    def pick(self, button, files):
        with self.page.expect_file_chooser() as dialog:
            self.button(button).click()
        dialog.value.set_files(files)

    def open(self, content, name="image.png"):
        self.pick("Choose an image", upload(name, content))
        expect(self.photo).to_have_attribute("alt", name)
        self.settle()

    def set(self, label, value):
        field = self.page.get_by_label(label, exact=True)
        if field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(value)
        else:
            field.fill(str(value))
            field.blur()
        self.settle()

    def settle(self):
        """Wait until nothing is being computed, and the last result has been painted."""
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def on_screen(self, x, y):
        box = self.photo.bounding_box()
        return box["x"] + x * box["width"] / WIDTH, box["y"] + y * box["height"] / HEIGHT

    def click(self, x, y, button="left"):
        self.page.mouse.click(*self.on_screen(x, y), button=button)

    def drag(self, start, end):
        self.page.mouse.move(*self.on_screen(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(*end), steps=4)
        self.page.mouse.up()

    def opaque(self):
        self.set("Opacity", 1)
        return seen(self.photo)

    def labels(self):
        """The label whose colour each pixel has on the screen; 0 for any other colour, such as an outline's."""
        return (self.opaque()[..., None, :] == np.array(PALETTE[:13])).all(axis=-1).argmax(axis=-1)

    def cut_out(self):
        """Where the image shows through the veil."""
        return self.opaque().max(axis=-1) > 60

    def legend(self):
        """Each class's name, area and share, as written."""
        self.settle()
        return [tuple(line.split("\n")) for line in self.page.locator("#legend li").all_inner_texts()]

    def download(self, name):
        with self.page.expect_download() as download:
            self.button(name).click()
        return download.value.path().read_bytes()

    def copied(self, button):
        self.button(button).click()
        expect(self.page.locator(".copied", has_text=button)).to_be_visible()
        return self.page.evaluate("navigator.clipboard.readText()")

    def problem(self, place):
        return self.page.locator(f"[data-problem={place}]:visible")

    def drop(self, *paths):
        """Drag files or folders in from the desktop."""
        browser = self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            browser.send("Input.dispatchDragEvent", {"type": step, "x": 640, "y": 400, "data": data})

    def run_batch(self, status):
        self.button("Run the batch").click()
        expect(self.page.locator("#batch-status")).to_have_text(status)
