"""`texseg train`."""

from pathlib import Path

from texseg.specs import parse_fit_spec
from texseg_service.cli.finding import companions
from texseg_service.cli.options import Marks, Method
from texseg_service.cli.session import Session
from texseg_service.cli.specs import only, spec_fields
from texseg_workers.errors import InvalidRequestError
from texseg_workers.tasks import File, FitTask


def train(run: Session, arguments: list[str], method: Method, marks: Marks, extend: str | None, output: Path) -> None:
    if not (arguments or marks.samples) or (marks.scribbles and not arguments):
        raise InvalidRequestError("give --samples, or images with --scribbles, or images alone to cluster")
    default = "library" if extend else "learned" if marks.scribbles or marks.samples else "auto"
    spec = parse_fit_spec(only(spec_fields(method, default=default)))
    if extend:
        run.check_model(extend)
    scribbles, samples = run.find.maps(marks.scribbles or []), run.find.samples(marks.samples or [])
    mask, images = run.find.optional(marks.mask), run.images(arguments) if arguments else []
    if scribbles := companions(images, scribbles, "scribbles"):
        marked = {each.name for each in scribbles}
        images = [image for image in images if image.name in marked]
    run.check_outputs([output])

    task = FitTask(spec=spec, images=images, scribbles=scribbles, samples=samples, mask=mask, extend=extend)
    with run.display.working("Training") as progress:
        model = run.backend.fit(task, progress)
        run.write(output, [run.backend.model_file(model.id)])

    run.display.warn(model.warnings)
    if method.names and (count := len(method.names.split(","))) != len(model.classes):
        run.display.note(f"--names has {count} name(s) for {len(model.classes)} classes; check which has which")
    paints = _paints(scribbles)
    rows = (
        (
            each.label,
            paints.get(str(each.label)),
            each.name,
            None if each.held_out_accuracy is None else f"{each.held_out_accuracy:.1%}",
        )
        for each in model.classes
    )
    run.display.table(("class", "painted in", "name", "held-out accuracy"), rows)
    run.display.line(f"Wrote {output}" + (f"; on the server, its id is {model.id}" if run.server else ""))
    run.display.json(model.model_dump(mode="json") | {"id": model.id if run.server else None, "files": [str(output)]})


def _paints(scribbles: list[File]) -> dict[str, str]:
    from texseg.io.label_maps import paint_names

    return paint_names(*(each.path for each in scribbles))
