"""Settings, from keywords or from `MEMSTREAM_*` environment variables."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, FilePath, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from memstream.errors import InvalidInputError
from memstream.validation import explain


class TenantLimits(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    requests_per_second: PositiveFloat | None = None
    messages_per_second: PositiveFloat | None = None
    messages_per_day: NonNegativeInt | None = None


class Settings(BaseSettings):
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

    max_message_chars: PositiveInt = Field(100_000, description="The longest message.")
    max_messages: PositiveInt = Field(10_000, description="The most messages in one call.")
    max_query_chars: PositiveInt = Field(20_000, description="The longest query.")
    max_metadata_bytes: PositiveInt = Field(4_096, description="The largest `metadata`, as JSON.")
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
    log_level: Literal["debug", "info", "warning", "error"] = Field("info", description="`info` logs each request.")

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InvalidInputError(f"invalid setting: {explain(error)}") from None
        except SettingsError as error:
            raise InvalidInputError(f"invalid setting: {error}") from None
