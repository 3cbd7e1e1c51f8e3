"""Long computations say how far they are, to whoever listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[float], None]] = ContextVar("progress", default=lambda fraction: None)


def report(fraction: float) -> None:
    """Say that `fraction` of the current stage is done."""
    _listener.get()(fraction)


@contextmanager
def listening(listener: Callable[[float], None]) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def stage(start: float, end: float) -> Iterator[None]:
    """Count the reports made inside as the part of the work from `start` to `end`."""
    outer = _listener.get()
    with listening(lambda fraction: outer(start + fraction * (end - start))):
        yield
    outer(end)
