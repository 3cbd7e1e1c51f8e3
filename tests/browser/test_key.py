from playwright.sync_api import expect

from tests.browser.studio import Studio
from tests.pictures import HALVES, matched_error, noisy_stripes, pixels
from tests.servers import Server

KEY = "a-key-that-only-this-test-knows"


def test_the_key_is_asked_for_once_and_never_copied(page, console_errors):
    with Server(api_keys=f"ada:{KEY}", key=KEY, workers=1) as server:
        studio = Studio(page)
        page.goto(server.url)
        page.get_by_label("API key", exact=True).fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text("no such key")
        assert "status of 401" in console_errors.pop()

        page.get_by_label("API key", exact=True).fill(KEY)
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_be_hidden()
        studio.visit(server.url).open(noisy_stripes())

        assert matched_error(pixels(studio.download("labels.png")), HALVES) < 0.05
        for snippet in map(studio.copied, ("curl", "Python")):
            assert "TEXSEG_API_KEY" in snippet
            assert KEY not in snippet
