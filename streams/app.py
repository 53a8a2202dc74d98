"""The Faust app: one agent that takes batches from the turn log."""

import ssl
from pathlib import Path
from typing import Any

import faust
from faust.types import TP

from memstream.backends.kafka.broker import MAX_RECORD_BYTES, Names, Record
from memstream.settings import Settings

from .worker import Worker

_LINGER_SECONDS = 0.02
_SESSION_SECONDS = 10.0


def create_app(settings: Settings, worker: Worker, scratch: Path) -> faust.App:
    names = Names.of(settings)
    app = faust.App(
        names.writers,
        broker=[f"kafka://{server.strip()}" for server in settings.kafka_servers.split(",")],
        broker_credentials=_credentials(settings),
        broker_session_timeout=_SESSION_SECONDS,
        broker_heartbeat_interval=1.0,
        broker_rebalance_timeout=3 * _SESSION_SECONDS,
        broker_max_poll_records=settings.writer_batch,
        consumer_max_fetch_size=MAX_RECORD_BYTES,
        stream_buffer_maxsize=4 * settings.writer_batch,
        stream_recovery_delay=0,
        store="memory://",
        datadir=scratch,
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
        worker_redirect_stdouts=False,
    )
    # Faust acknowledges events that it skips in a rebalance, and those of an agent that raises. So its own
    # acknowledgements are off, and the agent commits an offset when the library says that all before it is written.
    turns = app.topic(names.turns, key_serializer="raw", value_serializer="raw", allow_empty=True, acks=False)

    async def commit(offsets: dict[int, int]) -> None:
        consumer: Any = app.consumer  # Faust has no public way to commit a given offset.
        await consumer._commit({TP(names.turns, partition): offset for partition, offset in offsets.items()})

    async def write(stream: Any) -> None:
        async for events in stream.noack_take(settings.writer_batch, within=_LINGER_SECONDS):
            messages = [event.message for event in events]
            records = [Record(m.partition, m.offset, m.key or b"", m.value or b"", m.timestamp) for m in messages]
            await worker.write(records, commit)

    async def keep_house() -> None:
        await worker.keep_house(lambda: {item.partition for item in app.consumer.assignment()})

    app.agent(turns, name="write")(write)
    app.task(keep_house)
    return app


def _credentials(settings: Settings) -> faust.SASLCredentials | faust.SSLCredentials | None:
    context = None
    if settings.kafka_protocol.endswith("SSL"):
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
        if settings.kafka_cert_file:
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file)
    if not settings.kafka_protocol.startswith("SASL"):
        return faust.SSLCredentials(context) if context else None
    return faust.SASLCredentials(
        username=settings.kafka_username,
        password=settings.kafka_password.get_secret_value() if settings.kafka_password else None,
        mechanism=settings.kafka_sasl_mechanism,
        ssl_context=context,
    )
