"""The OpenAPI document. `python -m texseg_service.openapi` prints it."""

import json
from typing import Any

from fastapi import FastAPI

from texseg_service.guard import PUBLIC_PATHS
from texseg_service.problems import MEDIA_TYPE
from texseg_service.schemas import Problem

_PROBLEM = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}


def complete(document: dict[str, Any]) -> None:
    """Add what the guard and the error handlers do for every route, in place of FastAPI's own errors."""
    components, problem = document["components"], Problem.model_json_schema(ref_template="#/components/schemas/{model}")
    schemas = components["schemas"] | problem.pop("$defs") | {"Problem": problem}
    components["schemas"] = {name: schemas[name] for name in sorted(schemas) if not name.endswith("ValidationError")}
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            operation["security"] = [] if path in PUBLIC_PATHS else [{"key": []}]
            operation["responses"].pop("422", None)
            operation["responses"] |= {
                "4XX": {"description": "The request is refused; `detail` says why.", "content": _PROBLEM},
                "5XX": {"description": "The service cannot do it now; see `Retry-After`.", "content": _PROBLEM},
            }


def as_text(app: FastAPI) -> str:
    return json.dumps(app.openapi(), indent=1, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    from texseg_service.app import create_api

    print(as_text(create_api()), end="")
