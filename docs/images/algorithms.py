"""Draw algorithms.jpg, beside this file, from generated pictures and those that ship with scikit-image."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage import data

from texseg import segment
from texseg.io.colours import PALETTE
from texseg.io.overlay import as_rgb, overlay

SIDE, SHOWN, GAP, HEADING = 384, 240, 8, 24


def mosaic():
    """Four textures in wavy quarters, and a sample of each from the corner that the mosaic does not use."""
    textures = np.stack([data.brick(), data.grass(), data.gravel(), data.brick().T])[:, ::2, ::2]
    rows, columns = np.indices(textures.shape[1:])
    quarter = 2 * (rows + 15 * np.sin(columns / 30) > 128) + (columns + 15 * np.sin(rows / 33) > 128)
    near, far = np.s_[:112], np.s_[-112:]
    corners = [(far, far), (far, near), (near, far), (near, near)]
    return textures[quarter, rows, columns], [each[corner] for each, corner in zip(textures, corners, strict=True)]


def noisy_blobs():
    rng = np.random.default_rng(3)
    truth = ndimage.gaussian_filter(rng.normal(size=(4, SIDE, SIDE)), (0, 28, 28)).argmax(axis=0)
    return rng.normal(50 + 50 * truth, 38).clip(0, 255).astype(np.uint8)


def stained_tissue():
    """A micrograph, with strokes on the pale tissue and on the brown glands."""
    strokes = Image.new("L", (SIDE, SIDE))
    lines = {1: [(160, 255, 200, 350), (220, 275, 330, 250)], 2: [(50, 50, 170, 190), (25, 220, 95, 340)]}
    for label, ends in lines.items():
        for line in ends:
            ImageDraw.Draw(strokes).line(line, label, width=7)
    return data.immunohistochemistry()[:SIDE, :SIDE], np.array(strokes)


def result(image, algorithm, scribbles=None, samples=None, **settings):
    labels = segment(image, {"algorithm": algorithm} | settings, scribbles=scribbles, samples=samples).labels
    return overlay(image, labels, tinted=algorithm != "slic")


def panels():
    """A title, what is given and what comes back."""
    textures, samples = mosaic()
    yield "auto: no settings", textures, result(textures, "auto")
    yield "gabor: 4 classes", textures, result(textures, "gabor", classes=4)

    framed = [np.pad(sample, 8, constant_values=255) for sample in samples]
    for algorithm in ("learned", "ftcm"):
        swatches = np.block([framed[:2], framed[2:]])
        yield f"{algorithm}: a sample of each class", swatches, result(textures, algorithm, samples=samples)

    tissue, strokes = stained_tissue()
    marked = np.where(strokes[..., None] > 0, np.array(PALETTE, np.uint8)[strokes], tissue)
    yield "learned: four strokes", marked, result(tissue, "learned", scribbles=strokes)

    blobs = noisy_blobs()
    yield "fuzzy: 4 classes", blobs, result(blobs, "fuzzy", classes=4)

    cup, box, clicks = data.coffee()[:SIDE, 100 : 100 + SIDE], (62, 10, 320, 315), [(190, 100), (190, 225), (120, 275)]
    pen = ImageDraw.Draw(boxed := Image.fromarray(cup))
    pen.rectangle(box, outline=PALETTE[1], width=4)
    for click in clicks:
        pen.circle(click, 8, PALETTE[1], "white", 2)
    points = [{"x": x, "y": y} for x, y in clicks]
    yield "graphcut: a box and three clicks", np.array(boxed), result(cup, "graphcut", box=box, points=points)

    portrait = data.astronaut()[:SIDE, 40 : 40 + SIDE]
    yield "slic: 150 superpixels", portrait, result(portrait, "slic", superpixels=150)


def main():
    pairs = list(panels())
    across, down = 2 * SHOWN + 4 * GAP, HEADING + SHOWN + GAP
    sheet = Image.new("RGB", (2 * across - 3 * GAP, -(-len(pairs) // 2) * down - GAP), "white")
    for place, (title, *pictures) in enumerate(pairs):
        left, top = place % 2 * across, place // 2 * down
        ImageDraw.Draw(sheet).text((left, top + 2), title, "black", font_size=16)
        for turn, picture in enumerate(pictures):
            shown = Image.fromarray(as_rgb(picture)).resize((SHOWN, SHOWN), Image.Resampling.LANCZOS)
            sheet.paste(shown, (left + turn * (SHOWN + GAP), top + HEADING))
    sheet.save(Path(__file__).with_suffix(".jpg"), quality=78, optimize=True)


if __name__ == "__main__":
    main()
