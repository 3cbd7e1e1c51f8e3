"""The state of every job, in Redis. Each change is one call of `ledger.lua`, and so is atomic."""

from importlib.resources import files
from typing import Any

SCRIPT = files(__name__).joinpath("ledger.lua").read_text()
PREFIX = "texseg:"
ENDED_CHANNEL = f"{PREFIX}ended"

CONNECTION: dict[str, Any] = {"decode_responses": True, "socket_timeout": 10, "socket_connect_timeout": 2}
