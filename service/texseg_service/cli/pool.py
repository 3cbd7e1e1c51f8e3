"""Run a local batch's jobs in fresh processes, as every platform can."""

import logging
import multiprocessing
import signal
import time
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass

from texseg.errors import TexsegError
from texseg_service.cli.display import hush_decoders
from texseg_workers.errors import failure_of
from texseg_workers.jobs import Failure
from texseg_workers.performing import perform
from texseg_workers.records import Record
from texseg_workers.refs import Ref
from texseg_workers.store import Store
from texseg_workers.tasks import ExportTask, SegmentTask, Task

log = logging.getLogger(__name__)

_CRASH = Failure(type="worker-crashed", detail="a process died, most likely for lack of memory; try fewer --workers")

_rehearsed: set[str | None] = set()
"""The configurations whose kernels this process has loaded."""


@dataclass(frozen=True)
class Errand:
    ref: Ref
    task: SegmentTask
    store: Store
    exports: Sequence[str]
    timed: bool
    """Its time will be compared with others', so it must not include loading or compiling."""
    failed_fit: Failure | None

    def run(self) -> Record:
        started = time.time()
        if self.failed_fit:
            return recorded(self.ref, self.task, started, self.failed_fit)
        try:
            self.task.check(self.store)
            if self.timed and self.task.configuration not in _rehearsed:
                perform(self.task, self.store, self.ref)
                _rehearsed.add(self.task.configuration)
                started = time.time()
            perform(self.task, self.store, self.ref)
        except Exception as error:  # one bad file must not end the batch
            return recorded(self.ref, self.task, started, _failure(error))
        record = recorded(self.ref, self.task, started)
        for name in self.exports:
            with suppress(TexsegError):  # whoever asks for the missing file is told why
                perform(ExportTask(job=self.ref.id, source=self.task, name=name), self.store, self.ref)
        return record


def run_all(errands: Sequence[Errand], workers: int) -> Generator[Record]:
    """Each job's record, in order."""
    if (workers := min(workers, len(errands))) == 1:
        yield from map(Errand.run, errands)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield from map(_outcome, errands, [pool.submit(errand.run) for errand in errands])
    finally:
        for process in multiprocessing.active_children():  # after Ctrl-C, a running job is not waited for
            process.terminate()
        pool.shutdown()


def recorded(ref: Ref, task: Task, started: float, failure: Failure | None = None) -> Record:
    """The record of a job that has just ended."""
    return Record(
        ref=str(ref),
        body=task.model_dump_json(),
        status="failed" if failure else "succeeded",
        error=failure.model_dump_json() if failure else None,
        created=started,
        started=started,
        ended=time.time(),
    )


def _start_worker() -> None:
    import cv2

    hush_decoders()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(0)  # the processes fill the cores


def _outcome(errand: Errand, future: Future[Record]) -> Record:
    try:
        return future.result()
    except BrokenProcessPool:
        return recorded(errand.ref, errand.task, time.time(), _CRASH)


def _failure(error: Exception) -> Failure:
    failure = failure_of(error)
    if failure.type == "internal-error":
        log.error("texseg met an error of its own", exc_info=error)
    if isinstance(error, TexsegError):
        return failure
    return Failure(type=failure.type, detail=f"{type(error).__name__}: {error}")  # no server's paths to hide here
