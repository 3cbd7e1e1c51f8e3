"""The Frame Texture Classification Method: a dictionary for each class, and each pixel to the one that fits best."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from texseg import progress
from texseg.arrays import Arrays, Floats, Labels
from texseg.errors import InvalidMarksError, InvalidModelError
from texseg.labelling import potts
from texseg.pipelines.base import Example, Fit, Guidance, Labelling, Learner, expect_shapes
from texseg.pipelines.ftcm.dictionaries import learn_by_mod, learn_by_rls
from texseg.pipelines.ftcm.pursuit import squared_residuals
from texseg.pipelines.ftcm.smoothing import START_SIGMA, blurred, border_length, costs_of, pair_weight, regularise
from texseg.pipelines.ftcm.spec import FtcmSpec
from texseg.pipelines.ftcm.vectors import REACH, Window, relit, training_vectors
from texseg.scene import Scene
from texseg.tiling import Tile, map_tiles, tiles

_FEWEST_MARKS = 8
_VECTORS_PER_ATOM = 4  # with fewer, a dictionary only remembers its examples
_RESIDUAL_FLOOR = 0.03  # several times what rounding to 8 bits leaves; smaller residuals say little
_TILE_SIDE = 768
_MARGIN = 32  # pixels, beyond which a cost rarely changes a label
_VECTORS_AT_ONCE = 16_384
_CONFIDENCE_STEP = 4
_CONFIDENCE_GAIN = 20  # log odds for each unit of blurred cost
_LARGEST_ENTRY = 16  # in a model's arrays; it keeps every product finite


class Ftcm(Learner[FtcmSpec]):
    def label(self, scene: Scene, prepared: Arrays, guidance: Guidance) -> Labelling:
        self.spec.check_work(scene.shape[0] * scene.shape[1], guidance.classes)
        with progress.stage(0, 0.2):
            fitted = self.fit(guidance.examples(scene), guidance.classes)
        with progress.stage(0.2, 1):
            return replace(self.predict(scene, prepared, fitted.arrays), warnings=fitted.warnings)

    def fit(self, examples: Sequence[Example], classes: int) -> Fit:
        spec = self.spec
        spec.check_work(0, classes)
        window = Window.named(spec.window, examples[0].scene.channels)
        rngs = self.rng.spawn(classes)  # one each, so that the order of the threads changes nothing
        with progress.stage(0, 0.1):
            vectors = map_tiles(
                lambda k: training_vectors(examples, k + 1, window, spec.vectors, rngs[k]), range(classes)
            )
        fewest = min(map(len, vectors))
        if fewest < _FEWEST_MARKS:
            raise InvalidMarksError(
                f"a class has only {fewest} marked pixel(s); mark at least {_FEWEST_MARKS} of each, and better 1,000"
            )
        # A larger dictionary fits every texture better, so all are of one size.
        size = max(min(spec.atoms, fewest // _VECTORS_PER_ATOM), spec.sparsity)
        learn = learn_by_mod if spec.training == "mod" else learn_by_rls

        def dictionary(k: int) -> Floats:
            return learn(relit(vectors[k], window, rngs[k]), size, spec.sparsity, spec.rounds, rngs[k])

        with progress.stage(0.1, 1):
            atoms = map_tiles(dictionary, range(classes))
        arrays = window._asdict() | {"atoms": np.stack(atoms), "floor": np.array([_RESIDUAL_FLOOR], np.float32)}
        shortfall = (
            f"a class has only {fewest} training pixels, so each dictionary has {size} atoms, not {spec.atoms}; "
            f"give {_VECTORS_PER_ATOM * spec.atoms} or more of every class"
        )
        return Fit(classes=classes, arrays=arrays, warnings=[shortfall] if size < spec.atoms else [])

    def predict(self, scene: Scene, prepared: Arrays, arrays: Arrays) -> Labelling:
        spec, classes = self.spec, len(arrays["atoms"])
        spec.check_work(scene.shape[0] * scene.shape[1], classes)
        labels, weight = np.empty(scene.shape, np.uint8), pair_weight(spec.smoothness, scene.shape)
        confidence = np.empty(labels[::_CONFIDENCE_STEP, ::_CONFIDENCE_STEP].shape, np.float32)
        is_gaussian = spec.smoothing == "gaussian"

        def label_tile(tile: Tile) -> float:
            costs = self._costs(scene, tile, arrays)
            soft = blurred(costs, spec.sigma if is_gaussian else START_SIGMA)
            found = soft.argmin(axis=2) if is_gaussian else regularise(costs, soft.argmin(axis=2), weight, spec)
            labels[tile.core] = found = found[tile.inner]
            sparse = np.s_[::_CONFIDENCE_STEP, ::_CONFIDENCE_STEP]
            chances = _chance_of(found[sparse], soft[tile.inner][sparse])
            top, left = (span.start // _CONFIDENCE_STEP for span in tile.core)
            confidence[top : top + chances.shape[0], left : left + chances.shape[1]] = chances
            return float(np.take_along_axis(costs[tile.inner], found[..., None], 2).sum(dtype=np.float64))

        side = _TILE_SIDE if classes <= 16 else _TILE_SIDE // 2  # a tile holds a few planes for each class
        margin = round(3 * spec.sigma) if is_gaussian else _MARGIN
        data_cost = sum(map_tiles(label_tile, tiles(scene.shape, side, margin=margin, align=_CONFIDENCE_STEP)))
        energy = (data_cost + weight * border_length(labels)) / labels.size
        labels += 1
        return Labelling(labels=labels, classes=classes, confidence=confidence, metrics={"energy": energy})

    def check(self, arrays: Arrays, classes: int, channels: int) -> None:
        expect_shapes(arrays, offsets=("offsets", 2), floor=(1,))
        values = len(arrays["offsets"]) * channels
        expect_shapes(arrays, projection=(values, "entries"), shift=("entries",), atoms=(classes, "atoms", "entries"))
        _, size, entries = arrays["atoms"].shape
        most_offsets = (2 * REACH + 1) ** 2
        if (
            len(arrays["offsets"]) > most_offsets
            or np.abs(arrays["offsets"]).max() > REACH
            or size > self.spec.atoms
            or entries > 2 * most_offsets + 5 * channels
            or not 1e-6 <= arrays["floor"][0] <= 1
            or max(np.abs(arrays[name]).max() for name in ("projection", "shift", "atoms")) > _LARGEST_ENTRY
        ):
            raise InvalidModelError("the model's window or dictionaries are out of range; fit the model again")

    def _costs(self, scene: Scene, tile: Tile, arrays: Arrays) -> Floats:
        """What each class costs at each pixel of the padded tile, shaped (rows, columns, classes)."""
        window, dictionaries = Window(*(arrays[name] for name in Window._fields)), arrays["atoms"]
        rows, columns = (np.arange(span.start, span.stop) for span in tile.padded)
        costs = np.empty((len(rows), len(columns), len(dictionaries)), np.float32)
        step = max(_VECTORS_AT_ONCE // len(columns), 1)

        def fill(top: int) -> None:
            vectors = window.over(scene, rows[top : top + step], columns)
            residuals = np.sqrt([squared_residuals(vectors, atoms, self.spec.sparsity) for atoms in dictionaries])
            scaled = costs_of(residuals, self.spec.scaling, arrays["floor"][0])
            costs[top : top + step] = scaled.T.reshape(-1, *costs.shape[1:])

        map_tiles(fill, range(0, len(rows), step))
        return costs


def warm_up() -> None:
    potts.warm_up()
    atoms = np.eye(3, dtype=np.float32)
    for sparsity in (2, 3):
        squared_residuals(atoms, atoms, sparsity)


def _chance_of(labels: Labels, costs: Floats) -> Floats:
    odds = np.exp(_CONFIDENCE_GAIN * (costs.min(axis=2, keepdims=True) - costs))
    return np.asarray(np.take_along_axis(odds, labels[..., None], 2)[..., 0] / odds.sum(axis=2))
