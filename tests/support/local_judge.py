"""Set up a real local judge for the tests: llama.cpp's server and a small model as GGUF.

Run it as a script, as often as you like. All it makes lies in FAIRTURN_DEV_DIR, by default
~/.cache/fairturn-dev.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEMPLATE = Path(__file__).with_name("chat.jinja")
FOLDER = Path(os.environ.get("FAIRTURN_DEV_DIR", "~/.cache/fairturn-dev")).expanduser()
WEIGHTS = FOLDER / "smollm2-135m-instruct-q8.gguf"


def find_server():
    return shutil.which("llama-server") or shutil.which("llama-server", path=FOLDER / "llama/bin")


def install_server():
    if not shutil.which("micromamba"):
        raise RuntimeError("neither llama-server nor micromamba, to install it with, is on PATH")
    print(f"Installing llama.cpp (about 1 GB) in {FOLDER}", file=sys.stderr)
    build = "llama.cpp" if sys.platform == "darwin" else "llama.cpp=*=cpu*"
    command = ["micromamba", "create", "-qy", "-p", FOLDER / "llama", "-c", "conda-forge", build]
    subprocess.run(command, check=True)


def convert(model, target):
    """Write a SmolLM2 model as 8-bit GGUF. conda-forge's llama.cpp comes with no converter."""
    import gguf
    from huggingface_hub import hf_hub_download

    def fetch(name):  # By name, since a mirror of the Hub may not list a model's files.
        return Path(hf_hub_download(model, name))

    config = json.loads(fetch("config.json").read_bytes())
    partial = target.with_suffix(f".{os.getpid()}.partial")
    writer = gguf.GGUFWriter(partial, arch="llama")
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, json.loads(fetch("tokenizer.json").read_bytes()))
    _add_weights(writer, config, fetch("model.safetensors"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(target)


def _describe_network(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_tokenizer(writer, config, tokenizer):
    from gguf import TokenType

    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    control = {added["id"] for added in tokenizer["added_tokens"]}
    numbers = range(len(tokens))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokens[n] for n in numbers])
    writer.add_token_types(
        [TokenType.CONTROL if n in control else TokenType.NORMAL for n in numbers]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _add_weights(writer, config, file):
    import gguf
    import torch
    from safetensors.torch import load_file

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, weight in load_file(file).items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # transformers rotates row i of a head with row i + half; llama.cpp, with the next.
            halves = weight.unflatten(0, (-1, head_size)).chunk(2, dim=1)
            weight = torch.stack(halves, dim=2).flatten(0, 2)
        kind = gguf.GGMLQuantizationType["F32" if weight.ndim == 1 else "Q8_0"]
        data = gguf.quantize(weight.float().numpy(), kind)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), data, raw_dtype=kind)


def main():
    try:
        FOLDER.mkdir(parents=True, exist_ok=True)
        if not find_server():
            install_server()
        if not WEIGHTS.exists():
            convert(MODEL, WEIGHTS)
    except Exception as error:
        print(f"The local judge cannot be set up: {error}", file=sys.stderr)
        if os.environ.get("CI"):
            return 1
        print("The tests that need it will be skipped.", file=sys.stderr)
    else:
        print(f"The local judge is ready: {find_server()} with {WEIGHTS}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())
