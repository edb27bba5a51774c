"""SmolLM2's weights as an 8-bit GGUF file, which a CPU runs several times as fast as it does the original."""

import json
from pathlib import Path

from filelock import FileLock

from orchestai.core.errors import InputError
from orchestai.models.loading import pretrained
from orchestai.storage.files import workspace


def converted(model: str) -> Path:
    """The model as a GGUF file in the workspace's cache."""
    path = workspace() / "cache" / "gguf" / f"{model.replace('/', '--')}.q8_0.gguf"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            _convert(model, partial := path.with_suffix(".partial"))
            partial.rename(path)
    return path


def _convert(model: str, path: Path) -> None:
    import gguf

    if "smollm2" not in model.lower():  # GGUF names its tokenizer's rules, which differ from family to family
        raise InputError(f"{model}: only SmolLM2 models are converted; serve another yourself, and give its `api_base`")
    network, tokenizer = pretrained("AutoModelForCausalLM", model), pretrained("AutoTokenizer", model)
    config, writer = network.config, gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])

    tokens = tokenizer.convert_ids_to_tokens(list(range(config.vocab_size)))
    special, kinds = tokenizer.added_tokens_decoder, gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if i in special else kinds.NORMAL for i in range(len(tokens))])
    writer.add_token_merges(
        [" ".join(pair) for pair in json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]]
    )
    writer.add_bos_token_id(tokenizer.bos_token_id)
    writer.add_eos_token_id(tokenizer.eos_token_id)
    writer.add_add_bos_token(False)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, parameter in network.named_parameters():
        weights, kind = parameter.detach().numpy(), gguf.GGMLQuantizationType.F32
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # transformers rotates the two halves of a head against each other, and llama.cpp adjacent pairs.
            weights = (
                weights.reshape(-1, 2, config.head_dim // 2, config.hidden_size).swapaxes(1, 2).reshape(weights.shape)
            )
        if weights.ndim == 2:
            kind = gguf.GGMLQuantizationType.Q8_0
        writer.add_tensor(str(names.get_name(name, [".weight"])), gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
