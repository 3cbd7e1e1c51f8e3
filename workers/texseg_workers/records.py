"""What the ledger holds of an image, a job or a batch."""

import json
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal, get_args

from pydantic import BaseModel

from texseg_workers.jobs import JOB, RESULT_FILE, Failure, Job, Status
from texseg_workers.refs import Ref
from texseg_workers.store import Store
from texseg_workers.tasks import TASK, Task

Lane = Literal["waiting", "background"]
"""Work that a caller is waiting for has processes of its own, so it never queues behind a batch."""
LANES: tuple[Lane, ...] = get_args(Lane)


class Record(BaseModel):
    """Times are seconds on Redis's clock, the only one that the hosts share."""

    ref: str
    body: str
    """JSON: a job's task, or what is known of an image or a batch."""
    order: int = 0
    created: float
    expires: float | None = None

    # A job's state.
    status: Status | None = None
    batch: str | None = None
    after: str | None = None
    progress: float = 0
    started: float | None = None
    ended: float | None = None
    error: str | None = None

    # A batch's jobs, counted.
    queued: int = 0
    running: int = 0
    succeeded: int = 0
    failed: int = 0
    cancelled: int = 0

    @classmethod
    def from_reply(cls, flat: list[str]) -> "Record":
        return cls.model_validate(dict(zip(flat[::2], flat[1::2], strict=True)))

    @property
    def name(self) -> Ref:
        return Ref.parse(self.ref)

    @property
    def is_live(self) -> bool:
        return self.status in ("queued", "running") or self.queued + self.running > 0

    @cached_property
    def task(self) -> Task:
        return TASK.validate_json(self.body)

    @property
    def failure(self) -> Failure | None:
        return Failure.model_validate_json(self.error) if self.error else None

    def public_fields(self) -> dict[str, Any]:
        return {"id": self.name.id, "created_at": _moment(self.created), "expires_at": _moment(self.expires)}

    def as_job(self, store: Store) -> Job:
        """Reads the result's file."""
        task, result = json.loads(self.body), None
        if self.status == "succeeded":
            result = json.loads((store.folder(self.name) / RESULT_FILE).read_bytes())
            result["links"] = {form: f"/jobs/{self.name.id}/{file}" for form, file in result["links"].items()}
        state = {
            "status": self.status,
            "progress": 1 if result else self.progress,
            "image_name": task.get("image", {}).get("name"),
            "batch_id": self.batch and Ref.parse(self.batch).id,
            "timings_ms": {"queue": _span(self.created, self.started), "compute": _span(self.started, self.ended)},
            "error": self.failure,
            "result": result,
        }
        return JOB.validate_python(task | self.public_fields() | state)


def _moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def _span(start: float | None, end: float | None) -> float | None:
    return None if start is None or end is None else round(1000 * (end - start), 1)
