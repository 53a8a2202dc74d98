"""Settings, from keywords or from `MEMSTREAM_*` environment variables."""

from pathlib import Path
from typing import Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FilePath,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from memstream.consolidate.settings import ConsolidationSettings
from memstream.errors import InvalidInputError
from memstream.models.settings import ModelSettings
from memstream.validation import MAX_METADATA_BYTES, MAX_TEXT_CHARS, explain


class TenantLimits(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    requests_per_second: PositiveFloat | None = None
    messages_per_second: PositiveFloat | None = None
    messages_per_day: NonNegativeInt | None = None


class Settings(BaseSettings, ModelSettings, ConsolidationSettings):
    """A keyword wins over its variable: `capacity` is also `MEMSTREAM_CAPACITY`."""

    model_config = SettingsConfigDict(env_prefix="MEMSTREAM_", frozen=True, env_ignore_empty=True)

    embedder: str = Field(
        "Xenova/all-MiniLM-L6-v2",
        description="A model on the Hugging Face hub (`name` or `name@revision`), or a folder that holds one.",
    )
    embedder_file: str = Field("onnx/model_quantized.onnx", description="The ONNX file within the model.")
    embedder_dimension: PositiveInt = Field(384, description="The length of the embedder's vectors.")
    embedder_threads: PositiveInt = Field(1, description="Threads for one embedding.")
    relations: FilePath | None = Field(None, description="A TOML file of further relations and paraphrases.")
    ranker: FilePath | None = Field(None, description="Selector weights from `memstream fit`, in place of ours.")

    capacity: PositiveInt = Field(10_000, description="The most episodes that one user holds (B).")
    fact_capacity: PositiveInt = Field(2_000, description="The most facts that one user holds.")
    cache_megabytes: PositiveInt = Field(256, description="The bound on cached search indexes, for all users.")
    timeout: PositiveFloat = Field(60.0, description="Seconds that a change waits, unless the call says.")

    max_message_chars: PositiveInt = Field(100_000, le=MAX_TEXT_CHARS, description="The longest message.")
    max_messages: PositiveInt = Field(10_000, description="The most messages in one call.")
    max_query_chars: PositiveInt = Field(20_000, description="The longest query.")
    max_metadata_bytes: PositiveInt = Field(
        4_096, le=MAX_METADATA_BYTES, description="The largest `metadata`, as JSON."
    )
    max_pending: PositiveInt = Field(100_000, description="The most events that wait in the embedded log.")

    keys_file: Path | None = Field(None, description="The server's keys, in place of `keys.json` in the store.")
    requests_per_second: PositiveFloat = Field(1_000, description="Each tenant's rate of requests.")
    messages_per_second: PositiveFloat = Field(5_000, description="Each tenant's rate of messages.")
    messages_per_day: NonNegativeInt = Field(10_000_000, description="Each tenant's quota, for a UTC day.")
    tenant_limits: dict[str, TenantLimits] = Field({}, description="Other values of those three, by tenant.")
    max_body_bytes: PositiveInt = Field(16 << 20, description="The largest request body.")
    max_queries_in_flight: PositiveInt = Field(128, description="The most reads that run or wait.")
    max_changes_in_flight: PositiveInt = Field(256, description="The most changes that run or wait.")
    max_bulk_in_flight: PositiveInt = Field(8, description="The most exports, and bodies over 64 KiB, at once.")
    query_threads: PositiveInt = Field(3, description="The server's threads for reads; as many serve changes.")
    tenant_metrics: bool = Field(
        False, description="Label request and message counts by tenant. `/metrics` needs no key, and then names them."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field("info", description="`info` logs each request.")

    cluster_name: str = Field(
        "memstream",
        pattern=r"^[a-z][a-z0-9_]{0,39}$",
        description="Starts the names of topics, groups and collections.",
    )
    kafka_servers: str = Field("127.0.0.1:9092", description="Bootstrap servers, as `host:port,host:port`.")
    kafka_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = Field(
        "PLAINTEXT", description="How to connect."
    )
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = Field("PLAIN", description="For SASL.")
    kafka_username: str | None = Field(None, description="For SASL.")
    kafka_password: SecretStr | None = Field(None, description="For SASL.")
    kafka_ca_file: FilePath | None = Field(None, description="The PEM certificates to trust, in place of the system's.")
    kafka_cert_file: FilePath | None = Field(None, description="This client's PEM certificate, for mutual TLS.")
    kafka_key_file: FilePath | None = Field(None, description="Its private key.")
    kafka_timeout: PositiveFloat = Field(10.0, description="Seconds in which Kafka must acknowledge an event.")
    kafka_partitions: PositiveInt = Field(32, description="Partitions of new topics, and so the most writers.")
    kafka_replicas: PositiveInt | None = Field(
        None, description="Replicas of new topics. Default: 3, or all brokers if fewer."
    )
    kafka_retention_days: PositiveInt = Field(7, le=28, description="How long new topics keep events.")
    kafka_generation: int = Field(0, ge=0, lt=1 << 14, description="Raised to move to a new turn log.")
    milvus_uri: str = Field("http://127.0.0.1:19530", pattern=r"^(https?|tcp)://", description="The Milvus server.")
    milvus_token: SecretStr | None = Field(None, description="`user:password`, or an API key.")
    milvus_database: str = Field("default", description="The Milvus database.")
    milvus_ca_file: FilePath | None = Field(None, description="The PEM certificate to trust for an `https` URI.")
    milvus_timeout: PositiveFloat = Field(10.0, description="Seconds for one call to Milvus.")
    milvus_reads: Literal["strong", "bounded"] = Field(
        "strong", description="`bounded` is faster, and may lag a write or an erasure by seconds."
    )
    writer_batch: PositiveInt = Field(256, description="The most events that a cluster writer takes at once.")
    writer_threads: PositiveInt = Field(2, description="Groups of users that it writes side by side.")
    probe_host: str = Field("127.0.0.1", description="Where cluster processes serve health checks and metrics.")
    probe_port: int = Field(
        9100, ge=0, le=65535, description="Their port. API replicas on one node take the next free."
    )

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InvalidInputError(f"invalid setting: {explain(error)}") from None
        except SettingsError as error:
            raise InvalidInputError(f"invalid setting: {error}") from None
