"""What an operator can set on the API. Each field is a `TEXSEG_*` variable."""

import ipaddress
import re
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, SecretStr, field_validator, model_validator
from pydantic_settings import NoDecode

from texseg_workers.settings import WorkerSettings

MEBIBYTE = 2**20


def _split(value: Any) -> Any:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


class Settings(WorkerSettings):
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=1, le=65_535)
    api_keys: SecretStr = SecretStr("")
    cors_origins: Annotated[list[str], NoDecode, BeforeValidator(_split)] = []
    allowed_hosts: Annotated[list[str], NoDecode, BeforeValidator(_split)] = []
    keep_seconds: float = Field(default=7 * 24 * 3600, ge=1)
    max_queued: int = Field(default=50_000, ge=1)
    max_file_mb: int = Field(default=256, ge=1)
    max_batch_mb: int = Field(default=8192, ge=1)

    @cached_property
    def owners_by_key(self) -> dict[str, str]:
        owners: dict[str, str] = {}
        for entry in _split(self.api_keys.get_secret_value()):
            owner, _, key = entry.partition(":")
            if not re.fullmatch(r"[A-Za-z0-9][\w.@-]{0,63}", owner, re.ASCII) or not re.fullmatch(r"[!-~]{16,}", key):
                raise ValueError(
                    "each entry of TEXSEG_API_KEYS is owner:key, with an owner of letters, digits and _.@- "
                    "and a key of at least 16 characters; `openssl rand -hex 24` makes one"
                )
            if owners.setdefault(key, owner) != owner:
                raise ValueError("two owners in TEXSEG_API_KEYS have the same key")
        if len({owner.casefold() for owner in owners.values()}) < len(set(owners.values())):
            raise ValueError("two owners in TEXSEG_API_KEYS differ only in case, and could share a folder")
        return owners

    @field_validator("cors_origins")
    @classmethod
    def _are_origins(cls, origins: list[str]) -> list[str]:
        origins = [origin.removesuffix("/").lower() for origin in origins]
        if not all(re.fullmatch(r"[a-z][a-z0-9+.-]*://[^/*\s]+", origin) for origin in origins):
            raise ValueError("list each front end as scheme://host[:port], such as http://localhost:5173")
        return origins

    @model_validator(mode="after")
    def _is_guarded(self) -> Self:
        if not self.owners_by_key and not is_loopback(self.host):
            raise ValueError(f"set TEXSEG_API_KEYS=owner:key to listen on {self.host}, where others can reach it")
        return self


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
