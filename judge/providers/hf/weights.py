"""Finding a local model's files, without loading them."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...._support.extras import needs_extra
from ...._support.runtime import shared
from ...errors import JudgeError

_MODEL_FILES = {".safetensors", ".json", ".jinja", ".model", ".txt"}


@dataclass(frozen=True, slots=True)
class Weights:
    name: str
    """A folder, or a name on the Hub."""
    identity: str
    """Changes whenever the files do."""
    revision: str | None = None
    adapter: Path | None = None

    @property
    def source(self) -> dict[str, Any]:
        """The keywords of `from_pretrained`."""
        return {"revision": self.revision, "trust_remote_code": False}


def find_weights(name: str) -> Weights:
    config = Path(name) / "adapter_config.json"
    if not (os.path.isabs(name) and config.is_file()):
        return _whole_model(name)
    try:
        settings = json.loads(config.read_text(encoding="utf-8"))
        base_name = settings["base_model_name_or_path"]
        beside = config.parent / base_name
    except (ValueError, KeyError, TypeError) as error:
        raise JudgeError("adapter_config.json does not name a base model") from error
    if settings.get("peft_type") != "LORA" or settings.get("task_type") not in (None, "CAUSAL_LM"):
        raise JudgeError("the adapter is not a LoRA adapter for text generation")
    if not (config.parent / "adapter_model.safetensors").is_file():
        raise JudgeError("the adapter has no adapter_model.safetensors")
    folder = next((path for path in (beside, Path(base_name)) if path.is_dir()), None)
    try:
        base = _whole_model(
            str(folder.resolve()) if folder else base_name, settings.get("revision")
        )
    except JudgeError as error:
        raise JudgeError(f"the adapter's base model, {base_name}: {error}") from error
    identity = base.identity + _fingerprint(config.parent)
    return replace(base, identity=identity, adapter=config.parent)


def _whole_model(name: str, revision: str | None = None) -> Weights:
    if not os.path.isabs(name):
        commit = shared(("hf commit", name, revision), lambda: _commit(name, revision))
        return Weights(name, commit, commit)
    if not (Path(name) / "config.json").is_file():
        raise JudgeError("there is no model in that folder: it has no config.json")
    return Weights(name, _fingerprint(Path(name)))


def _fingerprint(folder: Path) -> str:
    """Changes whenever a file does, without reading gigabytes: ctime cannot be set back."""
    own = (f for f in sorted(folder.iterdir()) if not f.name.startswith("fairturn-"))
    files = {f.name: f.stat() for f in own if f.suffix in _MODEL_FILES}
    return json.dumps({n: [s.st_size, s.st_mtime_ns, s.st_ctime_ns] for n, s in files.items()})


def _commit(name: str, revision: str | None) -> str:
    with needs_extra("train", "an hf/ model"):
        from huggingface_hub import hf_hub_download
    try:
        return Path(hf_hub_download(name, "config.json", revision=revision)).parent.name
    except Exception as error:
        raise JudgeError(f"no such folder, and the Hugging Face Hub says: {error}") from error
