"""The base of everything that a caller writes as JSON, and the words for what is wrong with it."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator


class Strict(BaseModel):
    """A frozen model that refuses an unknown field by naming the nearest valid one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_fields(cls, values: Any) -> Any:
        for name in values if isinstance(values, dict) else ():
            if name not in cls.model_fields:
                nearest = difflib.get_close_matches(str(name), cls.model_fields, n=1)
                hint = f"did you mean {nearest[0]!r}?" if nearest else f"the fields are {', '.join(cls.model_fields)}"
                raise ValueError(f"unknown field {name!r}; {hint}")
        return values


def explain(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's errors as one line that names each field."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, error["loc"])), error["msg"].removeprefix("Value error, ")]))
        for error in errors
    )
