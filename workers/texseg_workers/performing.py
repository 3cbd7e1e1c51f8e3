"""Carry out a task: read its files, call the library, store the result. The local commands call this too."""

from contextlib import nullcontext, suppress
from functools import partial

from texseg.classification.library import classify, name_classes
from texseg.errors import InvalidImageError
from texseg.fitting import fit
from texseg.io.exports import EXPORTS
from texseg.io.preview import preview_png
from texseg.model import Model
from texseg.segmenting import segment
from texseg.synthesis.synthesizing import synthesize
from texseg_workers.cache import ArrayCache
from texseg_workers.inputs import Inputs
from texseg_workers.jobs import REPORT_FILE, RESULT_FILE, ClassifyResult, FitResult
from texseg_workers.outputs import Files, load_segmentation, model_files, segmentation_files, synthesis_files
from texseg_workers.records import Record
from texseg_workers.refs import Ref
from texseg_workers.store import Store
from texseg_workers.tasks import ClassifyTask, FitTask, SegmentTask, Task, one_page


def perform(task: Task, store: Store, job: Ref) -> None:
    """Running a task again writes the same files, so a job that a crash repeats still has one result."""
    inputs, model = Inputs(store, job), job.sibling("models", job.id)
    match task.kind:
        case "segment":
            store.write(job, _segment(task, inputs, store))
        case "fit":
            fitted = _fit(task, inputs)
            store.write(model, model_files(fitted, model.id))
            result = FitResult(model_id=model.id, **dict(fitted.description))
            store.write(job, {RESULT_FILE: result.model_dump_json().encode()})
        case "classify":
            store.write(job, {RESULT_FILE: _classify(task, inputs).model_dump_json().encode()})
        case "synthesize":
            made = synthesize(inputs.picture(task.image, task.spec.page), task.spec, mask=inputs.mask(task.mask))
            store.write(job, synthesis_files(made))
        case "export":
            source = job.sibling("jobs", task.job)
            picture = partial(inputs.picture, task.source.image, one_page(task.source.spec.page))
            store.write(source, {task.name: EXPORTS[task.name](load_segmentation(store.folder(source)), picture)})
        case "preview":
            preview = preview_png(inputs.picture(task.image, task.page), task.longest_side)
            store.write(Ref.parse(task.image.path), {task.name: preview})
        case "report":
            from texseg_workers.report import render_report

            with task.listing.locate(store).open("rb") as lines:
                store.write(job, {REPORT_FILE: render_report(map(Record.model_validate_json, lines), store).encode()})
        case "import":
            store.write(model, model_files(Model.load(task.file.locate(store)), model.id))


def _segment(task: SegmentTask, inputs: Inputs, store: Store) -> Files:
    page = one_page(task.spec.page)
    cache = ArrayCache(store, Ref.parse(task.image.path), page) if task.reuse else None
    spec = task.spec
    if task.configuration and task.scribbles and spec.kind == "taught" and not task.samples:
        # A colour's number depends on which others its map has, so across a batch only its name is the same.
        spec = spec.model_copy(update={"class_names": inputs.paint_names(task.scribbles) | spec.class_names})
    result = segment(
        inputs.picture(task.image, page, cache),
        spec,
        mask=inputs.mask(task.mask),
        scribbles=inputs.scribbles([task.scribbles])[0] if task.scribbles else None,
        samples=inputs.samples(task.samples),
        truth=inputs.labels(task.truth),
        truth_ignore=task.truth_ignore,
        model=inputs.model(task.spec.model) if task.spec.algorithm == "model" else None,
        cache=cache,
    )
    return segmentation_files(result)


def _fit(task: FitTask, inputs: Inputs) -> Model:
    pictures = []
    for image in task.images:
        with suppress(InvalidImageError) if task.skip_unreadable else nullcontext():
            pictures.append(inputs.picture(image, task.page))
    return fit(
        task.spec,
        images=pictures,
        scribbles=inputs.scribbles(task.scribbles),
        samples=inputs.samples(task.samples),
        mask=inputs.mask(task.mask),
        extend=inputs.model(task.extend) if task.extend else None,
    )


def _classify(task: ClassifyTask, inputs: Inputs) -> ClassifyResult:
    picture, library, labels = (
        inputs.picture(task.image, task.page),
        inputs.model(task.model),
        inputs.labels(task.labels),
    )
    classes = {} if labels is None else name_classes(picture, labels, library)
    return ClassifyResult(**dict(classify(picture, library)), classes=classes)
