"""Objects to cut out, with the marks that a user might give: GrabCut's own, and harder ones made from region maps."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy import ndimage

OBJECT, UNDECIDED = 255, 128


@dataclass(frozen=True)
class Cutout:
    image: np.ndarray
    truth: np.ndarray
    box: list[int]
    scribbles: np.ndarray

    def wrong(self, mask: np.ndarray) -> np.ndarray:
        return (mask != (self.truth == OBJECT)) & (self.truth != UNDECIDED)

    def box_error(self, mask: np.ndarray) -> float:
        x0, y0, x1, y1 = self.box
        return self.wrong(mask).sum() / ((x1 - x0) * (y1 - y0))

    def iou(self, mask: np.ndarray) -> float:
        shared = (mask & (self.truth == OBJECT)).sum()
        return shared / (shared + self.wrong(mask).sum())

    def correction(self, mask: np.ndarray) -> dict:
        """A click in the middle of the largest error."""
        free = (self.truth != UNDECIDED) & (self.scribbles == 0)
        y, x = np.unravel_index((_depth(self.wrong(mask) & free) + free).argmax(), mask.shape)
        return {"x": int(x), "y": int(y), "object": bool(self.truth[y, x] == OBJECT)}


@dataclass(frozen=True)
class Photo:
    image: np.ndarray
    maps: list[np.ndarray]
    """Its regions, as each labeller drew them."""
    cutouts: list[Cutout]


def photos(data: Path, name: str) -> Iterator[Photo]:
    """The images of grabcut, bsds500 or prague."""
    rng = np.random.default_rng(0)
    for case in sorted(path for path in (data / name).iterdir() if path.is_dir()):
        image = np.array(Image.open(next(case.glob("image.*"))).convert("RGB"))
        maps = [np.array(Image.open(path)) for path in sorted(case.glob("truth*.png"))]
        if name == "grabcut":
            box = json.loads((data / name / "boxes.json").read_text())[case.name]
            scribbles = np.array(Image.open(case / "scribbles1.png"))
            yield Photo(image, [maps[0] // OBJECT], [Cutout(image, maps[0], box, scribbles)])
        else:
            yield Photo(image, maps, [marked(image, _with_undecided_rim(region), rng) for region in _objects(maps)])


def drawings(count: int) -> Iterator[Photo]:
    """Plain blobs, unlike any photograph: small or large, grey or coloured, flat, noisy or striped."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        height, width = (int(side) for side in rng.uniform(48, 300) * rng.uniform(1, 1.4, 2))
        rows, columns = np.mgrid[:height, :width]
        relief = cv2.resize(rng.random((5, 5)), (width, height), interpolation=cv2.INTER_CUBIC) * rng.uniform(0, 0.4)
        middle = 0.5 + rng.uniform(-1, 1, 2) * rng.choice([0.15, 0.6])
        relief += np.hypot(rows / height - middle[0], columns / width - middle[1])
        blob = relief < np.quantile(relief, rng.uniform(0.2, 0.75) ** 2)
        shades, turn = rng.uniform(40, 215, (2, 3)), rng.uniform(0, np.pi) + blob * np.pi / 2
        stripes = rng.uniform(20, 100) * np.sin((rows * np.cos(turn) + columns * np.sin(turn)) * rng.uniform(0.6, 1.5))
        image = shades[0] + stripes[..., None] if rng.random() < 0.35 else shades[blob.astype(int)]
        image = image + rng.normal(0, rng.choice([0, 0, 3, 10]), image.shape)
        image = image[..., : rng.choice([1, 3])].clip(0, 255).astype(np.uint8)
        yield Photo(image, [blob.astype(np.uint8)], [marked(image, _with_undecided_rim(blob), rng)])


def marked(image: np.ndarray, truth: np.ndarray, rng: np.random.Generator) -> Cutout:
    """With a loose box, one stroke on the object, and two or three around it."""
    x, y, width, height = cv2.boundingRect(truth)
    loose = [x, y, x + width, y + height] + rng.uniform(0.02, 0.2, 4) * [-width, -height, width, height]
    box = loose.round().clip(0, truth.shape[::-1] * 2).astype(int).tolist()

    scribbles, inside, outside = np.zeros_like(truth), _depth(truth == OBJECT), _depth(truth == 0)
    size = np.sqrt((truth == OBJECT).sum())
    scribbles[_stroke(inside > 0.7 * inside.max(), inside > 0.3 * inside.max(), 0.7 * size, rng)] = 1
    near = (outside > min(15, outside.max() / 2)) & (ndimage.distance_transform_edt(truth == 0) < 30 + size / 2)
    for _ in range(rng.integers(2, 4)):
        apart = near * (ndimage.distance_transform_edt(scribbles != 2) if 2 in scribbles else 1)
        scribbles[_stroke(apart >= 0.6 * apart.max(), near, 0.3 * max(truth.shape), rng)] = 2
    return Cutout(image, truth, box, scribbles)


def _objects(maps: list[np.ndarray], most: int = 3) -> list[np.ndarray]:
    """Distinct regions of fair size that keep off the frame. Where there are several maps, two must agree on one."""
    found = []
    for regions in maps:
        frame = np.concatenate([regions[[0, -1]].ravel(), regions[:, [0, -1]].ravel()])
        inner = [k for k in np.unique(regions) if (frame == k).sum() < 1.2 * np.sqrt((regions == k).sum())]
        # People divide a figure into parts, so neighbouring inner regions also count as one.
        wholes, count = ndimage.label(np.isin(regions, inner) & (len(maps) > 1))
        masks = [wholes == k + 1 for k in range(count)] + [regions == k for k in inner]
        found.append([mask for mask in masks if 0.025 < mask.mean() < 0.5 and _depth(mask).max() > 12])

    def overlap(one, other):
        return (one & other).sum() / (one | other).sum()

    chosen = []
    for mask in sorted((mask for masks in found for mask in masks), key=np.sum, reverse=True):
        agreeing = sum(any(overlap(mask, other) > 0.85 for other in masks) for masks in found)
        if len(chosen) < most and agreeing >= min(2, len(maps)) and all(overlap(mask, x) < 0.3 for x in chosen):
            chosen.append(mask)
    return chosen


def _with_undecided_rim(region: np.ndarray) -> np.ndarray:
    rim = ndimage.maximum_filter(region, 3) != ndimage.minimum_filter(region, 3)
    return np.where(rim, UNDECIDED, region * OBJECT).astype(np.uint8)


def _stroke(starts: np.ndarray, allowed: np.ndarray, length: float, rng: np.random.Generator) -> np.ndarray:
    """The longest of a few straight strokes through one of `starts`, as far as it is `allowed`."""
    middle, strokes = rng.choice(np.argwhere(starts))[::-1], []
    for angle in rng.uniform(0, np.pi, 4):
        reach = length / 2 * np.array([np.cos(angle), np.sin(angle)])
        ends = np.rint([middle - reach, middle + reach]).astype(int).tolist()
        strokes.append((cv2.line(np.zeros(allowed.shape, np.uint8), *ends, 1, 3) > 0) & allowed)
    return max(strokes, key=np.sum)


def _depth(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
