"""What an operator can set on a worker. Each field is a `TEXSEG_*` variable."""

import os
from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from texseg.errors import TexsegError
from texseg_workers.store import Store


class WorkerSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TEXSEG_", env_ignore_empty=True, hide_input_in_errors=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("texseg"))
    redis_url: SecretStr | None = None
    workers: int = Field(default=min(os.cpu_count() or 1, 8), ge=1, le=256)
    job_seconds: float = Field(default=900, gt=0)
    job_memory_mb: int = Field(default=6144, gt=0)
    drain_seconds: float = Field(default=20, ge=0)
    reserve_mb: int = Field(default=128, ge=0)
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @property
    def store(self) -> Store:
        return Store(self.data_dir.expanduser().absolute() / "store", self.reserve_mb * 2**20)

    @property
    def redis(self) -> str:
        if self.redis_url is None:
            raise TexsegError("set TEXSEG_REDIS_URL, such as redis://:PASSWORD@HOST:6379, or run `texseg serve`")
        return self.redis_url.get_secret_value()
