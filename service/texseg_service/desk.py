"""What the routes share: one caller's way to hand in work, wait for it, and fetch what it made."""

import asyncio
import json
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from celery import Celery
from fastapi import Depends, Request
from kombu.exceptions import OperationalError

from texseg.errors import TexsegError
from texseg_service.forms import refuse_repeated_parts
from texseg_service.intake import Intake
from texseg_service.problems import Refusal
from texseg_service.settings import Settings
from texseg_service.waiting import LONGEST_WAIT, Preference, Waiters
from texseg_workers.errors import InvalidRequestError
from texseg_workers.ledger.front import Entry, FrontLedger, Idempotency, job_entry
from texseg_workers.models import model_path
from texseg_workers.records import Lane, Record
from texseg_workers.refs import Kind, Ref
from texseg_workers.store import Store
from texseg_workers.tasks import File, Task
from texseg_workers.tickets import send_tickets

Made = TypeVar("Made")

_CHORE_SECONDS = 3600  # how long a chore's record outlives a request that abandoned it


@dataclass(frozen=True)
class Backend:
    """What one API process holds for its whole life."""

    settings: Settings
    ledger: FrontLedger
    store: Store
    waiters: Waiters
    celery: Celery


@dataclass(frozen=True)
class Submission:
    """The records that a request makes, and its fields as text, by which a retry is known."""

    entries: Sequence[Entry]
    fields: str


class Desk:
    def __init__(self, request: Request) -> None:
        backend: Backend = request.app.state.backend
        self.settings, self.ledger, self.store = backend.settings, backend.ledger, backend.store
        self.waiters, self._celery = backend.waiters, backend.celery
        self.request, self.owner = request, str(request.scope["owner"])
        self.preference = Preference.parse(",".join(request.headers.getlist("prefer")))
        self._retry_key = request.headers.get("idempotency-key", "").strip('" ') if request.method == "POST" else ""
        self._loop = asyncio.get_running_loop()

    def from_thread(self, call: Coroutine[Any, Any, Made]) -> Made:
        """Await, from code that runs in a thread."""
        return asyncio.run_coroutine_threadsafe(call, self._loop).result()

    def ref(self, kind: Kind, identifier: str) -> Ref:
        return Ref(self.owner, kind, identifier)

    def index(self, kind: Kind) -> str:
        return f"{self.owner}/{kind}"

    def intake(self, kind: Kind) -> Intake:
        return Intake(Ref.new(self.owner, kind), self.store, self.settings)

    async def record(self, kind: Kind, identifier: str) -> Record:
        return await self.ledger.get(self.ref(kind, identifier))

    async def upload(self, image_id: str) -> File:
        return File.model_validate(json.loads((await self.record("images", image_id)).body)["file"])

    async def optional_upload(self, image_id: str | None) -> File | None:
        return None if image_id is None else await self.upload(image_id)

    def model_file(self, identifier: str) -> Path:
        return model_path(self.store, self.ref("models", identifier))

    async def accept(self, intake: Intake, take_in: Callable[[], Submission]) -> Ref:
        """Store a request's files, durably, and record it. A retry gets the first request's `Ref`."""

        def prepare() -> tuple[Submission, Idempotency | None]:
            submission = take_in()
            fields = f"{self.request.url.path} {submission.fields}"
            return submission, Idempotency(self._retry_key, intake.fingerprint(fields)) if self._retry_key else None

        try:
            submission, once = await asyncio.to_thread(prepare)
        except Exception:
            await asyncio.to_thread(intake.discard)
            raise
        try:
            receipt = await self.ledger.create(submission.entries, once)
        except TexsegError:  # after any other error the record may exist, and need its files
            await asyncio.to_thread(intake.discard)
            raise
        await self.wake("waiting" if submission.entries[0].get("lane") == "waiting" else "background", receipt.tickets)
        # The sync overlaps the work, and ends before any reply promises the files.
        await asyncio.to_thread(intake.make_durable if receipt.ref == intake.ref else intake.discard)
        return receipt.ref

    async def wake(self, lane: Lane, tickets: int) -> None:
        if tickets:
            with suppress(OperationalError):  # the supervisor sends those that are missing
                await asyncio.to_thread(send_tickets, self._celery, lane, tickets)

    async def submit(self, build: Callable[[Intake], Task], seconds: float, *, listed: bool = True) -> Record:
        """Make a job, and wait for it for up to `seconds`. `build` runs in a thread."""
        intake = self.intake("jobs")

        def take_in() -> Submission:
            task = build(intake)
            task.check(self.store)
            keep, index = (self.settings.keep_seconds, self.index("jobs")) if listed else (_CHORE_SECONDS, None)
            entry = job_entry(intake.ref, task, "waiting" if seconds else "background", keep=keep, index=index)
            return Submission([entry], str(entry["body"]))

        return await self._attend(await self.accept(intake, take_in), seconds)

    async def chore(self, build: Callable[[Intake], Task], collect: Callable[[Ref], Made]) -> Made:
        """Have a worker make a file, in a job that the caller never sees."""
        job = await self.submit(build, LONGEST_WAIT, listed=False)
        try:
            if job.is_live:
                raise Refusal("unavailable", "no worker could take this in time; try again shortly")
            require_success(job)
            return await asyncio.to_thread(collect, job.name)
        finally:
            if not self._retry_key:
                await self.remove(job.name)

    async def remove(self, ref: Ref) -> None:
        await asyncio.to_thread(self.store.remove, *await self.ledger.remove(ref))

    async def _attend(self, job: Ref, seconds: float) -> Record:
        """Wait. A caller that hangs up cancels a job that has not started, unless its key says it will be back."""
        if not seconds or self._retry_key:
            return await self.waiters.until_ended(job, seconds)

        async def cancel_on_hang_up() -> None:
            while (await self.request.receive())["type"] != "http.disconnect":
                pass
            await self.ledger.cancel(job, only_queued=True)

        watch = asyncio.create_task(cancel_on_hang_up())
        try:
            return await self.waiters.until_ended(job, seconds)
        finally:
            watch.cancel()


def require_success(job: Record) -> None:
    if job.failure:
        raise Refusal(job.failure.type, job.failure.detail)
    if job.status != "succeeded":
        raise Refusal("no-result", f"the job is {job.status}, so it has no result{'; wait for it' * job.is_live}")


def one_of(**parts: object) -> None:
    if sum(value is not None for value in parts.values()) != 1:
        raise InvalidRequestError(f"send exactly one of {' and '.join(f'`{name}`' for name in parts)}")


async def _desk(request: Request) -> Desk:
    await refuse_repeated_parts(request)
    return Desk(request)


CallerDesk = Annotated[Desk, Depends(_desk)]
