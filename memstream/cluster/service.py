"""The REST service over the cluster, for Ray Serve's ingress and for a plain server."""

from memstream.api.keys import Keyring
from memstream.api.service import Service
from memstream.assembly import build_planner, build_selector
from memstream.cluster.profile import Cluster
from memstream.errors import InvalidInputError
from memstream.models.batching import BatchingEmbedder
from memstream.models.embedder import Embedder, load_embedder
from memstream.recall.roles import Planner, Selector
from memstream.settings import Settings


def open_service(
    settings: Settings,
    embedder: Embedder | None = None,
    planner: Planner | None = None,
    selector: Selector | None = None,
) -> Service:
    """The built-in roles that are not given run in this process."""
    if settings.keys_file is None:  # Under Ray, the app cannot see which addresses the proxies listen on.
        raise InvalidInputError("a cluster's API needs keys: set MEMSTREAM_KEYS_FILE")
    keyring = Keyring(settings.keys_file, required=True)
    embedder = embedder or BatchingEmbedder(load_embedder(settings))
    planner, selector = build_planner(settings, planner), build_selector(settings, selector)
    return Service(Cluster(settings, embedder, planner, selector), keyring)
