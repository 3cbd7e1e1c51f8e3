"""Who may call, and with how much: decided from the headers, before any of the body is read."""

import hashlib
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from texseg_service.problems import Refusal, problem
from texseg_service.settings import MEBIBYTE, Settings, is_loopback

PUBLIC_PATHS = ("/", "/health", "/ready", "/docs", "/openapi.json")
STUDIO_PATH = "/studio"

_MAX_TEXT_BYTES = 4 * MEBIBYTE  # a body that is not multipart is held in memory


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        # Looking up a digest takes a time that says nothing about the key.
        self._owners = {_digest(key): owner for key, owner in settings.owners_by_key.items()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, path = Headers(scope=scope), scope["path"]
        most = self._most_bytes(path, headers)
        try:
            self._check_site(headers)
            if path not in PUBLIC_PATHS and not path.startswith(f"{STUDIO_PATH}/"):
                scope["owner"] = self._owner(headers)
            if int(headers.get("content-length", 0)) > most:
                raise Refusal("too-large", _too_large(most))
        except Refusal as refusal:
            return await problem(refusal.code, str(refusal))(scope, receive, send)
        return await self._app(scope, _counting(receive, most), send)

    def _check_site(self, headers: Headers) -> None:
        """Any web page can make a browser call loopback, directly or through a name that it controls."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        name = _hostname(host)
        if is_loopback(self._settings.host) and not is_loopback(name) and name not in self._settings.allowed_hosts:
            raise Refusal("foreign-host", f"this server is not {name!r}; call localhost, or set TEXSEG_ALLOWED_HOSTS")
        if origin is not None and origin not in (f"http://{host}", f"https://{host}", *self._settings.cors_origins):
            raise Refusal("foreign-origin", f"pages of {origin} may not call; add it to TEXSEG_CORS_ORIGINS")

    def _owner(self, headers: Headers) -> str:
        if not self._owners:
            return "default"
        scheme, _, key = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not (owner := self._owners.get(_digest(key.strip()))):
            raise Refusal("unauthorized", "send a valid API key, as the header `Authorization: Bearer KEY`")
        return owner

    def _most_bytes(self, path: str, headers: Headers) -> int:
        if not headers.get("content-type", "").lower().startswith("multipart/form-data") or path == "/jobs":
            return _MAX_TEXT_BYTES
        if path in ("/batches", "/models"):
            return self._settings.max_batch_mb * MEBIBYTE
        files = 2 if path in ("/segment", "/synthesize") else 1
        return (files * self._settings.max_file_mb + 1) * MEBIBYTE


def _counting(receive: Receive, most: int) -> Receive:
    """A chunked body states no length."""
    received = 0

    async def counted() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > most:
            raise HTTPException(413, _too_large(most))
        return message

    return counted


def _too_large(most: int) -> str:
    return f"this request may have at most {most // MEBIBYTE} MiB; send smaller files, or fewer at a time"


def _hostname(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return host


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()
