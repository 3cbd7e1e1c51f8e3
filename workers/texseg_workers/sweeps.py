"""The specs of a batch, multiplied by a sweep, each with a short name."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from texseg.errors import InvalidSpecError, LimitError
from texseg.specs import Algorithm, parse_spec

MAX_CONFIGURATIONS = 200

Value = str | int | float | bool | None
Sweep = Mapping[str, Sequence[Value]]


@dataclass(frozen=True)
class Configuration:
    name: str
    spec: Algorithm
    swept: dict[str, Value]


def configurations(specs: Sequence[Algorithm], sweep: Sweep) -> list[Configuration]:
    """Every spec with every combination of the swept fields that it has."""
    for field, values in sweep.items():
        if not values or field == "algorithm" or not any(field in type(spec).model_fields for spec in specs):
            raise InvalidSpecError(f"`sweep` needs a list of values for a field that a spec has; {field!r} is not one")
    axes = [{field: values for field, values in sweep.items() if field in type(spec).model_fields} for spec in specs]
    if (count := sum(math.prod(map(len, each.values())) for each in axes)) > MAX_CONFIGURATIONS:
        raise LimitError(f"the specs and sweep make {count:,} configurations, and the most is {MAX_CONFIGURATIONS}")
    points = [
        (spec, dict(zip(each, values, strict=True)))
        for spec, each in zip(specs, axes, strict=True)
        for values in product(*each.values())
    ]
    varied = [parse_spec(spec.model_dump() | swept) for spec, swept in points]
    return [Configuration(*each) for each in zip(_names(varied), varied, (swept for _, swept in points), strict=True)]


def _names(specs: Sequence[Algorithm]) -> list[str]:
    """The algorithm, and the fields in which it differs from others of that algorithm."""
    fields = [spec.model_dump(mode="json") for spec in specs]
    names, uses = [], Counter[str]()
    for own in fields:
        siblings = [other for other in fields if other["algorithm"] == own["algorithm"]]
        telling = [field for field, value in own.items() if any(other[field] != value for other in siblings)]
        name = " ".join([own["algorithm"], *(f"{field}={_brief(own[field])}" for field in telling)])
        uses[name] += 1
        names.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return names


def _brief(value: object) -> str:
    return json.dumps(value, separators=(",", ":")).strip('"')[:32]
