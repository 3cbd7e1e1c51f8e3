"""`texseg classify` and `texseg synthesize`."""

from pathlib import Path, PurePosixPath
from typing import Any

from texseg.errors import TexsegError
from texseg.io.tables import csv_lines
from texseg.results import Naming
from texseg.specs import Algorithm, parse_spec
from texseg.synthesis.spec import SynthesisSpec
from texseg_service.cli import exports
from texseg_service.cli.session import Session, is_service_trouble
from texseg_service.cli.specs import only, read_specs
from texseg_workers.errors import InvalidRequestError, failure_of
from texseg_workers.jobs import TEXTURE_FILE, ClassifyResult
from texseg_workers.tasks import File, SegmentTask, SynthesizeTask

_COLUMNS = ("file", "class", "name", "score", "recognised", "runner_up", "error")


def classify(
    run: Session, arguments: list[str], library: str, regions: str | None, page: int | None, output: Path | None
) -> None:
    spec = None if regions is None else parse_spec({"page": page} | only(read_specs(regions)))
    run.check_model(library)
    images = run.images(arguments)
    run.check_outputs([output] if output else [])
    rows: list[tuple[object, ...]] = []
    documents: list[dict[str, Any]] = []
    with run.display.working("Classifying") as progress:
        for done, image in enumerate(images, 1):
            try:
                result = _classified(run, image, library, spec, page)
            except TexsegError as error:
                if len(images) == 1 or "model" in error.code or is_service_trouble(error):
                    raise
                run.fail(str(error))
                rows.append((image.name, *[None] * 5, str(error)))
                documents.append({"file": image.name, "error": failure_of(error).model_dump()})
            else:
                namings = result.classes.items() if spec else [(None, result)]
                rows += [(image.name, label, *_verdict(naming), None) for label, naming in namings]
                documents.append({"file": image.name} | result.model_dump(mode="json", exclude={"links"}))
            progress(done / len(images))
    run.display.table(_COLUMNS[:-1], (row[:-1] for row in rows), whole=output is None)
    if output:
        run.write(output, (line.encode() for line in csv_lines(_COLUMNS, rows)))
        run.display.line(f"Wrote {output}")
    run.display.json({"images": documents})


def _classified(run: Session, image: File, library: str, spec: Algorithm | None, page: int | None) -> ClassifyResult:
    subject = run.backend.segment(SegmentTask(spec=spec, image=image), lambda _: None) if spec else image
    result = run.backend.classify(subject, library, page).result
    assert result
    return result


def _verdict(naming: Naming | ClassifyResult) -> tuple[object, ...]:
    best, *others = naming.ranking
    return best.name, round(best.score, 3), "yes" if naming.recognised else "no", others[0].name if others else None


def synthesize(run: Session, sample: str, spec: SynthesisSpec, mask: str | None, output: Path | None) -> None:
    task = SynthesizeTask(spec=spec, image=run.find.file(sample), mask=run.find.optional(mask))
    output = output or Path(f"{PurePosixPath(task.image.name).stem}.{TEXTURE_FILE}")
    if output.suffix.lower() != ".png":
        raise InvalidRequestError(f"{output} must end in .png; pixels that a PNG cannot hold go to a TIFF beside it")
    run.check_outputs([output])
    with run.display.working("Synthesizing") as progress:
        job = run.backend.synthesize(task, progress)
        targets = {output: TEXTURE_FILE}
        if exports.offers(job, exports.EXACT_TEXTURE_FILE):
            targets[output.with_suffix(".tiff")] = exports.EXACT_TEXTURE_FILE
        for path, name in targets.items():
            run.write(path, [run.backend.file(job, name)])
    assert job.result
    run.display.warn(job.result.warnings)
    verdicts = (each for each in job.result.metrics.items() if not each[0].startswith(("sample_", "result_")))
    run.display.table(("quality check", "value"), verdicts)
    run.display.line(f"Wrote {', '.join(map(str, targets))}")
    run.display.json(job.model_dump(mode="json", exclude={"result": {"links"}}) | {"files": list(map(str, targets))})
