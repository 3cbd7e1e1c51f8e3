"""The processes that a supervisor forks, once it is warm: a Celery pool for each lane, and the sweeper."""

import ctypes
import os
import signal
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress

from billiard.util import set_pdeathsig
from celery import signals
from celery.exceptions import SecurityWarning
from celery.worker.consumer import Consumer
from kombu import Connection
from redis import RedisError

from texseg_workers.ledger.back import BackLedger
from texseg_workers.refs import Ref
from texseg_workers.runner import Runner
from texseg_workers.settings import WorkerSettings
from texseg_workers.store import Store
from texseg_workers.tickets import TICKET, celery_app, queue_name

_BACKGROUND_NICENESS = 10  # a tenth of a contended core: clicks stay quick, and batches still move
_ORPHAN_SCAN_SECONDS = 3600


class _EagerConsumer(Consumer):  # type: ignore[misc]
    def ensure_connected(self, connection: Connection) -> Connection:
        """Celery's own waits grow to 30 s, for which work would stand still after Redis is back."""
        return connection.ensure_connection(interval_start=0.25, interval_step=0.25, interval_max=1)


def run_pool(settings: WorkerSettings, runner: Runner, ready: ctypes.c_bool) -> None:
    _detach()
    if runner.lane == "background":
        os.nice(_BACKGROUND_NICENESS)
    app = celery_app(settings.redis)

    @app.task(name=TICKET)  # type: ignore[untyped-decorator]
    def ticket() -> None:
        runner.drain_lane()

    signals.setup_logging.connect(lambda **_: None, weak=False)  # tells Celery to leave our logging alone
    signals.worker_ready.connect(lambda **_: setattr(ready, "value", True), weak=False)
    warnings.simplefilter("ignore", SecurityWarning)  # about running as root, which is the operator's choice
    app.Worker(
        hostname=f"{runner.lane}-{os.getpid()}",
        queues=[queue_name(runner.lane)],
        concurrency=settings.workers,
        pool="prefork",
        consumer_cls=_EagerConsumer,
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    ).start()


def run_sweeper(ledger: BackLedger, store: Store) -> None:
    """Remove what has expired, and folders that a crash left without a record."""
    _detach()
    suspects: set[Ref] = set()
    next_scan = time.monotonic() + _ORPHAN_SCAN_SECONDS
    while True:
        with suppress(RedisError):
            while expired := ledger.expire():
                store.remove(*expired)
            if time.monotonic() > next_scan:
                # A folder is written before its record, so it must be without one in two scans running.
                orphans = set(unrecorded(ledger, store))
                store.remove(*orphans & suspects)
                suspects, next_scan = orphans, time.monotonic() + _ORPHAN_SCAN_SECONDS
        time.sleep(1)


def unrecorded(ledger: BackLedger, store: Store) -> Iterator[Ref]:
    for kind in ("images", "jobs", "batches"):
        yield from (ref for ref in store.refs(kind) if ledger.get(ref) is None)


def _detach() -> None:
    """Take orders from the supervisor alone, not from its terminal, and never outlive it."""
    os.setpgid(0, 0)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform == "linux":
        set_pdeathsig(signal.SIGKILL)
