"""One name for each thing that is kept: `owner/kind/id` is its key in the ledger and its folder in the store.

The owner is part of the name, so nobody can name what is another's.
"""

import re
import secrets
from dataclasses import dataclass
from typing import Literal, cast

from texseg_workers.errors import NotFoundError

Kind = Literal["images", "jobs", "batches", "models"]

_SINGULAR: dict[Kind, str] = {"images": "image", "jobs": "job", "batches": "batch", "models": "model"}


@dataclass(frozen=True)
class Ref:
    owner: str
    kind: Kind
    id: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[0-9a-f]{32}", self.id):
            raise self.not_found()

    def __str__(self) -> str:
        return f"{self.owner}/{self.kind}/{self.id}"

    @classmethod
    def new(cls, owner: str, kind: Kind) -> "Ref":
        return cls(owner, kind, secrets.token_hex(16))

    @classmethod
    def parse(cls, path: str) -> "Ref":
        """The thing that `path` names, or that holds the file it names."""
        owner, kind, identifier, *_ = path.split("/")
        return cls(owner, cast(Kind, kind), identifier)

    def sibling(self, kind: Kind, identifier: str) -> "Ref":
        return Ref(self.owner, kind, identifier)

    def not_found(self) -> NotFoundError:
        return NotFoundError(_SINGULAR[self.kind], self.id[:64])
