"""What needs no vLLM. `tests/models/gpu_config.py` loads the result in Ray's and vLLM's classes."""

from pathlib import Path

import pytest
import yaml
from memstream.serve import llm
from pydantic import ValidationError


def test_the_models_share_one_gpu_and_leave_memory_spare():
    (application,) = yaml.safe_load(Path(llm.__file__).with_name("config-gpu.yaml").read_text())["applications"]
    configs = [llm.llm_config(model) for model in llm.Arguments(**application["args"]).models]
    assert sum(config["placement_group_config"]["bundle_per_worker"]["GPU"] for config in configs) <= 1
    assert sum(config["engine_kwargs"]["gpu_memory_utilization"] for config in configs) < 0.95


def test_adapters_and_several_gpus_reach_the_engine():
    model = llm.Model(name="m", source="s", gpus=2, adapters="s3://b/a", engine={"max_model_len": 99})
    config = llm.llm_config(model)
    assert {"tensor_parallel_size": 2, "enable_lora": True, "max_model_len": 99}.items() <= config[
        "engine_kwargs"
    ].items()
    assert config["lora_config"]["dynamic_lora_loading_path"] == "s3://b/a"


@pytest.mark.parametrize("field", [{"gpus": 1.5}, {"min_replicas": 3}, {"adapters": "/models"}, {"gpu": 1}])
def test_an_impossible_model_is_refused_by_its_field(field):
    with pytest.raises(ValidationError, match=next(iter(field))):
        llm.Model(name="m", source="s", **field)
