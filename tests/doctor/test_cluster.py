"""Without services: their outages, and the judgement of what Kafka would report."""

import sys

import pytest

from memstream.doctor.kafka import judge_group, judge_turn_log

DAY = 86_400_000
SOUND = {
    "cleanup.policy": "delete",
    "message.timestamp.type": "LogAppendTime",
    "unclean.leader.election.enable": "false",
    "retention.bytes": "-1",
    "retention.ms": str(7 * DAY),
}


@pytest.fixture
def down(closed_address):
    addresses = {"kafka_servers": closed_address, "milvus_uri": f"http://{closed_address}"}
    return (
        addresses
        | {"nebula_hosts": closed_address}
        | {f"{part}_timeout": 0.2 for part in ("kafka", "milvus", "nebula")}
    )


def test_each_service_that_is_down_is_named_with_its_settings(examine, down):
    found = examine(**down, milvus_token="root:hunter2", nebula_password="hunter2")
    for part in ("kafka", "milvus", "nebula"):
        assert found[part].startswith("failed") and f"MEMSTREAM_{part.upper()}_" in found[part]
    assert "Connection refused" in found["kafka"]
    assert "Set MEMSTREAM_KEYS_FILE" in found["keys"]
    assert "store" not in found
    assert "hunter2" not in str(found)


def test_a_folder_that_is_given_wins_over_the_settings(examine, down, tmp_path):
    assert examine("--data", tmp_path, **down).keys() == {"settings", "embedder", "store", "keys"}


def test_a_missing_extra_is_named(examine, down, monkeypatch):
    monkeypatch.setitem(sys.modules, "memstream.doctor.cluster", None)
    assert 'pip install ".[cluster]"' in examine("--cluster", **down)["cluster"]


@pytest.mark.parametrize(
    ("key", "value", "status", "wanted"),
    [
        ("cleanup.policy", "compact,delete", "failed", "delete"),
        ("message.timestamp.type", "CreateTime", "failed", "LogAppendTime"),
        ("unclean.leader.election.enable", "true", "failed", "false"),
        ("retention.bytes", "1000000", "warning", -1),
        ("retention.ms", "-1", "failed", 7 * DAY),
        ("retention.ms", str(30 * DAY), "failed", 7 * DAY),
        ("retention.ms", str(DAY), "warning", 7 * DAY),
    ],
)
def test_a_topic_that_would_break_a_guarantee(key, value, status, wanted):
    assert not list(judge_turn_log(SOUND, 7))
    [finding] = judge_turn_log(SOUND | {key: value}, 7)
    assert finding.status == status and f"Set {key}={wanted} " in finding.fix


@pytest.mark.parametrize(
    ("members", "committed", "expected"),
    [
        (2, 15, [("ok", "2 running; events waiting: 5")]),
        (0, 20, [("failed", "0 running; events waiting: 0")]),
        (3, 20, [("warning", "3 running; events waiting: 0")]),
        (
            1,
            4,
            [("failed", "up to 6 events left Kafka before they were read"), ("ok", "1 running; events waiting: 10")],
        ),
    ],
)
def test_a_consumer_group(members, committed, expected):
    findings = judge_group("writer", members, {0: committed, 1: 0}, {0: (10, 20), 1: (0, 0)})
    assert [(finding.status, finding.detail) for finding in findings] == expected
