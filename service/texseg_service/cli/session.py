"""One run of a command: its inputs, its back end, the files that it writes, and its exit code."""

import atexit
import gc
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from texseg.errors import InvalidModelError, TexsegError
from texseg_service.cli.backend import Backend
from texseg_service.cli.display import Display, hush_decoders
from texseg_service.cli.finding import Finder
from texseg_service.cli.options import Method, Running
from texseg_service.client import ServiceError, UnreachableError
from texseg_workers.errors import InvalidRequestError
from texseg_workers.tasks import File

SOME_FAILED, BAD_INPUT, SERVICE_TROUBLE, INTERRUPTED = 1, 2, 3, 130


class Session:
    def __init__(self, display: Display, server: str | None, workers: int | None, cleanup: ExitStack) -> None:
        self.display, self.server, self._workers, self._cleanup = display, server, workers, cleanup
        self.scratch = Path(cleanup.enter_context(TemporaryDirectory(prefix="texseg-", ignore_cleanup_errors=True)))
        self.find = Finder(self.scratch)
        self.exit_code = 0

    @cached_property
    def backend(self) -> Backend:
        """Made on first use, so that a mistake in the arguments is told before Numba has loaded."""
        backend: Backend
        if self.server:
            from texseg_service.cli.remote import Remote

            backend = Remote(self.server)
        else:
            from texseg_service.cli.local import Local

            backend = Local(self.scratch, self._workers or min(os.cpu_count() or 1, 8))
        return self._cleanup.enter_context(closing(backend))

    def images(self, arguments: Sequence[str]) -> list[File]:
        """Find them last: a file that is already a truth or a sample is then no image."""
        images, skipped = self.find.images(arguments)
        if skipped:
            self.display.note(f"skipped {skipped:,} file(s) named like texseg's own results")
        return images

    def keep_spec_files(self, method: Method) -> None:
        """They are inputs too, and COCO is written to any name that ends as theirs do."""
        for text in method.spec or []:
            if os.path.isfile(text):  # noqa: PTH113  (`Path` raises on JSON that is too long for a name)
                self.find.file(text)

    def check_model(self, model: str) -> None:
        if Path(model).is_file():
            self.find.file(model)
        elif not re.fullmatch("[0-9a-f]{32}", model):
            raise InvalidModelError(f"there is no model file {model!r}; `texseg train` makes one")

    def check_outputs(self, paths: Iterable[Path]) -> None:
        """Refuse before the work what `write` would refuse after it."""
        for path in paths:
            if self.find.is_input(path):
                raise InvalidRequestError(f"{path} is an input, and is not overwritten; choose another --output")
            if path.is_dir():
                raise InvalidRequestError(f"{path} is a folder; give a file's name")
            folder = next(parent for parent in path.absolute().parents if parent.exists())
            if not (folder.is_dir() and os.access(folder, os.W_OK)):
                raise InvalidRequestError(f"{folder} is not a folder that you can write in; choose another --output")

    def write(self, path: Path, chunks: Iterable[bytes]) -> None:
        """The file appears whole or not at all."""
        self.check_outputs([path])
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".texseg-{os.getpid()}")
        try:
            with draft.open("wb") as file:
                file.writelines(chunks)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def fail(self, why: str) -> None:
        """Say that a part of the work has failed, and go on with the rest."""
        self.display.note(why, "red")
        self.exit_code = SOME_FAILED


@contextmanager
def opened(running: Running, workers: int | None = None) -> Iterator[Session]:
    # Looking for cycles among the libraries' objects, as they load and again at exit, takes a quarter of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    hush_decoders()
    display = Display(as_json=running.json)
    try:
        with ExitStack() as cleanup:
            session = Session(display, running.server, workers, cleanup)
            yield session
    except KeyboardInterrupt:
        raise typer.Exit(INTERRUPTED) from None
    except BrokenPipeError:
        raise  # Typer ends quietly, as `| head` expects
    except (TexsegError, OSError) as error:
        display.note(str(error), "red")
        display.json({"error": {"type": getattr(error, "code", "file-error"), "detail": str(error)}})
        raise typer.Exit(SERVICE_TROUBLE if is_service_trouble(error) else BAD_INPUT) from error
    raise typer.Exit(session.exit_code)


def is_service_trouble(error: Exception) -> bool:
    if isinstance(error, ServiceError):
        problem = error.problem
        return problem.status in (401, 403, 429) or problem.status >= 500 or problem.type == "about:blank"
    return isinstance(error, UnreachableError)
