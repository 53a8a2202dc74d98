"""Loads `serve/config-gpu.yaml` in Ray's and vLLM's own classes. It needs the `vllm` extra, and no GPU or Ray cluster.

`python -m tests.models.gpu_config`
"""

import os
from pathlib import Path

# Some of Ray's functions would start a cluster, and vLLM would look for this host's address.
os.environ |= {"RAY_ENABLE_AUTO_CONNECT": "0", "VLLM_HOST_IP": "127.0.0.1", "VLLM_NO_USAGE_STATS": "1"}

import ray
import vllm
import yaml
from huggingface_hub import snapshot_download
from memstream.serve import llm
from ray.serve.config import AutoscalingConfig
from ray.serve.llm import LLMConfig, LLMServingArgs
from ray.serve.llm.openai_api_models import ChatCompletionRequest
from ray.serve.schema import ServeDeploySchema
from vllm.engine.arg_utils import AsyncEngineArgs
from vllm.platforms import current_platform
from vllm.v1.structured_output.backend_xgrammar import validate_xgrammar_grammar

from memstream.models.chat import request_of
from memstream.models.prompts import consolidator, planner, reader, selector, writer
from memstream.models.settings import Endpoint

CONFIG = Path(llm.__file__).with_name("config-gpu.yaml")


def check(model):
    config = LLMConfig(**llm.llm_config(model))
    scaling = AutoscalingConfig(**config.deployment_config["autoscaling_config"])
    ray.serve.deployment(**config.deployment_config)(lambda: None)
    engine = config.get_engine_config()
    arguments = AsyncEngineArgs(**engine.get_initialization_kwargs())
    assert (scaling.min_replicas, scaling.max_replicas) == (model.min_replicas, model.max_replicas)
    assert sum(bundle["GPU"] for bundle in engine.placement_bundles) == model.gpus
    assert arguments.model == model.source and arguments.gpu_memory_utilization < min(1, model.gpus)
    assert arguments.enable_prefix_caching and bool(arguments.enable_lora) == bool(model.adapters)


def build_with_stand_in(model):
    """vLLM's whole configuration reads the model's files and the device, so it is built for SmolLM2 on the CPU."""
    source = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["config.json", "tokenizer*"])
    engine = LLMConfig(**llm.llm_config(model.model_copy(update={"source": source}))).get_engine_config()
    current_platform.device_type = current_platform.device_type or "cpu"
    built = AsyncEngineArgs(**engine.get_initialization_kwargs()).create_engine_config()
    assert built.model_config.max_model_len == model.context_tokens
    assert built.cache_config.enable_prefix_caching and built.cache_config.gpu_memory_utilization < model.gpus
    assert (built.lora_config.max_loras, built.lora_config.max_lora_rank) == (
        model.max_adapters,
        model.max_adapter_rank,
    )


def check_requests():
    endpoint = Endpoint("reader", "", "small", None, 1, 1, {})
    shapes = [planner.Reply, selector.reply_for(20, 10), writer.Reply, reader.Reply]
    for shape in (*shapes, consolidator.Statements, consolidator.Summary):
        request = ChatCompletionRequest(**request_of(endpoint, reader.PROMPT.messages("Why?"), shape, 100))
        sampling = request.to_sampling_params(100, {})
        assert sampling.structured_outputs.json
        validate_xgrammar_grammar(sampling)


def main():
    check_requests()
    (application,) = ServeDeploySchema.model_validate(yaml.safe_load(CONFIG.read_text())).applications
    models = llm.Arguments(**application.args).models
    LLMServingArgs(llm_configs=[llm.llm_config(model) for model in models])
    tuned = models[0].model_copy(update={"adapters": "s3://bucket/adapters", "accelerator": "L4"})
    for model in (*models, tuned, models[1].model_copy(update={"gpus": 2})):
        check(model)
    build_with_stand_in(tuned)
    assert not ray.is_initialized()
    print(f"{CONFIG.name} loads in ray {ray.__version__} and vllm {vllm.__version__}")  # noqa: T201


if __name__ == "__main__":
    main()
