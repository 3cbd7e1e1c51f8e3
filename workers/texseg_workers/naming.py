"""Name a batch's result files after their images, safely and distinctly."""

import re
from pathlib import PurePosixPath

from texseg_workers.jobs import SegmentJob


class ResultNames:
    def __init__(self, *, by_configuration: bool) -> None:
        self._by_configuration = by_configuration
        self._taken: set[str] = set()

    def stem(self, job: SegmentJob) -> str:
        """A relative path that cannot leave its folder. Add `.labels.png` or the like."""
        image = PurePosixPath(job.image_name or job.id)
        page = "" if job.spec.page is None else f"-page{job.spec.page}"
        folders = [job.configuration or "", *image.parent.parts] if self._by_configuration else image.parent.parts
        wanted = "/".join([*filter(None, map(_harmless, folders)), (_harmless(image.stem) or "image") + page])
        stem, copies = wanted, 1
        while stem.casefold() in self._taken:
            copies += 1
            stem = f"{wanted}-{copies}"
        self._taken.add(stem.casefold())
        return stem


def _harmless(part: str) -> str:
    """Without what some file system forbids or gives a meaning to."""
    cleaned = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", part.strip("/")).strip(". ")
    return cleaned.encode()[:200].decode(errors="ignore")
