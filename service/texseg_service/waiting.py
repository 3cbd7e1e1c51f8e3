"""Wake the requests that wait for a job or a batch to end."""

import asyncio
import re
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from redis import RedisError

from texseg_workers.ledger import ENDED_CHANNEL
from texseg_workers.ledger.front import FrontLedger
from texseg_workers.records import Record
from texseg_workers.refs import Ref

DEFAULT_WAIT, LONGEST_WAIT = 60, 600
_RECHECK_SECONDS = 1  # pub/sub drops what is published while it reconnects


@dataclass(frozen=True)
class Preference:
    """A `Prefer` header (RFC 7240)."""

    wait: int | None
    respond_async: bool

    @classmethod
    def parse(cls, header: str) -> "Preference":
        wait = re.search(r'(?:^|,)\s*wait\s*=\s*"?([0-9]{1,9})', header, re.IGNORECASE)
        respond_async = re.search(r"(?:^|,)\s*respond-async\s*(?:[,;]|$)", header, re.IGNORECASE)
        return cls(min(int(wait[1]), LONGEST_WAIT) if wait else None, bool(respond_async))

    def seconds(self, default: int) -> int:
        return self.wait if self.wait is not None else 0 if self.respond_async else default

    def headers(self, *, accepted: bool) -> dict[str, str]:
        applied = ["respond-async"] * (self.respond_async and accepted) + [f"wait={self.wait}"] * (
            self.wait is not None
        )
        return {"Vary": "Prefer, Accept"} | ({"Preference-Applied": ", ".join(applied)} if applied else {})


class Waiters:
    def __init__(self, ledger: FrontLedger) -> None:
        self._ledger = ledger
        self._alarms: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
        self.closing_time = float("inf")
        """When the server is stopping, every wait ends by then."""

    async def listen(self) -> None:
        while True:
            with suppress(RedisError):
                async with self._ledger.redis.pubsub() as channel:
                    await channel.subscribe(ENDED_CHANNEL)
                    while True:
                        message = await channel.get_message(ignore_subscribe_messages=True, timeout=5)
                        for alarm in self._alarms.get(message["data"], ()) if message else ():
                            alarm.set()
            await asyncio.sleep(0.25)

    async def until_ended(self, ref: Ref, seconds: float) -> Record:
        """The record once it has ended, or as it is after `seconds`. A wait outlasts a restart of Redis."""
        deadline, alarm, alarms = time.monotonic() + seconds, asyncio.Event(), self._alarms[str(ref)]
        alarms.add(alarm)
        try:
            record = await self._ledger.get(ref)
            while record.is_live and (left := min(deadline, self.closing_time) - time.monotonic()) > 0:
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(left, _RECHECK_SECONDS)):
                        await alarm.wait()
                alarm.clear()
                with suppress(RedisError):
                    record = await self._ledger.get(ref)
            return record
        finally:
            alarms.remove(alarm)
            if not alarms:
                del self._alarms[str(ref)]
