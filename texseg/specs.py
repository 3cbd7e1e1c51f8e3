"""The list of algorithms. OpenAPI, the studio's forms, the command line and the contract tests all derive from it."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter, ValidationError

from texseg.classification.spec import LibrarySpec
from texseg.errors import InvalidSpecError
from texseg.pipelines.auto.spec import AutoSpec
from texseg.pipelines.ftcm.spec import FtcmSpec
from texseg.pipelines.fuzzy.spec import FuzzySpec
from texseg.pipelines.gabor.spec import GaborSpec
from texseg.pipelines.graphcut.spec import GraphcutSpec
from texseg.pipelines.learned.spec import LearnedSpec
from texseg.pipelines.slic.spec import SlicSpec
from texseg.pipelines.spec import BaseSpec
from texseg.pipelines.stored.spec import ModelSpec
from texseg.schema import explain

Algorithm = AutoSpec | GaborSpec | FuzzySpec | LearnedSpec | FtcmSpec | GraphcutSpec | SlicSpec | ModelSpec

ALGORITHMS: dict[str, type[BaseSpec]] = {cls.model_fields["algorithm"].default: cls for cls in get_args(Algorithm)}

Parsed = TypeVar("Parsed")
SpecLike = BaseModel | Mapping[str, Any] | str | None
"""A spec, its fields, its JSON, or just an algorithm's name."""


def _by_default(algorithm: str) -> BeforeValidator:
    return BeforeValidator(lambda fields: {"algorithm": algorithm, **fields} if isinstance(fields, dict) else fields)


Spec = Annotated[Algorithm, Field(discriminator="algorithm"), _by_default("auto")]
FitSpec = Annotated[Algorithm | LibrarySpec, Field(discriminator="algorithm"), _by_default("learned")]

_SPEC: TypeAdapter[Algorithm] = TypeAdapter(Spec)
_FIT_SPEC: TypeAdapter[Algorithm | LibrarySpec] = TypeAdapter(FitSpec)


def parse_spec(spec: SpecLike) -> Algorithm:
    return parse(_SPEC, spec)


def parse_fit_spec(spec: SpecLike) -> Algorithm | LibrarySpec:
    parsed = parse(_FIT_SPEC, spec)
    if not isinstance(parsed, LibrarySpec) and not parsed.learns:
        learners = ", ".join(name for name, cls in ALGORITHMS.items() if cls.learns)
        raise InvalidSpecError(f"{parsed.algorithm} has nothing to fit; choose one of {learners} or library")
    return parsed


def parse(adapter: TypeAdapter[Parsed], spec: SpecLike) -> Parsed:
    if isinstance(spec, str) and spec.isidentifier():
        spec = {"algorithm": spec}
    try:
        return adapter.validate_json(spec) if isinstance(spec, str) else adapter.validate_python(spec or {})
    except ValidationError as error:
        raise InvalidSpecError(explain(error.errors())) from error
