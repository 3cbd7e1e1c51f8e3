"""How jobs, files and lists are sent, and how OpenAPI describes them."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from fastapi import Query, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from starlette.datastructures import Headers
from starlette.staticfiles import NotModifiedResponse
from starlette.types import Receive, Scope, Send

from texseg_service.desk import Desk, require_success
from texseg_service.schemas import Page
from texseg_service.waiting import DEFAULT_WAIT
from texseg_workers.records import Record

PageT = TypeVar("PageT", bound=Page[Any])

_BINARY = {"schema": {"type": "string", "format": "binary"}}
_OBJECT = {"schema": {"type": "object", "additionalProperties": True}}


def header(name: str, description: str) -> dict[str, Any]:
    return {"name": name, "in": "header", "schema": {"type": "string"}, "description": description}


RETRY_KEY = header("Idempotency-Key", "Any unique text. A retry with it gets what the first request made.")
LONG_POLL = {"parameters": [header("Prefer", "`wait=N` replies when it has ended, or after N seconds (600 at most).")]}


def files_of(*media_types: str) -> dict[str, Any]:
    """The options of a route that sends a file."""
    content = {each.partition(";")[0]: _OBJECT if each.endswith("json") else _BINARY for each in media_types}
    return {"response_class": Response, "responses": {200: {"description": "The file.", "content": content}}}


def makes_job(model: type[BaseModel], *, png: bool = False) -> dict[str, Any]:
    """The options of a route that makes a job and waits for it."""
    prefer = f"The reply waits {DEFAULT_WAIT} s for the result; `wait=N` up to 600 s; `respond-async` not at all."
    done = {"description": "The finished job" + ("; with `Accept: image/png`, its picture." if png else ".")}
    return {
        "response_model": model,
        "responses": {
            200: done | ({"content": {"image/png": _BINARY}} if png else {}),
            202: {"model": model, "description": "The job has not ended; poll its `Location`."},
        },
        "openapi_extra": {"parameters": [header("Prefer", prefer), RETRY_KEY]},
    }


async def job_reply(desk: Desk, job: Record, picture: str | None = None) -> Response:
    """202 while it runs; then its failure, or the job, or its `picture` to a caller that asks for a PNG."""
    headers = desk.preference.headers(accepted=job.is_live) | {"Location": f"/jobs/{job.name.id}"}
    wants_png = picture is not None and "image/png" in desk.request.headers.get("accept", "")
    if job.failure or (wants_png and not job.is_live):
        require_success(job)
        png = await asyncio.to_thread((desk.store.folder(job.name) / str(picture)).read_bytes)
        return Response(png, headers=headers, media_type="image/png")
    body = await asyncio.to_thread(lambda: job.as_job(desk.store).model_dump_json())
    return Response(body, 202 if job.is_live else 200, headers, "application/json")


class _Download(FileResponse):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self.headers["etag"] in Headers(scope=scope).get("if-none-match", ""):
            return await NotModifiedResponse(self.headers)(scope, receive, send)
        return await super().__call__(scope, receive, send)


def download(path: Path, media_type: str, name: str) -> Response:
    disposition = "inline" if media_type == "image/png" else "attachment"
    return _Download(
        path,
        headers={"Cache-Control": "private, no-cache", "X-Content-Type-Options": "nosniff"},
        media_type=media_type,
        filename=name,
        stat_result=path.stat(),
        content_disposition_type=disposition,
    )


class _Paging(BaseModel):
    limit: int = Field(100, ge=1, le=1000)
    after: int = Field(0, ge=0, lt=10**14, description="From an earlier page's `next`.")


Paging = Annotated[_Paging, Query()]


async def page_of(
    kind: type[PageT],
    desk: Desk,
    index: str,
    paging: _Paging,
    view: Callable[[Record], Any],
    *,
    newest_first: bool = True,
) -> PageT:
    records = await desk.ledger.page(index, paging.limit + 1, paging.after or None, newest_first=newest_first)
    shown, more = records[: paging.limit], len(records) > paging.limit
    following = f"{desk.request.url.path}?limit={paging.limit}&after={shown[-1].order}" if more else None
    return await asyncio.to_thread(lambda: kind(items=list(map(view, shown)), next=following))
