"""What the service offers, and how it is doing."""

import inspect

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from texseg.specs import ALGORITHMS
from texseg_service.desk import Backend, CallerDesk
from texseg_service.problems import Refusal
from texseg_service.prometheus import exposition
from texseg_service.replies import files_of
from texseg_service.schemas import AlgorithmInfo, Health
from texseg_workers.jobs import VERSION

router = APIRouter(tags=["service"])


@router.get("/algorithms")
def list_algorithms() -> list[AlgorithmInfo]:
    """Every algorithm, with the schema of its spec."""
    return [
        AlgorithmInfo(
            name=name,
            description=inspect.cleandoc(spec.__doc__ or ""),
            kind=spec.kind,
            learns=spec.learns,
            max_pixels=spec.max_pixels,
            example={"algorithm": name} | spec.example,
            spec_schema=spec.model_json_schema(),
        )
        for name, spec in ALGORITHMS.items()
    ]


@router.get("/health")
async def health(request: Request) -> Health:
    """Whether the API is alive."""
    backend: Backend = request.app.state.backend
    return Health(version=VERSION, needs_key=bool(backend.settings.owners_by_key))


@router.get("/ready")
async def ready(request: Request) -> Health:
    """Whether Redis answers and a worker is warm."""
    backend: Backend = request.app.state.backend
    if not (await backend.ledger.status()).workers:
        raise Refusal("unavailable", "no worker is ready; a first start compiles for a few minutes")
    return await health(request)


@router.get("/metrics", **files_of("text/plain"))
async def get_metrics(desk: CallerDesk) -> Response:
    """Queue depth, waits, durations and outcomes over all hosts, for Prometheus."""
    return Response(exposition(await desk.ledger.status()), media_type=CONTENT_TYPE_LATEST)
