"""The connection to Milvus: calls with deadlines, side by side, that fail fast during an outage."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import grpc
from pymilvus import DataType, Function, FunctionType, MilvusClient, MilvusException

from memstream.backends.milvus.layout import Entity
from memstream.errors import UnavailableError
from memstream.settings import Settings

Result = TypeVar("Result")

_PAGE = 16_000  # Milvus refuses a query for more than 16,384 rows.
_UPSERT_ROWS = 1_000
_REST_SECONDS = 1.0
_THREADS = 32
_PARTITIONS = 64
_LOAD_SECONDS = 600
_CHANNEL = {
    "grpc.initial_reconnect_backoff_ms": 200,
    "grpc.max_reconnect_backoff_ms": 1000,
    # pymilvus pings every 10 s, and a gRPC server with default limits hangs up on that, failing the calls in flight.
    # A vanished server is still noticed: the keepalive timeout also bounds how long sent data may go unacknowledged.
    "grpc.keepalive_time_ms": 300_000,
    "grpc.keepalive_permit_without_calls": False,
}


class Server:
    """Thread-safe. It connects on first use."""

    def __init__(self, settings: Settings, page: int = _PAGE) -> None:
        self._settings = settings
        self._page = page
        self._timeout = settings.milvus_timeout
        self._client: MilvusClient | None = None
        self._pool = ThreadPoolExecutor(_THREADS, "memstream-milvus")
        self._lock = threading.Lock()
        self._outage: str | None = None
        self._next_try = 0.0
        # pymilvus logs each failure with a traceback, and with the arguments of the call.
        logging.getLogger("pymilvus").setLevel(logging.CRITICAL)
        for name in ("pymilvus.decorators", "pymilvus.milvus_client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)

    def together(self, *calls: Callable[[], Result]) -> list[Result]:
        """Runs the calls at once, which makes them one round trip."""
        others = [self._pool.submit(call) for call in calls[1:]]
        return [*(call() for call in calls[:1]), *(future.result() for future in others)]

    def query(self, collection: str, where: str, fields: Sequence[str], consistency: str = "Strong") -> list[Entity]:
        """All that match, however many."""
        options = {
            "filter": where,
            "output_fields": list(fields),
            "consistency_level": consistency,
            "timeout": self._timeout,
        }

        def pages(client: MilvusClient) -> list[Entity]:
            if len(found := list(client.query(collection, limit=self._page, **options))) < self._page:
                return found
            iterator, found = client.query_iterator(collection, batch_size=self._page, **options), []
            try:
                while page := iterator.next():
                    found += page
            finally:
                iterator.close()
            return found

        return self._call(pages, collection)

    def first(self, collection: str, where: str, fields: Sequence[str], limit: int) -> list[Entity]:
        """Any `limit` of those that match, and at most a page."""
        options = {"output_fields": list(fields), "consistency_level": "Strong", "timeout": self._timeout}
        return self._call(
            lambda client: list(client.query(collection, filter=where, limit=min(limit, _PAGE), **options)), collection
        )

    def search(
        self,
        collection: str,
        field: str,
        data: list[Any],
        where: str,
        limit: int,
        fields: Sequence[str],
        consistency: str,
    ) -> list[Entity]:
        """The best `limit` for each item of `data`, in one list."""
        options = {"anns_field": field, "output_fields": list(fields), "consistency_level": consistency}
        results = self._call(
            lambda client: client.search(collection, data, where, limit, timeout=self._timeout, **options), collection
        )
        return [hit["entity"] for hits in results for hit in hits]

    def upsert(self, collection: str, entities: Sequence[Entity]) -> None:
        """Never `insert`, which makes two rows of one key."""

        def pieces(client: MilvusClient) -> None:
            for at in range(0, len(entities), _UPSERT_ROWS):
                client.upsert(collection, list(entities[at : at + _UPSERT_ROWS]), timeout=self._timeout)

        if entities:
            self._call(pieces, collection)

    def delete(self, collection: str, clauses: Sequence[str]) -> None:
        """Deletes what matches any clause."""

        def pieces(client: MilvusClient) -> None:
            for at in range(0, len(clauses), 64):
                where = " or ".join(f"({clause})" for clause in clauses[at : at + 64])
                client.delete(collection, filter=where, timeout=self._timeout, consistency_level="Strong")

        if clauses:
            self._call(pieces, collection)

    def has(self, collection: str) -> bool:
        return bool(self._call(lambda client: client.has_collection(collection, timeout=self._timeout)))

    def create(self, collection: str, described: Entity) -> None:
        """Makes whatever is missing of a collection from `layout.describe`, and loads it."""

        def build(client: MilvusClient) -> None:
            if not client.has_collection(collection, timeout=self._timeout):
                options = {"num_partitions": _PARTITIONS, "consistency_level": "Strong", "timeout": _LOAD_SECONDS}
                client.create_collection(collection, schema=_schema(client, described), **options)
            for field, options in described["indexes"].items():
                if not client.list_indexes(collection, field_name=field):
                    index = client.prepare_index_params()
                    index.add_index(field, index_name=field, **options)
                    client.create_index(collection, index, timeout=_LOAD_SECONDS)
            client.load_collection(collection, timeout=_LOAD_SECONDS)

        self._call(build)

    def drop(self, collection: str) -> None:
        self._call(lambda client: client.drop_collection(collection, timeout=_LOAD_SECONDS))

    def close(self) -> None:
        self._pool.shutdown()
        if self._client:
            self._client.close()

    def _call(self, work: Callable[[MilvusClient], Result], collection: str | None = None) -> Result:
        """pymilvus retries a dead server until the deadline. So once one call has run out, only one at a time tries."""
        with self._lock:
            if self._outage and time.monotonic() < self._next_try:
                raise UnavailableError(self._outage)
            started = time.monotonic()
            self._next_try = started + self._timeout
        try:
            result = self._loaded(work, collection)
        except (MilvusException, grpc.RpcError) as error:
            cause = f"Milvus: {error.message if isinstance(error, MilvusException) else error.code().name}"[:300]
            is_outage = self._client is None or time.monotonic() - started >= 0.9 * self._timeout
            self._outage, self._next_try = cause if is_outage else None, time.monotonic() + _REST_SECONDS
            raise UnavailableError(cause) from error
        self._outage = None
        return result

    def _loaded(self, work: Callable[[MilvusClient], Result], collection: str | None) -> Result:
        client = self._client = self._client or self._connect()
        try:
            return work(client)
        except MilvusException as error:
            if collection is None or "load" not in error.message.lower():
                raise
        client.load_collection(collection, timeout=self._timeout)  # Milvus Lite starts with none loaded.
        return work(client)

    def _connect(self) -> MilvusClient:
        settings = self._settings
        trust = {"server_pem_path": str(settings.milvus_ca_file)} if settings.milvus_ca_file else {}
        return MilvusClient(
            settings.milvus_uri,
            token=settings.milvus_token.get_secret_value() if settings.milvus_token else "",
            db_name=settings.milvus_database,
            timeout=self._timeout,
            dedicated=True,
            grpc_options=_CHANNEL,
            **trust,
        )


def _schema(client: MilvusClient, described: Entity) -> Any:
    schema = client.create_schema(auto_id=False, enable_dynamic_field=False)
    for name, options in described["fields"].items():
        types = {key: DataType[options[key]] for key in ("datatype", "element_type") if key in options}
        schema.add_field(name, **options | types)
    for name, options in described["functions"].items():
        schema.add_function(Function(name, FunctionType.BM25, **options))
    return schema
