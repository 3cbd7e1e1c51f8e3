"""Run everything once before the workers fork, so that no request waits for the compiler."""

import ctypes
import logging
import platform
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module

import cv2
import numpy as np

from texseg.arrays import Bytes
from texseg.classification import library
from texseg.fitting import fit
from texseg.io import exports
from texseg.io.decode import read_image
from texseg.io.preview import encode_image
from texseg.pipelines.base import pipeline_for
from texseg.pipelines.spec import BaseSpec
from texseg.segmenting import segment
from texseg.specs import ALGORITHMS
from texseg.synthesis import synthesizing
from texseg_workers.outputs import segmentation_files

log = logging.getLogger(__name__)

_ROWS, _COLUMNS = np.mgrid[:48, :64]
_HALVES = (_COLUMNS >= 32).astype(np.uint8)


def warm_up() -> None:
    cv2.setNumThreads(0)  # its thread pool would not survive the fork
    _keep_freed_memory()
    start = time.monotonic()
    for step in _steps():
        try:
            step()
        except Exception:  # one algorithm's fault must not keep the others from serving
            log.exception("warming up failed")
    log.info("warm", extra={"seconds": round(time.monotonic() - start, 1)})


def _keep_freed_memory() -> None:
    """By default glibc hands each freed array back to the kernel, and the next job pays to fault it in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt, trim_threshold, mmap_threshold = ctypes.CDLL(None).mallopt, -1, -3
        mallopt(mmap_threshold, 30 * 2**20)
        mallopt(trim_threshold, 192 * 2**20)


def _steps() -> Iterator[Callable[[], None]]:
    stripes = 100 + 80 * np.sin(np.where(_HALVES, _ROWS, _COLUMNS)) + 40 * _HALVES
    colour = (stripes[..., None] + np.random.default_rng(0).uniform(0, 30, (*stripes.shape, 3))).astype(np.uint8)
    for name, algorithm in ALGORITHMS.items():
        if name != "model":  # which runs the others' pipelines
            default, *others = algorithm.variations()
            yield from (partial(_exercise, spec, colour[..., 0]) for spec in (default, *others))
            yield partial(_exercise_fully, default, colour)
    yield from (exports.warm_up, library.warm_up, synthesizing.warm_up)


def _exercise(spec: BaseSpec, image: Bytes) -> None:
    scribbles = _HALVES + 1 if spec.kind == "taught" else None
    segmentation_files(segment(read_image(encode_image(image)), spec, scribbles=scribbles, truth=_HALVES))


def _exercise_fully(spec: BaseSpec, image: Bytes) -> None:
    if spec.learns:
        model = fit(spec, images=[image], scribbles=[_HALVES + 1] if spec.kind == "taught" else [])
        segment(image, model, mask=_ROWS > 0)
    else:
        _exercise(spec, image)
    # A pipeline's own `warm_up` reaches the kernels that only large or unusual images do.
    getattr(import_module(type(pipeline_for(spec)).__module__), "warm_up", lambda: None)()
