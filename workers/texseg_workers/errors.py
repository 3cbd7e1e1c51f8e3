"""Refusals that are about the service, not about an image, and how any error is put to a caller."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from texseg.errors import TexsegError
from texseg_workers.jobs import Failure


class NotFoundError(TexsegError):
    def __init__(self, what: str, identifier: str) -> None:
        super().__init__(f"there is no {what} {identifier!r}: it never existed, has expired or was deleted")
        self.code = f"{what}-not-found"


class InvalidRequestError(TexsegError):
    code = "invalid-request"


class QueueFullError(TexsegError):
    code = "queue-full"


class KeyReusedError(TexsegError):
    code = "idempotency-key-reused"


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Begin the message of any refusal with the name of the file at fault."""
    try:
        yield
    except TexsegError as error:
        error.args = (f"{name}: {error}",)
        raise


def failure_of(error: Exception) -> Failure:
    """What a caller is told of an exception. It shows no path and no trace."""
    match error:
        case TexsegError():
            return Failure(type=error.code, detail=str(error))
        case MemoryError():
            return Failure(type="out-of-memory", detail="the server ran out of memory; send a smaller image")
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return Failure(type="disk-full", detail="the server's disk is full; delete jobs or images, then try again")
        case FileNotFoundError():
            return Failure(type="input-not-found", detail="a file that this needs has been deleted; send it again")
    return Failure(type="internal-error", detail="texseg met an error of its own; the server's log has the trace")
