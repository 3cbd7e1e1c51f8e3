"""No request waits for the compiler. This runs as a script too, since it needs a process that has compiled nothing."""

import gc
import io
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tifffile

from tests.pictures import HALVES, ROWS, noisy_stripes
from texseg.io.formats import FORMATS
from texseg.specs import ALGORITHMS, parse_fit_spec, parse_spec
from texseg.synthesis.spec import SynthesisSpec
from texseg_workers.performing import perform
from texseg_workers.refs import Ref
from texseg_workers.store import Store
from texseg_workers.tasks import ClassifyTask, ExportTask, File, FitTask, SegmentTask, SynthesizeTask
from texseg_workers.warm_up import warm_up

GREY = noisy_stripes()
COLOUR = np.dstack([GREY, noisy_stripes(1) // 2, noisy_stripes(2)])
STROKES = np.where(ROWS % 32 < 3, HALVES + 1, 0).astype(np.uint8)
IMAGES = [GREY, COLOUR, GREY.astype(np.uint16) * 9, COLOUR / np.float32(7), np.dstack([COLOUR, COLOUR[::-1]])]


def test_no_job_compiles_after_the_warm_up():
    run = subprocess.run(
        [sys.executable, "-m", __name__], cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False
    )
    assert (run.returncode, run.stdout) == (0, ""), run.stderr


def compiled():
    kernels = (each for each in gc.get_objects() if type(each).__name__ == "CPUDispatcher")
    return {f"{each.py_func.__module__}.{each.__name__}{types}" for each in kernels for types in each.signatures}


class Desk:
    def __init__(self, root):
        self.store = Store(root)

    def file(self, pixels, name="image.tif"):
        ref, content = Ref.new("owner", "images"), io.BytesIO()
        photometric = "rgb" if pixels.shape[2:] == (3,) else "minisblack"
        tifffile.imwrite(content, pixels, photometric=photometric, planarconfig="contig" if pixels.ndim == 3 else None)
        self.store.write(ref, {"input": content.getvalue()})
        return File(path=f"{ref}/input", name=name)

    def run(self, task):
        perform(task, self.store, job := Ref.new("owner", "jobs"))
        return job.id


def segment_with(desk, spec, pixels, zoom=1, **parts):
    def enlarged(array):
        return np.tile(array, (zoom, zoom, 1)[: array.ndim])

    marks = desk.file(enlarged(STROKES)) if spec.kind == "taught" and spec.learns else None
    task = SegmentTask(spec=spec, image=desk.file(enlarged(pixels)), scribbles=marks, **parts)
    return desk.run(task), task


def do_every_kind_of_job(desk):
    samples = [desk.file(COLOUR[:, :80], "a.tif"), desk.file(COLOUR[:, 80:], "b.tif")]
    for name, algorithm in ALGORITHMS.items():
        if name == "model":
            continue
        default, *others = algorithm.variations()
        for spec in others:
            segment_with(desk, spec, COLOUR)
        for pixels in IMAGES:
            segment_with(desk, default, pixels, truth=desk.file(HALVES), reuse=True)
        segment_with(desk, default, COLOUR, mask=desk.file(np.uint8(ROWS > 9)))
        job, task = segment_with(desk, default, COLOUR, zoom=9, reuse=True)
        desk.run(task)  # from the cache
        for form in set(FORMATS) - {"confidence.png"}:
            desk.run(ExportTask(job=job, source=task, name=form))
        if default.learns:
            parts = {"samples" if default.kind == "taught" else "images": samples}
            model = desk.run(FitTask(spec=default, **parts))
            segment_with(desk, parse_spec({"algorithm": "model", "model": model}), COLOUR)
    library = desk.run(FitTask(spec=parse_fit_spec("library"), samples=samples))
    desk.run(ClassifyTask(model=library, image=desk.file(COLOUR), labels=desk.file(HALVES + 1)))
    for spec in SynthesisSpec.variations():
        for pixels in IMAGES[:3]:
            desk.run(SynthesizeTask(spec=spec.model_copy(update={"tileable": True}), image=desk.file(pixels)))
        desk.run(SynthesizeTask(spec=spec, image=desk.file(COLOUR), mask=desk.file(np.uint8(ROWS == 60))))


if __name__ == "__main__":
    warm_up()
    warm = compiled()
    assert warm
    with tempfile.TemporaryDirectory() as folder:
        do_every_kind_of_job(Desk(Path(folder)))
    sys.stdout.write("\n".join(sorted(compiled() - warm)))
