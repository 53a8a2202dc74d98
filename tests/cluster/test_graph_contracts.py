import pytest

from memstream.backends.milvus.support import MilvusSupport
from tests.backends.graph_mixins import NodeIndexContract, SupportContract
from tests.cluster.running import opened
from tests.doubles import DIMENSION


@pytest.fixture(scope="module")
def stores(backing):
    with opened(backing, embedder_dimension=DIMENSION) as stores:
        yield stores


class TestMilvusNodeIndex(NodeIndexContract):
    @pytest.fixture
    def index(self, stores):
        return stores.node_index


class TestMilvusSupport(SupportContract):
    @pytest.fixture(params=[4096, 8])
    def supports(self, stores, request):
        return MilvusSupport(stores.memory.server, stores.settings, request.param)
