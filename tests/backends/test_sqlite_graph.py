import pytest

from memstream.backends.sqlite.graph import SqliteGraph
from memstream.backends.sqlite.node_index import SqliteNodeIndex
from memstream.backends.sqlite.support import SqliteSupport
from tests.backends.graph_mixins import GraphContract, NodeIndexContract, SupportContract, node
from tests.doubles import DIMENSION


class TestSqliteGraph(GraphContract):
    @pytest.fixture
    def graph(self, database):
        return SqliteGraph(database)

    def test_writes_within_a_transaction_stand_or_fall_with_it(self, graph, database, tenant):
        soup = node(tenant, "soup")
        with pytest.raises(ZeroDivisionError), database.write():
            graph.put([soup], [])
            assert graph.every_node() == [soup]
            raise ZeroDivisionError
        assert graph.every_node() == []


class TestSqliteNodeIndex(NodeIndexContract):
    @pytest.fixture
    def index(self, database):
        return SqliteNodeIndex(database, DIMENSION)


class TestSqliteSupport(SupportContract):
    @pytest.fixture
    def supports(self, database):
        return SqliteSupport(database)
