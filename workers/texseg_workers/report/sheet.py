"""The contact sheet: for some of the images, the truth and each result side by side in the same colours."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np

from texseg.arrays import Array, Bytes
from texseg.errors import TexsegError
from texseg.io.overlay import as_rgb, overlay
from texseg.io.preview import displayed
from texseg.metrics.truth import Truth, matching
from texseg.pipelines.spec import Kind
from texseg.segmentation import Segmentation
from texseg_workers.errors import failure_of
from texseg_workers.inputs import Inputs
from texseg_workers.outputs import load_segmentation
from texseg_workers.report.findings import Case, Entry, Findings, Outcome
from texseg_workers.report.scores import KNOWN, TIME
from texseg_workers.store import Store

Item = TypeVar("Item")

_MOST_IMAGES = 24
_MOST_CONFIGURATIONS = 30
_MOST_FRAMES = 160
_MOST_PIXELS = 1_000_000_000  # decoded for the whole sheet, which bounds its time
_LONGEST_SIDE = 288
_JPEG_QUALITY = 78


@dataclass(frozen=True)
class Frame:
    title: str
    source: str | None = None
    """The picture as a `data:` address, or None if there is none."""
    caption: str = ""
    number: int | None = None


@dataclass(frozen=True)
class Strip:
    name: str
    frames: list[Frame]
    fault: str | None = None
    """Why there are no frames."""


@dataclass(frozen=True)
class Sheet:
    strips: list[Strip]
    configurations: int
    has_truths: bool
    is_ranked: bool


def contact_sheet(findings: Findings, store: Store) -> Sheet:
    """Where not all the images fit, those shown run evenly from the one with the most error to the one with least."""
    cases = [case for case in findings.cases.values() if any(o.status == "succeeded" for o in case.outcomes.values())]
    frames = min(_MOST_FRAMES, _MOST_PIXELS // findings.largest_image)
    entries = _evenly(list(findings.entries.values()), min(_MOST_CONFIGURATIONS, frames - 2))
    room, has_truths = min(_MOST_IMAGES, frames // (len(entries) + 2)), any(case.truth for case in cases)
    is_ranked = has_truths and len(cases) > room
    if is_ranked:
        cases.sort(key=lambda case: -case.mean_error)
    return Sheet([_strip(case, entries, store) for case in _evenly(cases, room)], len(entries), has_truths, is_ranked)


def _strip(case: Case, entries: Sequence[Entry], store: Store) -> Strip:
    try:
        return Strip(case.name, list(_frames(case, entries, store)))
    except (FileNotFoundError, TexsegError) as error:
        return Strip(case.name, [], failure_of(error).detail)


def _evenly(items: list[Item], most: int) -> list[Item]:
    """At most so many of the items, with the first and the last among them."""
    return [items[place] for place in np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def _frames(case: Case, entries: Sequence[Entry], store: Store) -> Iterator[Frame]:
    inputs = Inputs(store, next(iter(case.outcomes.values())).job)
    image = displayed(inputs.picture(case.image, case.page))
    height, width = image.shape[:2]
    scale = _LONGEST_SIDE / max(height, width)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    small = as_rgb(np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8))
    yield Frame("Image", _address(small), f"{width:,} × {height:,}")

    small = np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), np.uint8)  # so that a class has one colour all over
    true = inputs.labels(case.truth)
    if true is not None:
        is_cut_out = all(entry.spec.kind == "object" for entry in entries)
        truth = Truth(true, case.truth_ignore)
        colours = _truth_colours(truth, is_cut_out)
        caption = "the object" if is_cut_out else f"{len(truth.values):,} classes"
        yield Frame("Truth", _address(overlay(small, _recoloured(truth.array, colours, small))), caption)
    for entry in entries:
        if outcome := case.outcomes.get(entry.name):
            yield _result_frame(entry, outcome, small, true, case.truth_ignore, store)


def _result_frame(
    entry: Entry, outcome: Outcome, small: Bytes, true: Array | None, ignore: int | None, store: Store
) -> Frame:
    if outcome.status != "succeeded":
        return Frame(entry.name, None, outcome.status, entry.number)
    result, kind = load_segmentation(store.folder(outcome.job)), entry.spec.kind
    if true is None or kind in ("object", "superpixels"):
        labels = _shrunk(result.labels, small)
    else:
        labels = _recoloured(result.labels, _matched_colours(result, true, ignore, kind), small)
    facts = [f"{TIME.text(outcome.milliseconds or 0)} ms"]
    if outcome.error:
        facts.insert(0, f"{KNOWN[outcome.error[0]].text(outcome.error[1])} % wrong")
    drawn = overlay(small, labels, tinted=kind != "superpixels")
    return Frame(entry.name, _address(drawn), " · ".join(facts), entry.number)


def _truth_colours(truth: Truth, is_cut_out: bool = False) -> dict[int, int]:
    return {value: int(value != 0) if is_cut_out else turn for turn, value in enumerate(truth.values, 1)}


def _matched_colours(result: Segmentation, true: Array, ignore: int | None, kind: Kind) -> dict[int, int]:
    """For each label, the colour of the truth's class that it is scored as, or else one that the truth does not use."""
    labels, truth = [each.label for each in result.classes], Truth(true, ignore, result.valid)
    palette = _truth_colours(Truth(true, ignore))
    if kind == "taught":  # a class keeps its meaning, and so its colour, even where it is wrong all over
        shift = int(0 in truth.values)
        pairs = {label: label - shift for label in labels if label - shift in palette}
    else:
        pairs = matching(result.labels, truth, kind, labels)
    unmatched = (label for label in labels if label not in pairs)
    spare = {label: colour for colour, label in enumerate(unmatched, len(palette) + 1)}
    return spare | {label: palette[value] for label, value in pairs.items()}


def _shrunk(labels: Array, like: Bytes) -> Array:
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(int) for old, new in zip(labels.shape, like.shape[:2], strict=True)
    )
    return np.asarray(labels[np.ix_(rows, columns)])


def _recoloured(labels: Array, colours: dict[int, int], like: Bytes) -> Array:
    values, places = np.unique(_shrunk(labels, like), return_inverse=True)
    return np.array([colours.get(value, 0) for value in values.tolist()], np.uint32)[places.reshape(like.shape[:2])]


def _address(rgb: Bytes) -> str:
    _, file = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    return "data:image/jpeg;base64," + base64.b64encode(file.tobytes()).decode()
