"""Mosaics with known regions, cut from albums of textures or drawn from nothing."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from benchmarks.harness import read


class Collages:
    """Each method yields images with their truths."""

    def __init__(self, albums: Path, seed: int):
        self.rng = np.random.default_rng(seed)
        self.colour = [read(path) for path in sorted(albums.glob("vistex/*.png"))]
        # Equalised, so that brightness alone separates nothing.
        self.brodatz = [cv2.equalizeHist(read(path)) for path in sorted(albums.glob("brodatz/*.png"))]
        self.vistex = [cv2.equalizeHist(cv2.cvtColor(plate, cv2.COLOR_RGB2GRAY)) for plate in self.colour]

    def patchworks(self, album, side, counts, places=1) -> Iterator:
        """Each texture lies in `places` cells with wavy borders."""
        for count in counts:
            yield self._filled(album, self._cells(side, count * places) % count)

    def islands(self, album, side, counts) -> Iterator:
        for count in counts:
            yield self._filled(album, self._islands(side, count))

    def drawings(self, count) -> Iterator:
        """Flat areas, gratings and blurred noise, with little noise or none."""
        for index in range(count):
            side, classes = (160, 256, 384)[index % 3], self.rng.integers(2, 5)
            truth = (self._islands if index % 2 else self._cells)(side, classes)
            noise = self.rng.normal(0, self.rng.choice([0, 3, 10]), truth.shape)
            image = np.choose(truth, [self._pattern(side) for _ in range(classes)]) + noise
            yield image.clip(0, 255).astype(np.uint8), truth

    def _filled(self, album, truth):
        side, image = len(truth), np.zeros(truth.shape + album[0].shape[2:], np.uint8)
        for label, choice in enumerate(self.rng.choice(len(album), truth.max() + 1, replace=False)):
            plate = np.ascontiguousarray(np.rot90(album[choice], self.rng.integers(4)))
            lacking = max(side - len(plate), 0)
            plate = cv2.copyMakeBorder(plate, 0, lacking, 0, lacking, cv2.BORDER_REFLECT)
            top, left = self.rng.integers(len(plate) - side + 1, size=2)
            image[truth == label] = plate[top : top + side, left : left + side][truth == label]
        return image, truth

    def _cells(self, side, count):
        waves = np.array([cv2.resize(self.rng.normal(0, 0.02, (6, 6)), (side, side)) for _ in range(2)])
        places = np.mgrid[:side, :side] / side + waves
        sites = self.rng.random((1, 2))
        while len(sites) < count:  # the farthest of a few, so that no cell is tiny
            offers = self.rng.random((3, 2))
            sites = np.vstack([sites, offers[np.linalg.norm(offers[:, None] - sites, axis=2).min(axis=1).argmax()]])
        return np.argmin([np.hypot(places[0] - y, places[1] - x) for y, x in sites], axis=0)

    def _islands(self, side, count):
        truth = np.zeros((side, side), np.uint8)
        for label in np.tile(np.arange(1, count), self.rng.integers(1, 3)):
            radii, centre = self.rng.integers(side // 9, side // 4, 2), self.rng.integers(side // 6, side * 5 // 6, 2)
            cv2.ellipse(truth, centre.tolist(), radii.tolist(), self.rng.uniform(0, 180), 0, 360, int(label), -1)
        return truth

    def _pattern(self, side):
        rows, columns = np.mgrid[:side, :side]
        angle, period = self.rng.uniform(0, np.pi), self.rng.uniform(4, 16)
        grating = np.sin((columns * np.cos(angle) + rows * np.sin(angle)) * 2 * np.pi / period)
        clouds = ndimage.gaussian_filter(self.rng.normal(size=(side, side)), self.rng.uniform(0.3, 3, 2))
        pattern = (0 * grating, grating, clouds / clouds.std() / 2)[self.rng.integers(3)]
        return self.rng.uniform(40, 215) + pattern * self.rng.uniform(15, 60)
