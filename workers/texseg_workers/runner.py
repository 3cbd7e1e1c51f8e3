"""What one worker process does with a ticket: claim a job, run it, end it, and go on until its lane is empty."""

import ctypes
import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from redis import RedisError

from texseg import progress
from texseg_workers.errors import failure_of
from texseg_workers.jobs import Failure, Status
from texseg_workers.ledger.back import BackLedger, Hold
from texseg_workers.performing import perform
from texseg_workers.records import Lane, Record
from texseg_workers.refs import Ref
from texseg_workers.store import Store

log = logging.getLogger(__name__)
Result = TypeVar("Result")

_REPORT_SECONDS = 0.25


@dataclass(frozen=True)
class Runner:
    ledger: BackLedger
    store: Store
    lane: Lane
    stopping: ctypes.c_bool
    """Shared with the supervisor, which sets it to drain."""

    def drain_lane(self) -> None:
        while not self.stopping.value and (job := _patiently(partial(self.ledger.claim, self.lane, os.getpid()))):
            self._run(job)

    def _run(self, job: Record) -> None:
        hold, start = Hold(os.getpid(), job.name), time.monotonic()
        failure = self._inherited_failure(job)
        try:
            if failure is None:
                with progress.listening(self._reporter(hold)):
                    perform(job.task, self.store, job.name)
        except Exception as error:
            failure = failure_of(error)
            if failure.type == "internal-error":
                log.exception("job raised", extra={"job": hold.ref.id})
        outcome: Status = "failed" if failure else "succeeded"
        status = _patiently(partial(self.ledger.release, hold, outcome, failure))
        if status is None:  # deleted meanwhile, so nothing else would remove what it wrote
            self.store.remove(hold.ref)
        if status in (None, "cancelled"):
            self.store.remove(hold.ref.sibling("models", hold.ref.id))
        seconds = round(time.monotonic() - start, 4)
        log.info("job ended", extra={"job": hold.ref.id, "owner": hold.ref.owner, "status": status, "seconds": seconds})

    def _inherited_failure(self, job: Record) -> Failure | None:
        fit = _patiently(partial(self.ledger.get, Ref.parse(job.after))) if job.after else None
        if fit is None or fit.failure is None:
            return None
        return Failure(type=fit.failure.type, detail=f"the batch's model could not be fitted: {fit.failure.detail}")

    def _reporter(self, hold: Hold) -> Callable[[float], None]:
        due = time.monotonic() + _REPORT_SECONDS

        def report(fraction: float) -> None:
            nonlocal due
            if time.monotonic() >= due:
                with suppress(RedisError):
                    self.ledger.report(hold, fraction)
                due = time.monotonic() + _REPORT_SECONDS

        return report


def _patiently(call: Callable[[], Result]) -> Result:
    """Outwait a Redis that is restarting, so that finished work is not thrown away."""
    while True:
        with suppress(RedisError):
            return call()
        time.sleep(0.25)
