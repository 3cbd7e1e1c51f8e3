"""Fit the weights of graphcut's cues, and write them into the library. Run it after changing any cue."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from benchmarks.cutouts import OBJECT, Cutout, Photo, drawings, photos
from texseg.labelling.graphs import region_graph
from texseg.pipelines.graphcut import marks, weights
from texseg.pipelines.graphcut.appearance import Appearance
from texseg.pipelines.graphcut.borders import border_cues
from texseg.pipelines.graphcut.cues import evidence_for
from texseg.pipelines.graphcut.outline import pyramid
from texseg.pipelines.graphcut.seeds import Seeds
from texseg.pipelines.graphcut.spec import GraphcutSpec
from texseg.pipelines.graphcut.survey import Survey, divide
from texseg.scene import make_scene

SETS = ["grabcut", "bsds500", "prague"]
DRAWINGS = 40
ROUNDS = 3
SAMPLED = 500
DEFAULTS = GraphcutSpec()
rng = np.random.default_rng(0)


class Reduced:
    """A photo at the working size."""

    def __init__(self, photo: Photo):
        self.maps, self.cutouts = photo.maps, photo.cutouts
        self.colours = pyramid(make_scene(photo.image))[0]

    @cached_property
    def survey(self) -> Survey:
        return Survey.of(self.colours, None, DEFAULTS.superpixels, DEFAULTS.compactness)

    def shrunk(self, labels: np.ndarray) -> np.ndarray:
        return cv2.resize(labels, self.colours.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)


class Request:
    """Marks on a photo, and the estimate that the rounds fitted so far make of them."""

    def __init__(self, photo: Reduced, truth: np.ndarray, given: marks.Marks):
        survey = photo.survey
        self.photo, self.truth, self.given = photo, truth, given
        self.evidence = evidence_for(survey, Seeds.of(given, survey))
        self.cues = self.from_marks = self.evidence.from_marks()
        self.inside, self.outside = (np.bincount(survey.regions[truth == k], None, survey.count) for k in (OBJECT, 0))
        self.odds = np.zeros(survey.count, np.float32)

    def sample(self) -> tuple[dict, np.ndarray, np.ndarray]:
        """Superpixels, drawn mostly where the estimate is in doubt or wrong, and weighted to undo that."""
        areas = (self.inside + self.outside) * self.evidence.seeds.free
        shares, belief = self.inside / np.maximum(areas, 1), weights.probability(self.odds)
        interest = areas * (0.05 + np.sqrt(np.abs(belief - shares)))
        rows = rng.choice(len(areas), SAMPLED, p=interest / interest.sum())
        importance = areas[rows] / interest[rows] * interest.sum() / self.inside.sum() ** 0.7 / self.truth.size**0.3
        return rows_of(self.cues, rows, len(areas)), shares[rows], importance

    def corrected(self, clicks: int) -> "Request":
        """With a click in each of the estimate's largest errors."""
        painted = self.given.painted.copy()
        mask = (self.evidence.seeds.fixed(self.odds) > 0)[self.photo.survey.regions]
        for _ in range(clicks):
            click = Cutout(None, self.truth, None, painted).correction(mask)
            painted[click["y"], click["x"]] = marks.OBJECT if click["object"] else marks.BACKGROUND
            mended = cv2.circle(np.zeros_like(painted), (click["x"], click["y"]), len(mask) // 10, 1, -1) > 0
            mask[mended] = self.truth[mended] == OBJECT
        corrected = Request(self.photo, self.truth, replace(self.given, painted=painted))
        corrected.odds = self.odds
        return corrected


def rows_of(cues: weights.Cues, rows: np.ndarray, count: int) -> dict:
    return {name: np.broadcast_to(cue, count)[rows] for name, cue in cues.items()}


def regress(samples: list[tuple[dict, np.ndarray, np.ndarray]]) -> weights.Weights:
    cues, shares, importance = zip(*samples, strict=True)
    table = np.vstack([np.column_stack(list(each.values())) for each in cues]).astype(float)
    shares, importance = np.concatenate(shares), np.concatenate(importance)
    scaler, model = StandardScaler(), LogisticRegression(C=3000, solver="newton-cholesky")
    # A superpixel that is partly object counts once for each side.
    parts = np.concatenate([1 - shares, shares]) * np.tile(importance / importance.sum(), 2)
    sides, rows = np.divmod(np.flatnonzero(parts), len(table))
    model.fit(scaler.fit_transform(table)[rows], sides, parts[parts > 0])
    slopes = model.coef_[0] / scaler.scale_
    fitted = [*slopes, model.intercept_[0] - slopes @ scaler.mean_]
    return {name: round(float(value), 3) for name, value in zip([*cues[0], "bias"], fitted, strict=True)}


def border_sample(photo: Reduced) -> tuple[dict, np.ndarray, np.ndarray]:
    """Outlines are few, so they count for more than other borders."""
    regions = divide(photo.colours, DEFAULTS.superpixels, DEFAULTS.compactness)
    borders, drawn = region_graph(regions, diagonal=0), []
    for labels in photo.maps:
        votes = np.bincount((256 * regions + photo.shrunk(labels)).ravel(), minlength=256 * (regions.max() + 1))
        drawn.append(np.not_equal(*votes.reshape(-1, 256).argmax(axis=1)[borders.ends.T]))
    outline = np.mean(drawn, axis=0) > rng.random(len(borders.ends))
    rows = np.flatnonzero(rng.random(len(outline)) < np.where(outline, 0.8, 0.12) * borders.weights / 10)
    cues = border_cues(photo.colours, regions, Appearance.of(photo.colours, regions), borders)
    return rows_of(cues, rows, len(outline)), outline[rows] * 1.0, np.ones(len(rows))


def first_requests(photo: Reduced) -> Iterator[Request]:
    """For each object: its box, its strokes, and either its own stroke or one click."""
    for case in photo.cutouts:
        truth, given = photo.shrunk(case.truth), marks.Marks(case.scribbles, case.box).reduced(photo.colours.shape[:2])
        alone = (given.painted == marks.OBJECT).astype(np.uint8)
        if rng.random() < 0.7:
            alone.flat[rng.permutation(np.flatnonzero(alone))[1:]] = 0
        for painted, box in ((np.zeros_like(alone), given.box), (given.painted, None), (alone, None)):
            yield Request(photo, truth, marks.Marks(painted, box))


def fit_rounds(requests: list[Request], rounds: int) -> dict[str, list[weights.Weights]]:
    tables = {}
    for kind in sorted({request.evidence.kind for request in requests}):
        alike, tables[kind] = [request for request in requests if request.evidence.kind == kind], []
        for turn in range(rounds):
            for request in alike:
                request.cues = request.from_marks | (request.evidence.from_estimate(request.odds) if turn else {})
            tables[kind].append(regress([request.sample() for request in alike]))
            for request in alike:
                request.odds = weights.log_odds(request.cues, tables[kind][-1])
    return tables


def fit(reduced: list[Reduced]) -> dict[str, list[weights.Weights]]:
    tables = weights.tables()
    tables["borders"] = [regress([border_sample(photo) for photo in reduced])]  # the surveys are made with these
    requests = [request for photo in reduced for request in first_requests(photo)]
    fit_rounds(requests, 1)  # this shows where to click
    return tables | fit_rounds(requests + [request.corrected(rng.integers(1, 5)) for request in requests], ROUNDS)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fit_graphcut", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets that docs/benchmarks.md describes")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS, help="leave one out to test on it")
    arguments = parser.parse_args()
    chosen = [*drawings(DRAWINGS), *(photo for name in arguments.sets for photo in photos(arguments.data, name))]
    weights.FILE.write_text(json.dumps(fit([Reduced(photo) for photo in chosen]), indent=2) + "\n")


if __name__ == "__main__":
    main()
