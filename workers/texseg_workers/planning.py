"""Turn a batch's files and specs into its jobs. The service and the local commands share this."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from texseg.errors import InvalidSpecError, LimitError, TexsegError
from texseg.io.header import check_page, read_header
from texseg.pipelines.spec import BaseSpec, check_count_is_known
from texseg.pipelines.stored.spec import ModelSpec
from texseg.results import Header
from texseg.specs import Algorithm, parse_fit_spec
from texseg_workers.errors import InvalidRequestError
from texseg_workers.refs import Ref
from texseg_workers.store import Store
from texseg_workers.sweeps import Configuration
from texseg_workers.tasks import File, FitTask, SegmentTask, check_covers, one_page

MAX_JOBS = 20_000
_MAX_TASK_BYTES = 128 * 2**20
_CLUSTERED_IMAGES = 12
_CLUSTERED_PIXELS = 48_000_000


@dataclass(frozen=True)
class PlannedJob:
    ref: Ref
    task: SegmentTask | FitTask
    after: Ref | None = None
    """The fit whose model it uses."""


@dataclass(frozen=True)
class BatchRequest:
    images: Sequence[File]
    configurations: Sequence[Configuration]
    truths: Sequence[File] = ()
    truth_ignore: int | None = None
    scribbles: Sequence[File] = ()
    samples: list[File] = field(default_factory=list)
    mask: File | None = None
    fit: bool = False
    """Fit a model for each configuration first, and label every image with it."""


@dataclass(frozen=True)
class _Case:
    image: File
    header: Header | None
    """None if the file is unreadable: its jobs fail, and the batch goes on."""
    truth: File | None
    scribbles: File | None


def plan_batch(request: BatchRequest, store: Store, owner: str) -> list[PlannedJob]:
    """Any fits, and then a job for each image, configuration and page."""
    if not request.images:
        raise InvalidRequestError("the batch has no image; send `images`, a zip as `archive`, or `image_ids`")
    cases = _cases(request, store)
    _check(request, cases)
    _check_mask(request.mask, cases, store)
    fits = [
        PlannedJob(Ref.new(owner, "jobs"), _fit_task(request, cases, each.spec)) if request.fit else None
        for each in request.configurations
    ]
    jobs = [fit for fit in fits if fit]
    for case in cases:
        for configuration, fit in zip(request.configurations, fits, strict=True):
            spec = _using_model(configuration.spec, fit.ref) if fit else configuration.spec
            for paged in _on_each_page(spec, case.header):
                task = SegmentTask(
                    spec=paged,
                    image=case.image,
                    truth=case.truth,
                    truth_ignore=request.truth_ignore,
                    scribbles=case.scribbles if _takes_scribbles(spec) else None,
                    samples=request.samples if _is_taught(spec) else [],
                    mask=request.mask,
                    configuration=configuration.name,
                    swept=configuration.swept,
                )
                jobs.append(PlannedJob(Ref.new(owner, "jobs"), task, fit.ref if fit else None))
    return jobs


def paired(images: Sequence[File], companions: Sequence[File], part: str) -> list[File | None]:
    """For each image, the companion with its folder and stem, or else the only one with its stem."""
    by_key: dict[str, list[File]] = {}
    whole_keys = {_pairing_keys(image)[0] for image in images}
    for companion in companions:
        whole, stem = _pairing_keys(companion)
        for key in {whole} if whole in whole_keys else {whole, stem}:  # `a/x` is not also the map of `b/x`
            by_key.setdefault(key, []).append(companion)
    matches = [next((by_key[key] for key in _pairing_keys(image) if key in by_key), []) for image in images]
    for image, found in zip(images, matches, strict=True):
        if len(found) > 1:
            raise InvalidRequestError(f"{len(found)} of the {part} have the stem of {image.name!r}; rename them")
    used = {found[0].path for found in matches if found}
    if stray := next((companion for companion in companions if companion.path not in used), None):
        raise InvalidRequestError(f"{stray.name!r} of the {part} has no image; they are paired by the name's stem")
    return [found[0] if found else None for found in matches]


def _pairing_keys(file: File) -> tuple[str, str]:
    name = PurePosixPath(file.name.casefold())
    return str(name.parent / name.stem), name.stem


def _cases(request: BatchRequest, store: Store) -> list[_Case]:
    truths = paired(request.images, request.truths, "truths")
    scribbles = paired(request.images, request.scribbles, "scribbles")
    cases = []
    for image, truth, marks in zip(request.images, truths, scribbles, strict=True):
        try:
            header = read_header(image.locate(store))
        except TexsegError:
            header = None
        if header:
            check_covers(header, "truth", truth, store)
            check_covers(header, "scribbles", marks, store)
        cases.append(_Case(image, header, truth, marks))
    return cases


def _check(request: BatchRequest, cases: list[_Case]) -> None:
    specs = [each.spec for each in request.configurations]
    pages = sum(case.header.pages if case.header else 1 for case in cases)
    counts = [pages if spec.page == "all" else len(cases) for spec in specs]
    if sum(counts) > MAX_JOBS:
        raise LimitError(f"the batch would have {sum(counts):,} jobs, and the most is {MAX_JOBS:,}; split it")
    samples = 0 if request.fit else sum(len(sample.model_dump_json()) for sample in request.samples)
    if (
        sum(count * (len(spec.model_dump_json()) + samples) for spec, count in zip(specs, counts, strict=True))
        > _MAX_TASK_BYTES
    ):
        raise LimitError("the specs and samples are too large to repeat for so many images; split the batch")
    # Each spec takes the marks that it can use, so that taught and untaught methods can be compared.
    for spec in specs:
        check_count_is_known(spec, has_truth=bool(request.truths))
        spec.check_guidance(
            has_scribbles=bool(request.scribbles) and (_takes_scribbles(spec) or not any(map(_takes_scribbles, specs))),
            has_samples=bool(request.samples) and (_is_taught(spec) or not any(map(_is_taught, specs))),
        )
        if _is_taught(spec) and not (request.fit or request.samples or all(case.scribbles for case in cases)):
            raise InvalidSpecError("only some images have scribbles; set `fit` to learn from those and label all")


def _check_mask(mask: File | None, cases: list[_Case], store: Store) -> None:
    """A mask that suits only some images fails the others alone."""
    sizes = {(case.header.width, case.header.height): case.header for case in cases if case.header}
    if len(sizes) == 1:
        check_covers(sizes.popitem()[1], "mask", mask, store)


def _is_taught(spec: BaseSpec) -> bool:
    return spec.kind == "taught" and spec.learns


def _takes_scribbles(spec: BaseSpec) -> bool:
    return spec.kind == "object" or _is_taught(spec)


def _fit_task(request: BatchRequest, cases: list[_Case], spec: Algorithm) -> FitTask:
    first_page = spec.model_copy(update={"page": 0}) if spec.page == "all" else spec
    parse_fit_spec(first_page)  # refuses an algorithm that has nothing to fit
    if not _is_taught(spec):
        return FitTask(spec=first_page, images=_spread(cases, first_page), mask=request.mask, skip_unreadable=True)
    marked = [(case.image, case.scribbles) for case in cases if case.scribbles]
    images, scribbles = [image for image, _ in marked], [marks for _, marks in marked]
    return FitTask(spec=first_page, images=images, scribbles=scribbles, samples=request.samples, mask=request.mask)


def _spread(cases: list[_Case], spec: BaseSpec) -> list[File]:
    """Images of the usual kind from all through the batch, as many as a fit can hold. An odd one then fails alone."""
    usable = [(case.image, case.header) for case in cases if case.header and _suits(spec, case.header)]
    usual = statistics.mode(header.channels for _, header in usable) if usable else None
    sizes = [(image, header.width * header.height) for image, header in usable if header.channels == usual]
    count = min(len(sizes), _CLUSTERED_IMAGES, max(1, _CLUSTERED_PIXELS // max((size for _, size in sizes), default=1)))
    return [sizes[turn * len(sizes) // count][0] for turn in range(count)]


def _suits(spec: BaseSpec, header: Header) -> bool:
    try:
        spec.check_size(header.width, header.height, header.channels)
        check_page(header, one_page(spec.page))
    except TexsegError:
        return False
    return True


def _using_model(spec: Algorithm, fit: Ref) -> ModelSpec:
    return ModelSpec(model=fit.id, **spec.model_dump(include=BaseSpec.model_fields.keys() - {"algorithm"}))


def _on_each_page(spec: Algorithm, header: Header | None) -> Iterator[Algorithm]:
    if spec.page != "all":
        yield spec
    else:
        yield from (spec.model_copy(update={"page": page}) for page in range(header.pages if header else 1))
