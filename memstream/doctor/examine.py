"""Runs the checks that apply, in the order in which their subjects depend on each other."""

import os
from collections.abc import Iterator
from pathlib import Path

from memstream.api.keys import FILE_NAME
from memstream.doctor.configuration import check_keys, check_settings, check_variables
from memstream.doctor.endpoints import check_models, check_server
from memstream.doctor.findings import Finding, guarded
from memstream.doctor.folder import check_folder
from memstream.errors import InvalidInputError, MemstreamError
from memstream.models.embedder import load_embedder
from memstream.settings import Settings


def examine(folder: Path | None, cluster: bool | None, url: str | None, api_key: str | None) -> Iterator[Finding]:
    """With `cluster` None, the settings decide. Without a cluster and a folder, this machine is only a client."""
    yield from check_variables(os.environ)
    try:
        settings = Settings()
    except InvalidInputError as error:
        yield Finding("settings", "failed", str(error), "Correct its variable: MEMSTREAM_ and the name in capitals")
        return
    yield from check_settings(settings)
    if cluster is None:
        cluster = bool({"kafka_servers", "milvus_uri"} & settings.model_fields_set)
    if cluster or folder:
        yield from _engine(settings, None if cluster else folder)
    if url:
        yield from check_server(url, api_key)


def _engine(settings: Settings, folder: Path | None) -> Iterator[Finding]:
    identity = None
    try:
        identity = load_embedder(settings).identity
        yield Finding("embedder", "ok", f"{settings.embedder} ({identity})")
    except MemstreamError as error:
        fix = "Check MEMSTREAM_EMBEDDER, MEMSTREAM_EMBEDDER_FILE and MEMSTREAM_EMBEDDER_DIMENSION"
        yield Finding("embedder", "failed", str(error), fix)
    if folder:
        fix = "Check the folder's owner and the disk. If the file is damaged, restore it from a backup"
        yield from guarded("store", check_folder(folder, settings, identity), fix)
    else:
        yield from guarded("cluster", _cluster(settings, identity))
    keys = check_keys(settings.keys_file or (folder and folder / FILE_NAME), required=bool(settings.keys_file))
    yield from guarded("keys", keys, "Restore the file, or remove it and make new keys")
    yield from check_models(settings)


def _cluster(settings: Settings, identity: str | None) -> Iterator[Finding]:
    from memstream.doctor.cluster import check_cluster

    yield from check_cluster(settings, identity)
