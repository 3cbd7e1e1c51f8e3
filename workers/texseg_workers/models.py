"""Where stored models are. They live in the store alone, so that they outlast even a lost Redis."""

from contextlib import suppress
from pathlib import Path

from texseg_workers.jobs import StoredModel
from texseg_workers.refs import Ref
from texseg_workers.store import Store

MODEL_FILE = "model.npz"
ABOUT_FILE = "model.json"
"""Written last: the model exists once this does."""


def model_path(store: Store, ref: Ref) -> Path:
    if not (store.folder(ref) / ABOUT_FILE).is_file():
        raise ref.not_found()
    return store.folder(ref) / MODEL_FILE


def describe_model(store: Store, ref: Ref) -> StoredModel:
    return StoredModel.model_validate_json(model_path(store, ref).with_name(ABOUT_FILE).read_bytes())


def list_models(store: Store, owner: str) -> list[StoredModel]:
    """Newest first."""
    models = []
    for ref in store.refs("models", owner):
        with suppress(FileNotFoundError):  # being written, or just deleted
            models.append(StoredModel.model_validate_json((store.folder(ref) / ABOUT_FILE).read_bytes()))
    return sorted(models, key=lambda model: model.created_at, reverse=True)
