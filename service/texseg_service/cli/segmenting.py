"""`texseg segment`, and the reading of options that it shares with `batch` and `compare`."""

from pathlib import Path, PurePosixPath

from texseg.specs import parse_spec
from texseg_service.cli import exports
from texseg_service.cli.backend import Order
from texseg_service.cli.batches import run_batch
from texseg_service.cli.finding import companions
from texseg_service.cli.options import Batching, Marks, Method, Truths
from texseg_service.cli.session import Session
from texseg_service.cli.specs import read_sweep, spec_fields
from texseg_workers.errors import InvalidRequestError
from texseg_workers.jobs import LABELS_FILE, SegmentResult
from texseg_workers.planning import BatchRequest
from texseg_workers.sweeps import configurations
from texseg_workers.tasks import SegmentTask

_MAIN_SCORES = ("error_rate", "adjusted_rand_index", "iou", "boundary_f")


def read_order(
    run: Session,
    arguments: list[str],
    method: Method,
    models: list[str] | None,
    marks: Marks,
    truths: Truths,
    batching: Batching,
) -> Order:
    default = "learned" if marks.scribbles or marks.samples else "auto"
    specs = [parse_spec(fields) for fields in spec_fields(method, models or [], default=default)]
    run.keep_spec_files(method)
    sweep = read_sweep(batching.sweep or [])
    for spec in specs:
        if spec.algorithm == "model":
            run.check_model(spec.model)
    known, scribbles = run.find.maps(truths.truth or []), run.find.maps(marks.scribbles or [])
    samples, mask = run.find.samples(marks.samples or []), run.find.optional(marks.mask)
    images = run.images(arguments)
    request = BatchRequest(
        images=images,
        configurations=configurations(specs, sweep),
        truths=companions(images, known, "truths", shared=True),
        truth_ignore=truths.truth_ignore,
        scribbles=companions(images, scribbles, "scribbles"),
        samples=samples,
        mask=mask,
        fit=batching.fit,
    )
    if len(known) == 1 < len(request.truths):
        run.display.note(
            f"{known[0].name} is the only truth, so all {len(request.truths):,} images are scored against it"
        )
    return Order(request, specs, sweep)


def segment(run: Session, order: Order, outputs: list[str], extra: list[str]) -> None:
    request, (spec, *other_specs) = order.request, order.specs
    if len(request.images) > 1 or other_specs or spec.page == "all":
        if len(outputs) > 1 or not all(map(_is_folder, outputs)):
            raise InvalidRequestError("there are several images, pages or specs, so --output must be one folder")
        run_batch(run, order, Path(outputs[0] if outputs else "results"), extra, comparing=False)
        return
    task = SegmentTask(
        spec=spec,
        image=request.images[0],
        truth=next(iter(request.truths), None),
        truth_ignore=request.truth_ignore,
        scribbles=next(iter(request.scribbles), None),
        samples=request.samples,
        mask=request.mask,
    )
    targets = _targets(PurePosixPath(task.image.name).stem, outputs or ["."], extra)
    run.check_outputs(targets)
    with run.display.working("Segmenting") as progress:
        job = run.backend.segment(task, progress)
        for path, export in list(targets.items()):
            if exports.offers(job, export):
                run.write(path, [run.backend.file(job, export)])
            else:
                run.fail(f"{path} was not written: {spec.algorithm} gives no {targets.pop(path)}")
    assert job.result
    _show(run, job.result)
    run.display.line(f"Wrote {', '.join(map(str, targets)) or 'nothing'}")
    as_given = job.model_copy(update={"spec": spec}).model_dump(mode="json", exclude={"result": {"links"}})
    run.display.json(as_given | {"files": list(map(str, targets))})


def _is_folder(output: str) -> bool:
    return output.endswith(("/", "\\")) or Path(output).is_dir() or not Path(output).suffix


def _targets(stem: str, outputs: list[str], extra: list[str]) -> dict[Path, str]:
    """The export that goes to each path. Those without a path of their own go beside the first."""
    paths = [Path(output, f"{stem}.{LABELS_FILE}") if _is_folder(output) else Path(output) for output in outputs]
    beside = {paths[0].with_name(f"{stem}.{export}"): export for export in exports.chosen(extra)[1:]}
    return {path: exports.held_by(path) for path in paths} | beside


def _show(run: Session, result: SegmentResult) -> None:
    run.display.warn(result.warnings)
    area = f"area ({result.pixel_size.unit}²)" if result.pixel_size else "area"
    rows = (
        (
            each.label,
            None if each.name == str(each.label) else each.name,
            each.pixels,
            f"{each.fraction:.1%}",
            each.area,
        )
        for each in result.classes
    )
    run.display.table(("class", "name", "pixels", "share", area), rows)
    if scores := [f"{name} {result.metrics[name]:.4f}" for name in _MAIN_SCORES if name in result.metrics]:
        run.display.line(", ".join(scores))
