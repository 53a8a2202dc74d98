"""A correction or a deletion on Milvus is cut short at each call in turn, and then done again."""

import itertools

import pytest

from memstream import Settings
from memstream.backends.milvus.memory import MilvusMemory
from memstream.consolidate.evidence import anchors_of
from memstream.events import EraseEvent, UpdateEvent
from memstream.recall.export import export_records
from memstream.write.writer import Writer
from tests.backends.milvus_double import MilvusDouble
from tests.doubles import START, HashingEmbedder, delivered, turn


def revised(scope, kind, text, cut):
    """The export, the corrected ids, the old episodes whose support goes, the new ones told of; and if it was cut."""
    server, notices, calls = MilvusDouble(), [], itertools.count()

    def call():
        if next(calls) == cut:
            raise ConnectionError

    store = MilvusMemory(server, Settings(), "test", lambda told: (server.before_call(), notices.extend(told)))
    writer = Writer(store, HashingEmbedder(), Settings())
    writer.apply(delivered([turn(scope, "m1", "I live in Lisbon."), turn(scope, "m2", "My home is in Lisbon.")]))
    episodes, target = store.scan(scope.key, "episode"), store.scan(scope.key, kind)[0].memory_id
    envelope = {**scope._asdict(), "accepted_at": START}
    if text:
        event = UpdateEvent(**envelope, memory_id=target, text=text)
    else:
        event = EraseEvent(**envelope, target="memory", ids=(target,))
    notices.clear()
    server.before_call, was_cut = call, False
    try:
        writer.apply(delivered([event], 3))
    except ConnectionError:
        was_cut = True
        writer.apply(delivered([event], 3))
    server.before_call = lambda: None
    tombstones = [notice.tombstone for notice in notices if notice.erased]
    withdrawn = [row.id for row in episodes if any(item.covers(row.seq, anchors_of(row)) for item in tombstones)]
    told = {row_id for notice in notices for row_id in notice.episode_ids}
    corrected = set(store.scan(scope.key, "head")[0].corrected)
    return (list(export_records(store, scope.key)), corrected, withdrawn, told), was_cut


@pytest.mark.parametrize("kind", ["episode", "fact"])
@pytest.mark.parametrize("text", ["I live in Faro.", "I used to live in Lisbon.", None])
def test_it_ends_as_if_it_had_not_been_cut(scope, kind, text):
    expected, _ = revised(scope, kind, text, None)
    for cut in itertools.count():
        found, was_cut = revised(scope, kind, text, cut)
        assert found == expected, cut
        if not was_cut:
            break
    assert cut > 5
