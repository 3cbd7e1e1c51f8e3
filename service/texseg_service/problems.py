"""Every error becomes a problem document here, and nowhere else."""

import logging
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from kombu.exceptions import OperationalError
from redis import RedisError
from starlette.exceptions import HTTPException

from texseg.errors import TexsegError
from texseg.schema import explain
from texseg.specs import ALGORITHMS
from texseg_service.schemas import FieldError, Problem
from texseg_workers.errors import failure_of

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"

_STATUSES = {
    "unauthorized": 401,
    "foreign-host": 403,
    "foreign-origin": 403,
    "no-result": 409,
    "too-large": 413,
    "queue-full": 429,
    "internal-error": 500,
    "worker-crashed": 500,
    "unavailable": 503,
    "disk-full": 507,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}, 503: {"Retry-After": "1"}}
_MOST_FIELD_ERRORS = 20
_NOT_A_FILE = "this part must be a file, not text; with curl, put @ before the file's name"


class Refusal(TexsegError):
    """An error of the type `code`. Any type that is not in the table above, nor a `…-not-found`, is a 422."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code


def problem(
    code: str,
    detail: str,
    *,
    status: int | None = None,
    errors: Iterable[FieldError] = (),
    headers: Mapping[str, str] | None = None,
) -> Response:
    status = status or (404 if code.endswith("not-found") else _STATUSES.get(code, 422))
    title, detail = code.replace("-", " ").capitalize(), detail[:2000].encode(errors="replace").decode()
    body = Problem(type=code, title=title, status=status, detail=detail, errors=list(errors))
    return Response(body.model_dump_json(), status, headers or _HEADERS.get(status), MEDIA_TYPE)


def handle_errors(app: FastAPI) -> None:
    for kind in (TexsegError, RequestValidationError, HTTPException, RedisError, OperationalError, OSError, Exception):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    match error:
        case RequestValidationError():
            errors = [_as_callers_name_it(each) for each in error.errors()[:_MOST_FIELD_ERRORS]]
            code = "invalid-spec" if errors[0]["loc"][:1] in (["spec"], ["specs"]) else "invalid-request"
            return problem(code, explain(errors), errors=map(_field_error, errors))
        case HTTPException(__cause__=OSError() as cause):  # FastAPI calls a full disk a malformed body
            return await _answer(request, cause)
        case HTTPException():
            code = "too-large" if error.status_code == 413 else HTTPStatus(error.status_code).phrase
            detail = f"{request.method} {request.url.path}: {error.detail}"
            return problem(code.lower().replace(" ", "-"), detail, status=error.status_code, headers=error.headers)
        case RedisError() | OperationalError():
            log.warning("Redis does not answer: %s", error)
            return problem("unavailable", "the job ledger (Redis) does not answer; try again shortly")
    failure = failure_of(error)
    if failure.type == "internal-error":
        log.error("request raised", exc_info=error)
    return problem(failure.type, failure.detail)


def _as_callers_name_it(error: Mapping[str, Any]) -> dict[str, Any]:
    """Without pydantic's steps through bodies and unions, which are in no request."""
    steps = error["loc"][1:] if error["loc"][0] in ("body", "query", "path", "header") else error["loc"]
    in_spec = bool(steps) and steps[0] in ("spec", "specs")
    tags = {*ALGORITHMS, "library"} if in_spec else set()
    tag = next((step for step in steps if step in tags), None)
    names = [step for step in steps if isinstance(step, int) or step.isidentifier()]
    if tag:
        names.remove(tag)
    message = _NOT_A_FILE if "Expected UploadFile" in error["msg"] else str(error["msg"])
    return {"loc": names, "msg": message.encode(errors="replace").decode()}


def _field_error(error: Mapping[str, Any]) -> FieldError:
    pointer = "/".join(["#", *map(str, error["loc"])])
    return FieldError(detail=error["msg"].removeprefix("Value error, "), pointer=pointer)
