"""Writes a GGUF file from the safetensors of a SmolLM2 model, without torch."""

import json

import gguf
import numpy as np
import safetensors

FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


def convert(source, target, precision):
    """`precision` is that of the matrices: Q8_0 or F16."""
    config, tokenizer, chat = (json.loads((source / name).read_bytes()) for name in FILES if name.endswith(".json"))
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{precision}"])
    _add_shape(writer, config)
    _add_tokenizer(writer, config, tokenizer["model"], tokenizer["added_tokens"], chat["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in sorted(safetensors.deserialize((source / "model.safetensors").read_bytes())):
        assert tensor["dtype"] == "BF16"
        weights = (np.frombuffer(tensor["data"], "<u2").astype("<u4") << 16).view("<f4").reshape(tensor["shape"])
        if heads := {"q_proj": "num_attention_heads", "k_proj": "num_key_value_heads"}.get(name.split(".")[-2]):
            weights = _interleaved(weights, config[heads])
        kind = gguf.GGMLQuantizationType[precision if weights.ndim == 2 else "F32"]
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _interleaved(weights, heads):
    """Transformers rotates the two halves of a head against each other, and llama.cpp rotates neighbours."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def _add_shape(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_tokenizer(writer, config, model, added, template):
    tokens = sorted(model["vocab"], key=model["vocab"].get)
    special = {token["content"] for token in added}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(template)
