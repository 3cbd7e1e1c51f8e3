"""Send a request until it gets a final answer, and turn a refusal into an exception."""

import random
import time
import uuid
from collections.abc import Mapping
from itertools import count
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from texseg.errors import TexsegError
from texseg_service.schemas import Problem

Body = TypeVar("Body", bound=BaseModel)

_TRY_AGAIN = (429, 502, 503, 504)
_TIMEOUT = httpx.Timeout(660, connect=10)  # the service may work on an export for 600 s before it replies
_FIRST_CONTACT_SECONDS = 2  # an address that has never answered is more likely wrong than restarting
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5


class ServiceError(TexsegError):
    """The service refused a request, or a job failed. `code` is the problem's type, such as `invalid-image`."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.detail)
        self.problem, self.code = problem, problem.type

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problem,)


class UnreachableError(TexsegError):
    """No texseg service answers at the address."""

    code = "unreachable"


class Connection:
    def __init__(self, url: str, key: str | None, patience: float, transport: httpx.BaseTransport | None) -> None:
        headers = {"Authorization": f"Bearer {key.strip()}"} if key else {}
        try:
            address = httpx.URL(url if "://" in url else f"http://{url}")
        except httpx.InvalidURL as error:
            raise UnreachableError(f"{url!r} is not an address like http://localhost:8000 ({error})") from error
        self.http = httpx.Client(base_url=address, headers=headers, timeout=_TIMEOUT, transport=transport)
        self._patience, self._has_answered = patience, False

    def read(self, kind: type[Body], method: str, path: str, **options: Any) -> Body:
        reply = self.send(method, path, **options)
        try:
            return kind.model_validate_json(reply.content)
        except ValidationError as error:
            raise UnreachableError(f"{reply.url} does not answer as this release of texseg does") from error

    def send(
        self, method: str, path: str, *, headers: Mapping[str, str] | None = None, stream: bool = False, **content: Any
    ) -> httpx.Response:
        """Every attempt at a POST has the same idempotency key, so the work is done once."""
        once = {"Idempotency-Key": str(uuid.uuid4())} if method == "POST" else {}
        failing_since = None
        for attempt in count():
            request = self.http.build_request(method, path, headers={**once, **(headers or {})}, **content)
            pause = min(_FIRST_PAUSE * 2 ** min(attempt, 10), _LONGEST_PAUSE) * random.uniform(0.5, 1)
            failure: TexsegError
            try:
                reply = self.http.send(request, stream=stream)
            except httpx.TransportError as error:
                failure = UnreachableError(f"no answer from {self.http.base_url} ({error}); is `texseg serve` running?")
                failure.__cause__ = error
                self._has_answered |= not isinstance(error, httpx.ConnectError | httpx.UnsupportedProtocol)
            else:
                self._has_answered = True
                deleted_by_a_lost_attempt = method == "DELETE" and attempt > 0 and reply.status_code == 404
                if reply.is_success or deleted_by_a_lost_attempt:
                    return reply
                failure = ServiceError(_problem(reply))
                if reply.status_code not in _TRY_AGAIN:
                    break
                if (asked := reply.headers.get("retry-after", "")).isdecimal():
                    pause += int(asked)
            failing_since = failing_since or time.monotonic()
            patience = self._patience if self._has_answered else min(self._patience, _FIRST_CONTACT_SECONDS)
            if time.monotonic() + pause > failing_since + patience:
                break
            time.sleep(pause)
        raise failure


def _problem(reply: httpx.Response) -> Problem:
    try:
        return Problem.model_validate_json(reply.read())
    except ValidationError:  # a proxy's page, or some other program's
        detail = f"{reply.url} answered {reply.status_code} {reply.reason_phrase}, and not as texseg does"
        return Problem(type="about:blank", title=reply.reason_phrase, status=reply.status_code, detail=detail)
