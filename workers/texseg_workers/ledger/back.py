"""A worker's side of the ledger: claim, renew and end."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from redis import Redis

from texseg_workers.jobs import Failure, Status
from texseg_workers.ledger import CONNECTION, PREFIX, SCRIPT
from texseg_workers.records import LANES, Lane, Record
from texseg_workers.refs import Ref


@dataclass(frozen=True)
class Hold:
    """A job that one of a worker's processes took."""

    pid: int
    ref: Ref
    seconds: float | None = 0
    """For how long; None if the job is no longer its to run."""


class BackLedger:
    def __init__(self, url: str, worker: str) -> None:
        self._redis = Redis.from_url(url, **CONNECTION)
        self._script = self._redis.register_script(SCRIPT)
        self._worker = worker

    def claim(self, lane: Lane, pid: int) -> Record | None:
        reply = self._call("claim", lane=lane, pid=str(pid))
        return Record.from_reply(reply) if reply else None

    def report(self, hold: Hold, progress: float) -> None:
        self._call("report", pid=str(hold.pid), ref=str(hold.ref), progress=f"{progress:.3f}")

    def release(
        self, hold: Hold, outcome: Status | Literal["crashed"], failure: Failure | None = None
    ) -> Status | None:
        """Returns the job's status afterwards: another's word on it may have come first, or it may be gone."""
        error = failure.model_dump_json() if failure else ""
        status: Status | None = self._call(
            "release", pid=str(hold.pid), ref=str(hold.ref), outcome=outcome, error=error
        )
        return status

    def beat(self, *, ready: bool) -> tuple[list[Hold], dict[Lane, int]]:
        """Renew this worker's leases, and requeue anyone's that ran out. Returns its holds and the tickets wanted."""
        holds, tickets = self._call("beat", ready=ready)
        return (
            [Hold(int(pid), Ref.parse(ref), float(seconds) if seconds else None) for pid, ref, seconds in holds],
            dict(zip(LANES, tickets, strict=True)),
        )

    def expire(self) -> list[Ref]:
        """Forget some of what is past its time and not in use. Returns those whose folders are now to go."""
        return [Ref.parse(ref) for ref in self._call("expire")]

    def get(self, ref: Ref) -> Record | None:
        fields = self._redis.hgetall(f"{PREFIX}{ref}")
        return Record.model_validate(fields) if fields else None

    def _call(self, operation: str, **arguments: Any) -> Any:
        return self._script(args=[operation, json.dumps(arguments | {"worker": self._worker})])
