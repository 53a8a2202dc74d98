"""Settings, from keywords or from `MEMSTREAM_*` environment variables."""

from typing import Any

from pydantic import Field, FilePath, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from memstream.errors import InvalidInputError
from memstream.validation import explain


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

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InvalidInputError(f"invalid setting: {explain(error)}") from None
        except SettingsError as error:
            raise InvalidInputError(f"invalid setting: {error}") from None
