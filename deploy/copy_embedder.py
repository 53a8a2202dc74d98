"""Copies the embedder of the settings into a folder, so that an image starts without the model hub."""

import shutil
import sys
from pathlib import Path

from memstream.models.hub import model_files
from memstream.settings import Settings


def copy_embedder(folder: Path) -> None:
    settings = Settings()
    names = [settings.embedder_file, "tokenizer.json"]
    for name, source in zip(names, model_files(settings.embedder, names), strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)


if __name__ == "__main__":
    copy_embedder(Path(sys.argv[1]))
