"""The ASGI application: the routes, inside the guard, inside CORS."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from starlette.datastructures import Headers
from starlette.formparsers import MultiPartParser
from starlette.middleware.cors import CORSMiddleware
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from texseg_service import openapi
from texseg_service.desk import Backend
from texseg_service.forms import MAX_FILES
from texseg_service.guard import STUDIO_PATH, Guard
from texseg_service.problems import handle_errors
from texseg_service.routes import batch_results, batches, images, jobs, models, segment, service, textures
from texseg_service.settings import MEBIBYTE
from texseg_workers.jobs import VERSION
from texseg_workers.planning import MAX_JOBS

_STUDIO = Path(__file__).with_name("studio")
_STUDIO_POLICY = "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'; base-uri 'none'"
_REVALIDATE = {"Cache-Control": "no-cache"}  # or after an upgrade, a browser would mix old modules with new

# A batch brings a thousand files at once, so only small ones may wait in memory.
MultiPartParser.spool_max_size = MEBIBYTE // 4


def create_app(backend: Backend) -> ASGIApp:
    api = create_api()
    api.state.backend = backend
    # CORS goes around everything, so that a front end can read the guard's refusals and a 500 too.
    return _Cors(
        Guard(api, backend.settings),
        allow_origins=backend.settings.cors_origins,
        allow_methods=["GET", "POST", "PATCH", "DELETE"],
        allow_headers=["Authorization", "Prefer", "Idempotency-Key"],
        expose_headers=["Location", "Retry-After", "Preference-Applied", "Content-Disposition", "ETag"],
        allow_private_network=True,
        max_age=7200,
    )


def create_api() -> FastAPI:
    api = FastAPI(
        title="texseg",
        version=VERSION,
        summary="Segment images by texture.",
        redoc_url=None,
        lifespan=_lifespan,
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,
        form_limits={"max_files": 4 * MAX_FILES + 3, "max_fields": MAX_JOBS + 10},
    )
    for resource in (segment, jobs, images, models, batches, batch_results, textures, service):
        api.include_router(resource.router)
    api.add_api_route("/", _studio_page, include_in_schema=False)
    api.mount(STUDIO_PATH, _StudioFiles(directory=_STUDIO))
    handle_errors(api)
    openapi.complete(api.openapi())
    return api


async def _studio_page() -> Response:
    return FileResponse(_STUDIO / "index.html", headers={"Content-Security-Policy": _STUDIO_POLICY} | _REVALIDATE)


class _StudioFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_REVALIDATE)
        return response


class _Cors(CORSMiddleware):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A foreign page's preflight goes on to the guard, whose refusal names the setting."""
        origin = Headers(scope=scope).get("origin") if scope["type"] == "http" else None
        app = super().__call__ if origin is None or self.is_allowed_origin(origin) else self.app
        await app(scope, receive, send)


@asynccontextmanager
async def _lifespan(api: FastAPI) -> AsyncIterator[None]:
    backend: Backend = api.state.backend
    listening = asyncio.create_task(backend.waiters.listen())
    yield
    listening.cancel()
    await backend.ledger.redis.aclose()
