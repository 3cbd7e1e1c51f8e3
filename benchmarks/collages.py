"""Mosaics with known regions, cut from albums of textures or drawn from nothing."""

import cv2
import numpy as np
from scipy import ndimage

from texseg.mirror import mirror_into_gaps

LEAST_PLATE = 12_000  # pixels


def plates_of(mosaics):
    """An album of the larger regions of labelled mosaics, each mirrored out to a rectangle."""
    return [
        mirror_into_gaps(np.atleast_3d(image[box]), ndimage.binary_erosion(truth[box] == label, iterations=2)).squeeze()
        for image, truth in mosaics
        for label, box in enumerate(ndimage.find_objects(truth + 1))
        if np.count_nonzero(truth == label) >= LEAST_PLATE
    ]


def grey(image):
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


class Collages:
    """A source of layouts, which are truths, and of images to fill them."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def layout(self, side, count):
        """Cells with straight or wavy borders, some textures in two places; or islands; or a disc among sectors."""
        kind = self.rng.random()
        if count <= 4 and kind < 0.25:
            truth = self._islands(side, count)
        elif count <= 4 and side >= 256 and kind < 0.4:
            truth = self._cells(side, 2 * count) % count
        elif 3 <= count <= 6 and kind > 0.85:
            truth = self._sectors(side, count)
        else:
            truth = self._cells(side, count)
        return np.unique(truth, return_inverse=True)[1].astype(np.uint8)

    def spots(self, side):
        """One disc or many, which do not touch, on a background."""
        truth, usual = np.zeros((side, side), np.uint8), self.rng.uniform(20, 36)
        for _ in range(self.rng.choice([1, 2, 8, 40, 200])):
            radius = int(usual * self.rng.uniform(0.85, 1.2))
            centre = self.rng.integers(radius, side - radius, 2).tolist()
            if not truth[cv2.circle(np.zeros_like(truth), centre, radius + 8, 1, -1) > 0].any():
                cv2.circle(truth, centre, radius, 1, -1)
        return truth

    def on_plain_ground(self, image, truth):
        """With the first region almost flat, and darker or lighter than the rest."""
        mean = image[truth > 0].mean()
        shade = (
            self.rng.uniform(0, 0.6) * mean
            if self._chance(mean / 255)
            else 255 - self.rng.uniform(0, 0.6) * (255 - mean)
        )
        ground = _bytes(shade + (image - image[truth == 0].mean(axis=0)) * self.rng.uniform(0, 0.2))
        image = image.copy()
        image[truth == 0] = ground[truth == 0]
        return image

    def filled(self, truth, album, most_zoom=1.0):
        """Each region is another plate of the album, turned and perhaps enlarged."""
        image = np.zeros(truth.shape + album[0].shape[2:], np.uint8)
        for label, choice in enumerate(self.rng.choice(len(album), truth.max() + 1, replace=False)):
            region, plate = truth == label, album[choice]
            angle, zoom = 90 * self.rng.integers(4), 1.0
            if self._chance(0.5):
                angle, zoom = self.rng.uniform(0, 360), np.exp(self.rng.uniform(-0.25, np.log(most_zoom)))
            left, top, width, height = cv2.boundingRect(region.view(np.uint8))
            slack = np.maximum(np.array(plate.shape[1::-1]) - max(width, height) / zoom, 0)
            source = (plate.shape[1::-1] + slack * self.rng.uniform(-1, 1, 2)) // 2
            move = cv2.getRotationMatrix2D(source.tolist(), float(angle), zoom)
            move[:, 2] += np.array([width, height]) // 2 - source
            patch = cv2.warpAffine(plate, move, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
            box = np.s_[top : top + height, left : left + width]
            image[box][region[box]] = patch[region[box]]
        return image

    def drawn(self, truth, channels):
        """Flat areas, gratings and blurred noise, with little noise or none."""
        shades = self.rng.uniform(40, 215, (truth.max() + 1, 1)) + self.rng.normal(0, 25, (truth.max() + 1, channels))
        patterns = [self._pattern(len(truth)) for _ in shades]
        if all(pattern.any() for pattern in patterns) and self._chance(0.4):
            shades[:] = shades[0]
        noise = self.rng.normal(0, self.rng.choice([0, 3, 10]), (*truth.shape, channels))
        return _bytes(shades[truth] + np.choose(truth, patterns)[..., None] + noise)

    def tinted(self, image, channels):
        """A grey image in several channels, whose colour tells no more than its lightness."""
        dark, light = self.rng.uniform(0, 60, channels), self.rng.uniform(130, 255, channels)
        noise = self.rng.normal(0, self.rng.choice([0, 2, 6]), (*image.shape, channels))
        return _bytes(dark + image[..., None] / 255 * (light - dark) + noise)

    def photographed(self, image):
        """Perhaps under uneven light, at a lower contrast, out of focus or compressed."""
        pixels = np.atleast_3d(image).astype(np.float32)
        if self._chance(0.6):
            rows, columns = np.indices(image.shape[:2]) / max(image.shape)
            row, column = self.rng.uniform(-0.5, 1.5, 2) if self._chance(0.6) else self.rng.uniform(0.3, 0.7, 2)
            away = np.hypot(rows - row, columns - column) ** self.rng.uniform(1, 2)
            pixels *= 1 - self.rng.uniform(0.2, 0.75) * ((away - away.min()) / np.ptp(away))[..., None]
        if self._chance(0.4):
            pixels += self.rng.uniform(0.2, 0.8) * (self.rng.uniform(40, 200) - pixels)
        if self._chance(0.3):
            pixels = cv2.GaussianBlur(pixels, (0, 0), self.rng.uniform(0.5, 1.3))
        image = _bytes(pixels)
        if image.shape[2:] in ((), (3,)) and self._chance(0.3):
            quality = [cv2.IMWRITE_JPEG_QUALITY, int(self.rng.integers(60, 95))]
            image = cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_UNCHANGED)
        return image

    def varied(self, image, truth, least_share):
        """A crop of a labelled image, at least `least_share` of it each way, resized a little and turned."""
        sizes = (np.array(truth.shape) * self.rng.uniform(least_share, 1)).astype(int)
        top, left = self.rng.integers(truth.shape - sizes + 1)
        box, turns = np.s_[top : top + sizes[0], left : left + sizes[1]], self.rng.integers(4)
        size = (sizes[::-1] * (self.rng.uniform(0.75, 1.25) if self._chance(0.5) else 1)).astype(int).tolist()
        image = cv2.resize(image[box], size, interpolation=cv2.INTER_CUBIC)
        truth = cv2.resize(truth[box].astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT)
        return tuple(np.ascontiguousarray(np.rot90(each, turns)) for each in (image, truth))

    def _chance(self, share):
        return self.rng.random() < share

    def _cells(self, side, count):
        places = np.indices((side, side), np.float32) / side
        if self._chance(0.6):
            knots = self.rng.integers(4, 12)
            waves = self.rng.normal(0, 0.12 / knots, (2, knots, knots))
            places += [cv2.resize(wave, (side, side), interpolation=cv2.INTER_CUBIC) for wave in waves]
        sites, choices = self.rng.random((1, 2)), self.rng.integers(1, 5)
        while len(sites) < count:  # the farthest of a few, so that few cells are tiny
            offers = self.rng.random((choices, 2))
            sites = np.vstack([sites, offers[np.linalg.norm(offers[:, None] - sites, axis=2).min(axis=1).argmax()]])
        return np.argmin([(places[0] - y) ** 2 + (places[1] - x) ** 2 for y, x in sites.tolist()], axis=0)

    def _sectors(self, side, count):
        rows, columns = np.indices((side, side)) / side - 0.5
        turn = (np.arctan2(rows, columns) / (2 * np.pi) + self.rng.random()) % 1
        return np.where(np.hypot(rows, columns) < self.rng.uniform(0.18, 0.3), 0, 1 + (turn * (count - 1)).astype(int))

    def _islands(self, side, count):
        truth = np.zeros((side, side), np.uint8)
        for label in np.tile(np.arange(1, count), self.rng.integers(1, 3)):
            radii = np.maximum(self.rng.integers(side // 11, side // 3, 2), 20)
            centre = self.rng.integers(side // 6, side * 5 // 6, 2)
            cv2.ellipse(truth, centre.tolist(), radii.tolist(), self.rng.uniform(0, 180), 0, 360, int(label), -1)
        return truth

    def _pattern(self, side):
        rows, columns = np.mgrid[:side, :side]
        angle = self.rng.uniform(0, np.pi) if self._chance(0.7) else self.rng.integers(4) * np.pi / 4
        grating = np.sin((columns * np.cos(angle) + rows * np.sin(angle)) * 2 * np.pi / self.rng.uniform(4, 18))
        clouds = ndimage.gaussian_filter(self.rng.normal(size=(side, side)), self.rng.uniform(0.3, 3, 2))
        return (0 * grating, grating, clouds / clouds.std() / 2)[self.rng.integers(3)] * self.rng.uniform(15, 80)


def _bytes(pixels):
    return pixels.clip(0, 255).astype(np.uint8).squeeze()
