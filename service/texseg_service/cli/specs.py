"""Read specs from the words of a command line."""

import json
import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from texseg.classification.spec import LibrarySpec
from texseg.errors import InvalidSpecError
from texseg.specs import ALGORITHMS
from texseg.synthesis.spec import SynthesisSpec, parse_synthesis_spec
from texseg_service.cli.options import Method
from texseg_workers.sweeps import Sweep

Fields = dict[str, Any]

_KNOWN_FIELDS = {name: set(spec.model_fields) for name, spec in (ALGORITHMS | {"library": LibrarySpec}).items()}
_NUMBER = r"(\d*\.?\d+(?:e-?\d+)?)"


def spec_fields(method: Method, models: Iterable[str] = (), *, default: str) -> list[Fields]:
    """Each spec that the options give. A shared setting goes to those that have its field."""
    specs = [fields for text in method.spec or [] for fields in read_specs(text)]
    specs += [{"algorithm": "model", "model": model} for model in models]
    specs = [{"algorithm": default} | fields for fields in specs or [{}]]
    for field, value in _shared(method).items():
        takers = [fields for fields in specs if field in _KNOWN_FIELDS.get(str(fields["algorithm"]), ())]
        for fields in takers or specs:  # if none has it, validation says so, and names the nearest field
            fields[field] = value
    return specs


def read_specs(text: str, head: str = "algorithm") -> list[Fields]:
    """From `name field=value …`; or from JSON or a file of it, which may list several."""
    is_json = text.lstrip().startswith(("{", "["))
    try:
        if is_json or (text.lower().endswith(".json") and "=" not in Path(text).name):
            parsed = json.loads(text if is_json else Path(text).read_bytes())
        else:
            words = shlex.split(text)
            parsed = _assigned(words if not words or "=" in words[0] else [f"{head}={words[0]}", *words[1:]])
    except ValueError as error:
        raise InvalidSpecError(f"cannot read the spec {text!r}: {error}") from error
    specs = parsed if isinstance(parsed, list) else [parsed]
    if not specs or not all(isinstance(fields, dict) for fields in specs):
        raise InvalidSpecError(f"{text!r} must be a JSON object, or a list of them")
    return specs


def only(specs: list[Fields]) -> Fields:
    if len(specs) > 1:
        raise InvalidSpecError(f"this command takes one spec, not {len(specs)}; `texseg compare` takes several")
    return specs[0]


def read_sweep(texts: Iterable[str]) -> Sweep:
    sweep: dict[str, list[Any]] = {}
    for field, values in map(_split, texts):
        sweep.setdefault(field, []).extend(_value(word.strip()) for word in values.split(","))
    return sweep


def synthesis_spec(text: str, size: str | None, tileable: bool, assignments: list[str]) -> SynthesisSpec:
    fields = only(read_specs(text, head="method")) | _assigned(assignments) | ({"tileable": True} if tileable else {})
    if size is not None:
        if not (sides := re.fullmatch(r"(\d{1,9})(?:[x×](\d{1,9}))?", size)):
            raise InvalidSpecError(f"--size is a width and height, such as 800x600, not {size!r}")
        fields |= {"width": int(sides[1]), "height": int(sides[2] or sides[1])}
    return parse_synthesis_spec(fields)


def _shared(method: Method) -> Fields:
    shortcuts = {
        "classes": method.classes and _value(method.classes),
        "class_names": method.names and {str(n): name.strip() for n, name in enumerate(method.names.split(","), 1)},
        "pixel_size": method.pixel_size and _pixel_size(method.pixel_size),
        "exclude_bottom": method.exclude_bottom,
    }
    given = {field: value for field, value in shortcuts.items() if value is not None}
    return given | _assigned(method.assignments or [])


def _pixel_size(text: str) -> Fields:
    if not (size := re.fullmatch(rf"{_NUMBER}(?:[x×]{_NUMBER})? ?(nm|um|mm|m)", re.sub("[\xb5\u03bc]", "u", text))):
        raise InvalidSpecError(f"--pixel-size is a length in nm, um, mm or m, such as 0.05um or 20x25nm, not {text!r}")
    return {"x": float(size[1]), "y": float(size[2] or size[1]), "unit": size[3]}


def _assigned(assignments: Iterable[str]) -> Fields:
    return {field: _value(value) for field, value in map(_split, assignments)}


def _split(assignment: str) -> tuple[str, str]:
    field, equals, value = assignment.partition("=")
    if not equals:
        raise InvalidSpecError(f"a setting is written FIELD=VALUE, with no spaces, not {assignment!r}")
    return field.strip().replace("-", "_"), value


def _value(text: str) -> Any:
    """JSON if it is that, and otherwise text."""
    try:
        return json.loads(text)
    except ValueError:
        return text
