"""What the examples share: their arguments, their generated pictures, and the call to `texseg compare`."""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage


def arguments(description, images):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="a new folder for the images and results")
    parser.add_argument("--images", type=int, default=images, help=f"how many to generate (default: {images})")
    parsed = parser.parse_args()
    if parsed.folder.exists() and any(parsed.folder.iterdir()):
        parser.error(f"{parsed.folder} is not empty")
    return parsed


def blobs(rng, classes, side):
    """A map of smooth regions, numbered from 0."""
    return ndimage.gaussian_filter(rng.normal(size=(classes, side, side)), (0, side / 8, side / 8)).argmax(axis=0)


def as_bytes(unit):
    return np.rint(255 * unit.clip(0, 1))


def save(folder, name, **parts):
    """Write each part as `folder/part/name.png`. An image and its truth are paired by that name."""
    for part, pixels in parts.items():
        (folder / part).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / part / f"{name}.png")


def compare(folder, options, output="results"):
    """Print and run `texseg compare` on the folder's images and truths."""
    command = f"texseg compare images --truth truths {options} --output {output}"
    print(f"$ {command}", flush=True)
    subprocess.run([sys.executable, "-m", "texseg_service", *shlex.split(command)[1:]], cwd=folder, check=True)
