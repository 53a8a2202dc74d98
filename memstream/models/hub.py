"""Finds a model's files in a folder, in the hub's cache, or on the hub."""

import os
from collections.abc import Sequence
from pathlib import Path

from memstream.errors import UnavailableError

# A store is bound to its embedder's weights, so the default must not move with its repository.
_PINNED = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}


def model_files(source: str, names: Sequence[str]) -> list[Path]:
    """The paths of the named files. The network is used only for a file that is not here."""
    try:
        folder = Path(source).expanduser()
        if folder.is_dir() or source.startswith((os.sep, ".", "~")):
            return [_in_folder(folder, name) for name in names]
    except (OSError, RuntimeError) as error:
        raise UnavailableError(f"cannot read the embedder folder {source}: {error}") from error
    repository, _, revision = source.partition("@")
    return [_from_hub(repository, revision or _PINNED.get(repository, "main"), name) for name in names]


def _in_folder(folder: Path, name: str) -> Path:
    for path in (folder / name, folder / Path(name).name):
        if path.is_file():
            return path
    raise UnavailableError(f"the embedder folder {folder} has no file {name}")


def _from_hub(repository: str, revision: str, name: str) -> Path:
    from huggingface_hub.constants import HF_HUB_CACHE

    # The cache's documented layout. Asking the library instead imports its HTTP stack, which takes 0.4 s.
    cached = Path(HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "snapshots", revision, name)
    if cached.is_file():
        return cached

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        found = try_to_load_from_cache(repository, name, revision=revision)
        return Path(found if isinstance(found, str) else hf_hub_download(repository, name, revision=revision))
    except Exception as error:  # The hub client's errors share no base class with those of its HTTP stack.
        raise UnavailableError(
            f"cannot download {name} of the embedder {repository} ({type(error).__name__}). The first run needs "
            "to reach huggingface.co; or copy the model to a folder and name that in MEMSTREAM_EMBEDDER"
        ) from error
