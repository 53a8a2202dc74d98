"""The application that `config-gpu.yaml` names: vLLM engines behind one OpenAI-compatible endpoint."""

from importlib import import_module
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from memstream.errors import UnavailableError

# Of a replica's share of a GPU's memory. CUDA's own context takes some of the rest.
_USABLE = 0.9


class Model(BaseModel):
    """`name` is what settings call it; an adapter in the folder `adapters` is `NAME:ADAPTER`."""

    model_config = ConfigDict(extra="forbid")

    name: str = Field(pattern=r"^[\w.-]+$")
    source: str
    gpus: PositiveFloat = 1
    accelerator: str | None = None
    context_tokens: PositiveInt = 4096
    adapters: str | None = Field(None, pattern=r"^(s3|gs|abfss|azure)://")
    max_adapters: PositiveInt = 4
    max_adapter_rank: PositiveInt = 16
    min_replicas: NonNegativeInt = 1
    max_replicas: PositiveInt = 1
    target_requests: PositiveInt = 16
    engine: dict[str, Any] = {}

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.gpus > 1 and self.gpus % 1:
            raise ValueError("`gpus` is a fraction of one GPU, or a whole number")
        if self.min_replicas > self.max_replicas:
            raise ValueError("`min_replicas` is above `max_replicas`")
        return self


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    models: list[Model] = Field(min_length=1)


def llm_config(model: Model) -> dict[str, Any]:
    """The fields of a `ray.serve.llm.LLMConfig`."""
    share = min(1.0, model.gpus)
    engine = {
        "max_model_len": model.context_tokens,
        # Ray's fraction only places a replica. Unless told, each engine takes most of its GPU's memory.
        "gpu_memory_utilization": round(_USABLE * share, 3),
        "tensor_parallel_size": max(1, int(model.gpus)),
        "enable_prefix_caching": True,
        "enable_prompt_tokens_details": True,
    }
    config: dict[str, Any] = {
        "model_loading_config": {"model_id": model.name, "model_source": model.source},
        "accelerator_type": model.accelerator,
        "placement_group_config": {"bundle_per_worker": {"GPU": share}},
        "runtime_env": {"env_vars": {"VLLM_NO_USAGE_STATS": "1"}},
        "deployment_config": {
            "max_ongoing_requests": 4 * model.target_requests,
            "autoscaling_config": {
                "min_replicas": model.min_replicas,
                "max_replicas": model.max_replicas,
                "target_ongoing_requests": model.target_requests,
            },
        },
    }
    if model.adapters:
        engine |= {"enable_lora": True, "max_loras": model.max_adapters, "max_lora_rank": model.max_adapter_rank}
        config["lora_config"] = {
            "dynamic_lora_loading_path": model.adapters,
            "max_num_adapters_per_replica": model.max_adapters,
        }
    return config | {"engine_kwargs": engine | model.engine}


def build(arguments: Arguments) -> Any:
    try:
        llm = import_module("ray.serve.llm")
    except ImportError as error:
        raise UnavailableError(f"serving models needs memstream's `vllm` extra on every Ray node: {error}") from error
    return llm.build_openai_app({"llm_configs": [llm_config(model) for model in arguments.models]})
