"""`texseg worker`: keeps the Celery pools running, renews their leases, and stops jobs from outside.

A thread inside a busy process could be trusted with neither: a compiled loop cannot be interrupted.
"""

import ctypes
import gc
import logging
import multiprocessing
import os
import secrets
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.process import BaseProcess

import psutil
from kombu.exceptions import OperationalError
from redis import RedisError

from texseg.errors import TexsegError
from texseg_workers.children import run_pool, run_sweeper
from texseg_workers.jobs import Failure
from texseg_workers.ledger.back import BackLedger, Hold
from texseg_workers.records import LANES
from texseg_workers.runner import Runner
from texseg_workers.settings import WorkerSettings
from texseg_workers.tickets import celery_app, send_tickets
from texseg_workers.warm_up import warm_up

log = logging.getLogger(__name__)

_BEAT_SECONDS = 0.25
_CRASHED = Failure(
    type="worker-crashed",
    detail="this job ended its worker three times, most likely for want of memory; try a smaller image",
)


class Supervisor:
    def __init__(self, settings: WorkerSettings) -> None:
        self._settings = settings
        self._forks = multiprocessing.get_context("fork")
        self._ledger, store = BackLedger(settings.redis, secrets.token_hex(8)), settings.store
        self._celery = celery_app(settings.redis)
        self._stopping = self._forks.RawValue(ctypes.c_bool, False)
        self._ready: dict[str, ctypes.c_bool] = {lane: self._forks.RawValue(ctypes.c_bool, False) for lane in LANES}
        self._targets: dict[str, Callable[[], None]] = {"sweeper": partial(run_sweeper, self._ledger, store)} | {
            lane: partial(run_pool, settings, Runner(self._ledger, store, lane, self._stopping), self._ready[lane])
            for lane in LANES
        }
        self._children: dict[str, BaseProcess] = {}
        self._unwanted: set[Hold] = set()
        self._deadline = 0.0
        self._redis_was_away = False

    def run(self) -> None:
        warm_up()
        gc.freeze()  # the forks then share these pages, and their collections skip them
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._begin_stopping())
        while not self._stopping.value:
            self._revive_children()
            self._beat()
            time.sleep(_BEAT_SECONDS)
        while self._beat() and time.monotonic() < self._deadline:
            time.sleep(_BEAT_SECONDS)
        self._end_children()

    def _begin_stopping(self) -> None:
        """Running jobs get time to end, unless the signal comes twice."""
        self._deadline = 0 if self._stopping.value else time.monotonic() + self._settings.drain_seconds
        self._stopping.value = True

    def _revive_children(self) -> None:
        for name, target in self._targets.items():
            if child := self._children.get(name):
                if child.is_alive():
                    continue
                log.error("the %s process ended with code %s; starting another", name, child.exitcode)
                _kill_group(child)
                if name in self._ready and not self._ready[name].value and (child.exitcode or 0) > 0:
                    self._end_children()
                    raise TexsegError("a pool of workers cannot start; the lines above say why")
                if name in self._ready:
                    self._ready[name].value = False
            self._children[name] = self._forks.Process(target=target, name=name)
            self._children[name].start()

    def _end_children(self) -> None:
        for child in self._children.values():
            _kill_group(child)
            child.join()
        with suppress(RedisError):  # otherwise their leases run out
            for hold in self._ledger.beat(ready=False)[0]:
                self._ledger.release(hold, "queued")

    def _beat(self) -> list[Hold]:
        """Returns the jobs that are running here."""
        ready = not self._stopping.value and all(flag.value for flag in self._ready.values())
        try:
            holds, tickets = self._ledger.beat(ready=ready)
            family = {child.pid: child for child in psutil.Process().children(recursive=True)} if holds else {}
            for hold in holds:
                self._inspect(hold, family.get(hold.pid))
            for lane, wanted in tickets.items():  # a crash can lose a ticket
                send_tickets(self._celery, lane, min(wanted, self._settings.workers))
        except (RedisError, OperationalError) as error:
            if not self._redis_was_away:
                log.warning("Redis does not answer, so work waits: %s", error)
            self._redis_was_away = True
            return []
        self._redis_was_away = False
        self._unwanted = {hold for hold in holds if hold.seconds is None}
        return holds

    def _inspect(self, hold: Hold, process: psutil.Process | None) -> None:
        memory = _resident_megabytes(process)
        if process is None or memory is None:
            log.warning("a process died with its job", extra={"job": hold.ref.id})
            self._ledger.release(hold, "crashed", _CRASHED)
        elif failure := self._reason_to_stop(hold, memory):
            log.warning("stopping a job: %s", failure.detail, extra={"job": hold.ref.id})
            with suppress(psutil.NoSuchProcess):
                process.kill()
            self._ledger.release(hold, "failed", failure)

    def _reason_to_stop(self, hold: Hold, memory: float) -> Failure | None:
        seconds, megabytes = self._settings.job_seconds, self._settings.job_memory_mb
        if hold.seconds is None:
            # One beat's grace lets a short job end by itself, which is cheaper than a new process.
            return Failure(type="cancelled", detail="it was cancelled") if hold in self._unwanted else None
        if hold.seconds > seconds:
            detail = f"the job ran for over {seconds:g} s; send a smaller one, or raise TEXSEG_JOB_SECONDS"
            return Failure(type="job-timed-out", detail=detail)
        if memory > megabytes:
            detail = f"the job needed over {megabytes} MiB; send a smaller image, or raise TEXSEG_JOB_MEMORY_MB"
            return Failure(type="out-of-memory", detail=detail)
        return None


def _resident_megabytes(process: psutil.Process | None) -> float | None:
    """None if the process is dead."""
    with suppress(psutil.NoSuchProcess):
        if process is not None and process.status() != psutil.STATUS_ZOMBIE:
            return float(process.memory_info().rss / 2**20)
    return None


def _kill_group(child: BaseProcess) -> None:
    assert child.pid is not None
    with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
        os.killpg(child.pid, signal.SIGKILL)
    child.kill()
