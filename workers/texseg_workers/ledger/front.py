"""The API's side of the ledger: add, read, cancel and remove."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from texseg_workers.errors import KeyReusedError, QueueFullError
from texseg_workers.ledger import CONNECTION, PREFIX, SCRIPT
from texseg_workers.records import Lane, Record
from texseg_workers.refs import Ref
from texseg_workers.tasks import Task

Entry = dict[str, str | float]
"""The fields of a record that is yet to be made."""


def entry(ref: Ref, body: str, *, keep: float | None, index: str | None) -> Entry:
    """A record that is kept for `keep` seconds after its last use, and listed in `index`."""
    fields = {"ref": str(ref), "body": body, "keep": keep, "index": index}
    return {name: value for name, value in fields.items() if value is not None}


def job_entry(ref: Ref, task: Task, lane: Lane, *, keep: float | None, index: str | None, **links: Ref | None) -> Entry:
    """`links` may name the `batch` that holds the job, and the job that it runs `after`."""
    needs = {str(Ref.parse(file.path)) for file in task.files()} - {str(ref), str(links.get("batch"))}
    return entry(ref, task.model_dump_json(), keep=keep, index=index) | {
        "lane": lane,
        "algorithm": task.spec.algorithm if task.kind == "segment" else task.kind,
        "needs": " ".join(needs),
        **{name: str(link) for name, link in links.items() if link},
    }


@dataclass(frozen=True)
class Idempotency:
    key: str
    fingerprint: str
    """A hash of the request, which a retry must share."""


@dataclass(frozen=True)
class Receipt:
    ref: Ref
    """An earlier request's, if this one repeats it."""
    tickets: int
    """How many to send, so that workers wake for what was queued."""


@dataclass(frozen=True)
class Status:
    workers: int
    running: int
    depth: dict[str, str]
    history: dict[str, str]


class FrontLedger:
    def __init__(self, url: str, most_queued: int) -> None:
        # One more try replaces a connection that died with an earlier Redis.
        pool = BlockingConnectionPool.from_url(url, max_connections=64, retry=Retry(NoBackoff(), 1), **CONNECTION)
        self.redis = Redis.from_pool(pool)
        self._script = self.redis.register_script(SCRIPT)
        self._most_queued = most_queued

    async def create(self, entries: Sequence[Entry], once: Idempotency | None = None) -> Receipt:
        """Make all the records or none. The first stands for the request."""
        owner = Ref.parse(str(entries[0]["ref"])).owner
        outcome, ref, tickets = await self._call(
            "create",
            records=entries,
            jobs=sum("lane" in each for each in entries),
            most_queued=self._most_queued,
            key=once and f"{owner}/keys/{hashlib.sha256(once.key.encode()).hexdigest()}",
            fingerprint=once and once.fingerprint,
        )
        if outcome == "full":
            raise self._full()
        if outcome == "mismatch":
            raise KeyReusedError("this Idempotency-Key came with a different request before; use a new key for each")
        return Receipt(Ref.parse(ref), tickets)

    async def get(self, ref: Ref) -> Record:
        if fields := await self.redis.hgetall(f"{PREFIX}{ref}"):
            return Record.model_validate(fields)
        raise ref.not_found()

    async def page(self, index: str, limit: int, after: int | None, *, newest_first: bool = False) -> list[Record]:
        replies = await self._call("list", index=index, limit=limit, after=after, newest_first=newest_first)
        return [Record.from_reply(reply) for reply in replies]

    async def amend(self, ref: Ref, body: str) -> None:
        await self._call("amend", ref=str(ref), body=body)

    async def cancel(self, ref: Ref, *, only_queued: bool = False) -> None:
        """Stop a job, or a batch's jobs. What has ended stays as it is."""
        await self._call("cancel", ref=str(ref), only_queued=only_queued)

    async def retry(self, batch: Ref) -> Receipt:
        """Queue a batch's failed and cancelled jobs again."""
        if (tickets := await self._call("retry", ref=str(batch), most_queued=self._most_queued)) < 0:
            raise self._full()
        return Receipt(batch, tickets)

    async def remove(self, ref: Ref) -> list[Ref]:
        """Forget a record, and a batch's jobs with it. Returns those whose folders are now to go."""
        if removed := await self._call("remove", ref=str(ref)):
            return [Ref.parse(each) for each in removed]
        raise ref.not_found()

    async def status(self) -> Status:
        workers, running, *tables = await self._call("status")
        return Status(workers, running, *(dict(zip(flat[::2], flat[1::2], strict=True)) for flat in tables))

    async def _call(self, operation: str, **arguments: Any) -> Any:
        given = {name: value for name, value in arguments.items() if value is not None}  # Lua takes null as true
        return await self._script(args=[operation, json.dumps(given)])

    def _full(self) -> QueueFullError:
        return QueueFullError(
            f"you may have {self._most_queued:,} jobs queued at once; wait for some to end, or cancel"
        )
