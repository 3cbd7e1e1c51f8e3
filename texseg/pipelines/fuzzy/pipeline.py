"""Fit classes on a bounded sample, then label a tile at a time."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from texseg import progress
from texseg.arrays import Array, Arrays, Bytes, Floats
from texseg.clustering.kmeans import kmeans
from texseg.clustering.validity import partition_coefficient, partition_entropy
from texseg.errors import InvalidModelError
from texseg.pipelines.base import Example, Fit, Guidance, Labelling, Learner, expect_shapes
from texseg.pipelines.fuzzy import histogram, robust, variants
from texseg.pipelines.fuzzy.iteration import ROUNDS, fit_centres, memberships_of
from texseg.pipelines.fuzzy.sampling import planes_of, sample_scenes, spread_over, valid_in
from texseg.pipelines.fuzzy.spec import FuzzySpec
from texseg.pipelines.fuzzy.start import POINTS, first_centres
from texseg.scene import Scene
from texseg.tiling import Tile, map_tiles, tiles

_TILE_SIDE = 512
_SCORED_PIXELS = 4096
_LARGEST_STORED = 1e3  # far above any fitted value, and far below overflow


class Fuzzy(Learner[FuzzySpec]):
    def label(self, scene: Scene, prepared: Arrays, guidance: Guidance) -> Labelling:
        with progress.stage(0, 0.2):
            fitted = self.fit([Example(scene)], 0)
        with progress.stage(0.2, 1):
            labelling = self.predict(scene, prepared, fitted.arrays)
        return replace(labelling, metrics=labelling.metrics | fitted.metrics, warnings=fitted.warnings)

    def fit(self, examples: Sequence[Example], classes: int) -> Fit:
        scenes = [example.scene for example in examples]
        if self.spec.variant != "robust":
            return self._fit_centres(scenes)
        sample = sample_scenes(scenes)
        found = robust.fit_classes(sample, *first_centres(sample, self.spec.count, self.rng), self.spec.smoothing)
        arrays = {"log_likelihoods": found.log_likelihoods, "coupling": found.coupling}
        return Fit(classes=len(found.log_likelihoods), arrays=arrays)

    def predict(self, scene: Scene, prepared: Arrays, arrays: Arrays) -> Labelling:
        spec = self.spec
        if spec.variant == "robust":
            found = robust.Classes(arrays["log_likelihoods"], arrays["coupling"])
            return _by_tiles(scene, found.memberships, len(found.log_likelihoods), found.margin)
        centres, bandwidth = arrays["centres"], float(arrays["bandwidth"][0])
        if histogram.applies(spec, scene.channels):
            table = memberships_of(histogram.LEVEL_TERMS, centres, spec.fuzziness)
            return _by_table(scene, histogram.filtered_levels(scene, spec), table)

        def memberships(planes: Floats) -> Floats:
            return memberships_of(variants.terms_of(planes, spec, bandwidth), centres, spec.fuzziness)

        return _by_tiles(scene, memberships, len(centres), variants.REACH + ROUNDS)

    def check(self, arrays: Arrays, classes: int, channels: int) -> None:
        if self.spec.variant == "robust":
            expect_shapes(arrays, log_likelihoods=(classes, channels, robust.BINS), coupling=("taps",))
            used = arrays["log_likelihoods"], arrays["coupling"]
            is_sound = len(arrays["coupling"]) in range(1, 2 * robust.MAX_RADIUS + 2, 2)
        else:
            places = 9 if self.spec.variant in ("wipfcm", "pflscm") else 1
            expect_shapes(arrays, centres=(classes, places, channels), bandwidth=(1,))
            used = arrays["centres"], arrays["bandwidth"]
            is_sound = arrays["bandwidth"][0] > 1e-12
        if not is_sound or any(np.abs(array).max() > _LARGEST_STORED for array in used):
            raise InvalidModelError("the model's values are out of range; fit the model again")

    def _fit_centres(self, scenes: list[Scene]) -> Fit:
        spec, bandwidth = self.spec, 1.0
        if histogram.applies(spec, scenes[0].channels):
            tallies = [histogram.level_counts(histogram.filtered_levels(scene, spec), scene) for scene in scenes]
            terms, counts = histogram.LEVEL_TERMS, np.sum(tallies, axis=0)
            count = spec.count or len(first_centres(sample_scenes(scenes), None, self.rng)[0])
            start = kmeans(histogram.points_like(counts), count, self.rng).centres
        else:
            sample = sample_scenes(scenes)
            bandwidth = variants.kernel_bandwidth(sample.points(sample.planes, POINTS))
            terms, counts = variants.terms_of(sample.planes, spec, bandwidth), sample.counted
            start = first_centres(sample, spec.count, self.rng)[0]
        found = fit_centres(terms, counts, start, spec.fuzziness)
        centres = found.values[np.argsort(found.values.mean(axis=(1, 2)), kind="stable")]
        return Fit(
            classes=len(centres),
            arrays={"centres": centres, "bandwidth": np.array([bandwidth], np.float32)},
            metrics={"iterations": found.iterations},
            warnings=[] if found.converged else ["the centres were still moving; try fewer `classes`"],
        )


def _by_tiles(scene: Scene, memberships_in: Callable[[Floats], Floats], classes: int, margin: int) -> Labelling:
    labels, confidence = np.empty(scene.shape, np.uint8), np.empty(scene.shape, np.float32)
    scored_share = _SCORED_PIXELS / (labels.size if scene.valid is None else np.count_nonzero(scene.valid))

    def label(tile: Tile) -> Floats:
        memberships = memberships_in(planes_of(scene, tile.padded))[:, *tile.inner]
        labels[tile.core], confidence[tile.core] = _strongest(memberships)
        valid = valid_in(scene, tile.core)
        scored = spread_over(valid, int(scored_share * np.count_nonzero(valid)) + 1)
        rows, columns = np.unravel_index(scored, valid.shape)
        return memberships[:, rows, columns]

    side = _TILE_SIDE if max(classes, scene.channels) <= 8 else _TILE_SIDE // 2
    scored = np.hstack(map_tiles(label, tiles(scene.shape, side, margin=margin)))
    return Labelling(labels=labels, classes=classes, confidence=confidence, metrics=_scores(scored))


def _by_table(scene: Scene, levels: Bytes, table: Floats) -> Labelling:
    winners, highest = _strongest(table)
    labels, confidence = (
        np.asarray(cv2.LUT(levels, winners), np.uint8),
        np.asarray(cv2.LUT(levels, highest), np.float32),
    )
    scored = table[:, 0, histogram.typical_levels(histogram.level_counts(levels, scene), _SCORED_PIXELS)]
    return Labelling(labels=labels, classes=len(table), confidence=confidence, metrics=_scores(scored))


def _strongest(memberships: Floats) -> tuple[Bytes, Floats]:
    """Each pixel's class, from 1, and its membership. This is several times faster than `argmax` over the planes."""
    labels, highest = np.ones(memberships.shape[1:], np.uint8), memberships[0].copy()
    for label, plane in enumerate(memberships[1:], 2):
        np.maximum(labels, (plane > highest) * np.uint8(label), out=labels)
        np.maximum(highest, plane, out=highest)
    return labels, highest


def _scores(memberships: Array) -> dict[str, float]:
    return {
        "partition_coefficient": partition_coefficient(memberships.T),
        "partition_entropy": partition_entropy(memberships.T),
    }
