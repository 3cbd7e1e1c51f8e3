"""Read a task's files into arrays."""

from collections.abc import Sequence
from dataclasses import replace

from texseg.arrays import Array, Arrays, Bools
from texseg.io.decode import read_image
from texseg.io.label_maps import paint_names, read_labels, read_mask, read_scribbles
from texseg.kernels import code_version
from texseg.model import Model
from texseg.picture import ImageLike, Picture
from texseg_workers.cache import ArrayCache
from texseg_workers.errors import blaming
from texseg_workers.models import model_path
from texseg_workers.refs import Ref
from texseg_workers.store import Store
from texseg_workers.tasks import File


class Inputs:
    def __init__(self, store: Store, job: Ref) -> None:
        self._store, self._job = store, job

    def picture(self, file: File, page: int | None = None, cache: ArrayCache | None = None) -> Picture:
        if cache is None:
            with blaming(file.name):
                picture = read_image(file.locate(self._store), page)
            return replace(picture, pixel_size=file.pixel_size or picture.pixel_size)

        def decode() -> Arrays:
            picture = self.picture(file, page)
            return {"pixels": picture.pixels} | ({} if picture.opaque is None else {"opaque": picture.opaque})

        arrays = cache(f"pixels-{code_version()}", decode)
        pixel_size = file.pixel_size or file.header(self._store, page).pixel_size
        return Picture(arrays["pixels"], arrays.get("opaque"), pixel_size)

    def labels(self, file: File | None) -> Array | None:
        if file is None:
            return None
        with blaming(file.name):
            return read_labels(file.locate(self._store))

    def mask(self, file: File | None) -> Bools | None:
        if file is None:
            return None
        with blaming(file.name):
            return read_mask(file.locate(self._store))

    def scribbles(self, files: Sequence[File]) -> list[Array]:
        with blaming("scribbles"):
            return read_scribbles([file.locate(self._store) for file in files]) if files else []

    def paint_names(self, scribbles: File) -> dict[str, str]:
        with blaming("scribbles"):
            return paint_names(scribbles.locate(self._store))

    def samples(self, files: Sequence[File]) -> dict[str, ImageLike | list[ImageLike]]:
        by_class: dict[str, list[ImageLike]] = {}
        for file in files:
            by_class.setdefault(file.class_name, []).append(self.picture(file))
        return dict(by_class)

    def model(self, identifier: str) -> Model:
        return Model.load(model_path(self._store, self._job.sibling("models", identifier)))
