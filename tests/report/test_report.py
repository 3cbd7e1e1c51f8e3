import base64
import itertools
import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pictures import COLUMNS, DISC, HALVES, ROWS, noisy_stripes, pixels
from tests.report.batches import run_batch
from texseg_workers.records import Record
from texseg_workers.refs import Ref
from texseg_workers.report import axes, render_report
from texseg_workers.store import Store

GABOR = {"algorithm": "gabor", "classes": 2}
FCM = {"algorithm": "fuzzy", "variant": "fcm", "classes": 2}
SHADES = (60 + 120 * HALVES).astype(np.uint8)


class Page(HTMLParser):
    """What a browser would make of a report."""

    def __init__(self, records, store):
        super().__init__()
        self.html, self.tags, self.pictures, self.plots, self.rows = render_report(records, store), set(), {}, [], []
        self._words, self._in_cell = [], False
        self.feed(self.html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        if tag == "img":
            file = base64.b64decode(attributes["src"].removeprefix("data:image/jpeg;base64,"), validate=True)
            self.pictures[attributes["alt"]] = pixels(file).astype(float)
        elif tag == "svg":
            self.plots.append(attributes["aria-label"])
        elif tag == "tr":
            self.rows.append([])
        elif tag in ("th", "td"):
            self.rows[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("th", "td")

    def handle_data(self, data):
        self._words.append(data)
        if self._in_cell:
            self.rows[-1][-1] += data

    def cell(self, row, heading):
        (column,) = (place for place, text in enumerate(self.rows[0]) if text.startswith(heading))
        return " ".join(self.rows[row][column].split())

    def distance(self, first, second):
        return np.abs(self.pictures[first] - self.pictures[second]).mean()


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


def test_the_table_has_each_configurations_mean_spread_and_failures(store):
    images = {"right.png": SHADES, "off.png": SHADES, "broken.png": b"junk"}
    truths = {"right.png": HALVES, "off.png": (COLUMNS >= 96).astype(np.uint8)}  # 0 and 10 % wrong

    page = Page(run_batch(store, images, [FCM, FCM | {"classes": 1}], truths=truths), store)

    assert [page.cell(1, name) for name in ("Error", "Classes", "Done", "Failed")] == [
        "5.00 ± 7.07",
        "2",
        "2 of 3",
        "1",
    ]
    assert page.cell(2, "Error") == "45.00 ± 7.07"
    assert page.plots == ["Error (%) against Time (ms)"]
    assert re.search(r"Failures 2 jobs .* broken.png fuzzy classes=2 broken.png fuzzy classes=1 ", page.text)
    assert '"variant":"fcm"' in page.text
    assert "Computed by texseg 0." in page.text


@pytest.mark.parametrize("fit", [False, True], ids=["each alone", "one model"])
@pytest.mark.parametrize("truth", [HALVES, 200 - 193 * HALVES], ids=["dark first", "light first"])
def test_a_right_result_looks_like_the_truth_however_either_is_numbered(store, truth, fit):
    page = Page(run_batch(store, {"a.png": SHADES}, [FCM], truths={"a.png": truth}, fit=fit), store)

    assert page.distance("fuzzy: a.png", "Truth: a.png") == 0
    assert page.distance("Image: a.png", "Truth: a.png") > 10
    assert '"variant":"fcm"' in page.text


def test_taught_classes_that_are_swapped_look_wrong(store):
    marks = ((HALVES + 1) * (ROWS % 16 < 8)).astype(np.uint8)
    images, truths = {"a.png": noisy_stripes(), "b.png": noisy_stripes()}, {"a.png": HALVES, "b.png": 1 - HALVES}

    page = Page(run_batch(store, images, ["learned"], truths=truths, scribbles=dict.fromkeys(images, marks)), store)

    assert page.distance("learned: a.png", "Truth: a.png") < 5
    assert page.distance("learned: b.png", "Truth: b.png") > 25


def test_cut_outs_and_superpixels_are_drawn_and_scored_in_their_own_ways(store):
    disc, cut = (50 + 150 * DISC).astype(np.uint8), {"algorithm": "graphcut", "points": [{"x": 80, "y": 64}]}
    parts = {"images": {"a.png": disc}, "truths": {"a.png": DISC * np.uint8(255)}}

    cut_out = Page(run_batch(store, specs=[cut], **parts), store)
    superpixels = Page(run_batch(store, specs=["slic"], sweep={"superpixels": [20, 40]}, **parts), store)

    assert cut_out.distance("graphcut: a.png", "Truth: a.png") < 2
    assert superpixels.plots[0] == "Undersegmentation (%) against Time (ms)"
    assert "Boundary recall against superpixels" in superpixels.plots


def test_a_sweep_plots_each_score_against_each_parameter(store):
    sweep = {"smoothing": [2, 8, 32], "clustering": ["gmm", "kmeans"], "seed": [1]}

    page = Page(run_batch(store, {"a.png": noisy_stripes()}, [GABOR], sweep=sweep, truths={"a.png": HALVES}), store)

    for score, parameter in itertools.product(["Error (%)", "IoU", "Time (ms)"], ["smoothing", "clustering"]):
        assert f"{score} against {parameter}" in page.plots
    assert "Sweep of smoothing gabor clustering=gmmgabor clustering=kmeans " in page.text
    assert "Sweep of seed" not in page.text


def test_a_large_sweep_is_averaged_and_says_what_the_sheet_leaves_out(store):
    sweep = {"fuzziness": [1.5, 2, 2.5, 3], "seed": list(range(9))}

    page = Page(run_batch(store, {"a.png": SHADES[:16, 64:96]}, [FCM], sweep=sweep), store)

    assert "Sweep of fuzziness Each point is a mean over the values of seed" in page.text
    assert "Shown: 30 of 36 configurations" in page.text


def test_one_spec_without_truths_has_times_and_pictures(store):
    page = Page(run_batch(store, {"a.png": noisy_stripes()}, [GABOR]), store)

    assert list(page.pictures) == ["Image: a.png", "gabor: a.png"]
    assert page.plots == []
    assert "There are no truths" in page.text
    assert float(page.cell(1, "Time").replace(",", "")) > 0


def test_names_stay_text_and_the_page_needs_nothing_else(store):
    name, spec = '"><script>x</script> Prøve.png', FCM | {"class_names": {"1": "<b>"}}

    page = Page(run_batch(store, {name: SHADES, "<iframe>.png": b"junk"}, [spec, FCM]), store)

    assert not page.tags & {"script", "iframe", "b", "link", "a"}
    assert name in page.text
    assert f"Image: {name}" in page.pictures
    assert not re.search(r"https?:|url\(|@import", page.html)


def test_unfinished_jobs_and_deleted_files_are_explained(store):
    records = run_batch(store, dict.fromkeys(["a.png", "b.png"], SHADES), [FCM, FCM | {"seed": 1}])
    records[1] = records[1].model_copy(update={"status": "queued", "started": None, "ended": None})
    store.remove(Ref.parse(records[2].task.image.path), records[3].name)

    page = Page(records, store)

    assert "2 succeeded 1 queued 1 deleted The batch has not finished" in page.text
    assert "b.png No pictures: a file that this needs has been deleted" in page.text
    assert page.cell(2, "Time") == "–"
    assert str(store.root) not in page.html


def test_an_empty_batch_has_a_page(store):
    assert "0 configurations on 0 images" in Page([], store).text


def test_a_large_batch_has_a_small_page_with_its_worst_and_best_images(store):
    truths = {"fair.png": COLUMNS >= 90, "worst.png": COLUMNS >= 120, "best.png": COLUMNS >= 80}
    fair, *extremes = run_batch(store, dict.fromkeys(truths, SHADES), [FCM], truths=truths)

    def copy(page):
        task = json.loads(fair.body)
        task["spec"]["page"] = page
        failure = {"status": "failed", "error": json.dumps({"type": "x", "detail": f"cause {page}"})}
        return Record(**fair.model_dump() | {"body": json.dumps(task)} | (failure if page % 2 else {}))

    page = Page(itertools.chain(map(copy, range(2000)), extremes), store)

    assert len(page.html) < 300_000
    assert page.cell(1, "Done") == "1,002 of 2,002"
    assert "Shown: 24 of 2,002 images" in page.text
    assert "Left out: 960 more" in page.text
    assert (next(iter(page.pictures)), list(page.pictures)[-1]) == ("Image: worst.png", "fuzzy: best.png")


@given(st.lists(st.floats(-1e9, 1e9, allow_subnormal=False), min_size=1, max_size=12, unique=True))
def test_an_axis_keeps_values_in_order_and_inside_it(values):
    values.sort()
    for axis in (axes.linear("", values), axes.through("", values), axes.logarithmic("", [0.1, abs(values[0]) + 1])):
        shares = [axis.share(value) for value in values]
        assert shares == sorted(shares)
        assert 0 < shares[0] <= shares[-1] < 1
        assert 1 < len(axis.ticks) < 15
