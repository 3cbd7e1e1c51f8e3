"""What a command needs of the place where its work runs. A model goes by what the user called it: a file, or an id."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Protocol

from texseg.specs import Algorithm
from texseg_workers.jobs import ClassifyJob, SegmentJob, StoredModel, SynthesizeJob
from texseg_workers.planning import BatchRequest
from texseg_workers.sweeps import Sweep
from texseg_workers.tasks import File, FitTask, SegmentTask, SynthesizeTask

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Order:
    """A batch, with the specs and the sweep that its configurations came from."""

    request: BatchRequest
    specs: Sequence[Algorithm]
    sweep: Sweep


class Backend(Protocol):
    """A single job that fails raises a `TexsegError`; a batch's jobs carry their own."""

    def segment(self, task: SegmentTask, progress: Progress) -> SegmentJob: ...

    def fit(self, task: FitTask, progress: Progress) -> StoredModel: ...

    def classify(self, subject: File | SegmentJob, library: str, page: int | None) -> ClassifyJob: ...

    def synthesize(self, task: SynthesizeTask, progress: Progress) -> SynthesizeJob: ...

    def batch(self, order: Order, exports: Sequence[str], progress: Progress, *, timed: bool) -> Generator[SegmentJob]:
        """The jobs once they have ended, image by image. `exports` are those that will be asked for."""

    def report(self) -> bytes:
        """`report.html` of the last batch."""

    def file(self, job: SegmentJob | SynthesizeJob, name: str) -> bytes: ...

    def model_file(self, identifier: str) -> bytes:
        """A model that `fit` or `batch` made."""

    def close(self) -> None: ...


def with_model_ids(spec: Algorithm, identify: Callable[[str], str]) -> Algorithm:
    return spec.model_copy(update={"model": identify(spec.model)}) if spec.algorithm == "model" else spec
