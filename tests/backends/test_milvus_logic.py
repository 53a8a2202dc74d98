"""The Milvus adapters' own logic, on a double. `make test-cluster` runs the same contracts on Milvus."""

import pytest

from memstream import Settings, StoreMismatchError
from memstream.backends.milvus.memory import MilvusMemory
from memstream.backends.milvus.node_index import MilvusNodeIndex
from memstream.backends.milvus.support import MilvusSupport
from tests.backends.graph_mixins import NodeIndexContract, SupportContract
from tests.backends.milvus_double import MilvusDouble
from tests.backends.mixins import UserMemoryContract


class TestMemory(UserMemoryContract):
    @pytest.fixture
    def store(self):
        return MilvusMemory(MilvusDouble(), Settings(), "test", lambda notices: None)


class TestNodeIndex(NodeIndexContract):
    @pytest.fixture
    def index(self):
        return MilvusNodeIndex(MilvusDouble(), Settings(), "test")


class TestSupport(SupportContract):
    @pytest.fixture(params=[4096, 8])
    def supports(self, request):
        made = MilvusSupport(MilvusDouble(), Settings(), request.param)
        made.make_secret()
        return made

    def test_set_up_keeps_the_secret(self, supports):
        before = supports.secret()
        supports.make_secret()
        assert supports.secret() == before

    def test_a_store_that_was_not_set_up_says_so(self):
        with pytest.raises(StoreMismatchError, match="cluster init"):
            MilvusSupport(MilvusDouble(), Settings()).secret()
