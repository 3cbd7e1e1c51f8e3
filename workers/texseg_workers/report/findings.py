"""Go through a batch's jobs once, and keep the little of each that the page needs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from statistics import fmean

from texseg.classification.spec import LibrarySpec
from texseg.specs import Algorithm
from texseg_workers.errors import NotFoundError
from texseg_workers.jobs import SegmentJob, SegmentResult
from texseg_workers.models import describe_model
from texseg_workers.records import Record
from texseg_workers.refs import Ref
from texseg_workers.store import Store
from texseg_workers.sweeps import Value
from texseg_workers.tables import Spread, Tally, doubt_about, summarise
from texseg_workers.tasks import File, SegmentTask, one_page

ERRORS = ("error_rate", "undersegmentation_error")
"""The score that says how wrong a result is: for classes and cut-outs, and for superpixels."""

_MOST_MESSAGES = 40
_MOST_EXAMPLES = 5


@dataclass
class Entry:
    """One configuration."""

    number: int
    name: str
    spec: Algorithm
    """What its jobs ran, or what their model was fitted with."""
    model: str | None
    swept: dict[str, Value]
    tally: Tally = field(default_factory=Tally)
    classes: Spread = field(default_factory=Spread)

    def spread(self, name: str) -> Spread:
        return self.classes if name == "classes" else self.tally.spreads.get(name, Spread())


@dataclass(frozen=True, slots=True)
class Outcome:
    """What came of one configuration on one image."""

    job: Ref
    status: str
    error: tuple[str, float] | None = None
    """One of `ERRORS`, and its value."""
    milliseconds: float | None = None


@dataclass(frozen=True, slots=True)
class Case:
    """One image, or one page of a stack."""

    image: File
    page: int | None
    truth: File | None
    truth_ignore: int | None
    outcomes: dict[str, Outcome] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.image.name if self.page is None else f"{self.image.name}, page {self.page}"

    @property
    def mean_error(self) -> float:
        return fmean([outcome.error[1] for outcome in self.outcomes.values() if outcome.error] or [0])


@dataclass
class Messages:
    """Failures or warnings, counted by their text, with the first few jobs that had each."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    unlisted: int = 0

    def add(self, text: str, case: Case, entry: Entry) -> None:
        if text not in self.counts and len(self.counts) == _MOST_MESSAGES:
            self.unlisted += 1
            return
        self.counts[text] += 1
        if self.counts[text] <= _MOST_EXAMPLES:
            self.examples.setdefault(text, []).append((case.name, entry.name))


@dataclass
class Findings:
    entries: dict[str, Entry] = field(default_factory=dict)
    cases: dict[tuple[str, int | None], Case] = field(default_factory=dict)
    statuses: Counter[str] = field(default_factory=Counter)
    failures: Messages = field(default_factory=Messages)
    warnings: Messages = field(default_factory=Messages)
    versions: set[str] = field(default_factory=set)
    largest_image: int = 1
    """In pixels."""

    @property
    def doubt(self) -> str | None:
        return doubt_about(entry.tally for entry in self.entries.values())

    def note(self, record: Record, task: SegmentTask, store: Store) -> SegmentJob | None:
        """Take in one job, and return it unless its result has been deleted."""
        entry, case = self._entry(task, record.name, store), self._case(task)
        try:
            job = record.as_job(store)
        except FileNotFoundError:
            self._settle(case, entry, Outcome(record.name, "deleted"))
            return None
        assert isinstance(job, SegmentJob)
        self._settle(case, entry, Outcome(record.name, job.status, _error(job.result), job.timings_ms.compute))
        if job.status == "failed" and job.error:
            self.failures.add(job.error.detail.removeprefix(f"{task.image.name}: "), case, entry)
        if job.result:
            entry.classes.add(len(job.result.classes))
            self.largest_image = max(self.largest_image, job.result.width * job.result.height)
            self.versions.add(job.result.version)
            for warning in job.result.warnings:
                self.warnings.add(warning, case, entry)
        return job

    def _settle(self, case: Case, entry: Entry, outcome: Outcome) -> None:
        case.outcomes[entry.name] = outcome
        self.statuses[outcome.status] += 1

    def _entry(self, task: SegmentTask, job: Ref, store: Store) -> Entry:
        name = task.configuration or task.spec.algorithm
        if name not in self.entries:
            model = task.spec.model if task.spec.algorithm == "model" else None
            spec = (model and _fitted_spec(model, job, store)) or task.spec
            self.entries[name] = Entry(len(self.entries) + 1, name, spec, model, task.swept)
        return self.entries[name]

    def _case(self, task: SegmentTask) -> Case:
        page = one_page(task.spec.page)
        return self.cases.setdefault((task.image.path, page), Case(task.image, page, task.truth, task.truth_ignore))


def gather(records: Iterable[Record], store: Store) -> Findings:
    findings = Findings()

    def jobs() -> Iterator[SegmentJob]:
        for record in records:
            if isinstance(record.task, SegmentTask) and (job := findings.note(record, record.task, store)):
                yield job

    for name, tally in summarise(jobs()).items():
        findings.entries[name].tally = tally
    return findings


def _error(result: SegmentResult | None) -> tuple[str, float] | None:
    return next(((name, result.metrics[name]) for name in ERRORS if result and name in result.metrics), None)


def _fitted_spec(model: str, job: Ref, store: Store) -> Algorithm | None:
    try:
        spec = describe_model(store, job.sibling("models", model)).spec
    except (FileNotFoundError, NotFoundError):
        return None
    return None if isinstance(spec, LibrarySpec) else spec
