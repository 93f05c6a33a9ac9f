"""What prediction reads of a checkpoint or an export, opened without transformers."""

import json
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from .kinds import check_tasks
from .migrations import upgraded_config
from .task_config import TaskConfig

MODEL_TYPE = "gbm-mtl"
ONNX_FILE = "model.onnx"


class SavedConfig:
    """A config.json, with the attributes of `GbmMtlConfig`. Its `encoder_config` stays a dict."""

    def __init__(self, settings: dict[str, Any], folder: Path, hub_id: str | None = None) -> None:
        vars(self).update(upgraded_config(settings))
        if missing := [name for name in ("tasks", "encoder_config", "window_length") if name not in settings]:
            raise ValueError(f"Its config.json has no `{missing[0]}`.")
        self.folder, self.hub_id, self.name = folder, hub_id, hub_id or str(folder)
        self.task_configs = [TaskConfig(**task) for task in self.tasks]
        check_tasks(self.task_configs, other_towers=self.headless_towers)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"config.json has no `{name}`")

    def file(self, name: str) -> Path | None:
        """Another of the model's files, if it has it. From the Hub, it comes from the same commit."""
        path = self.folder / name
        if self.hub_id and not path.exists():
            download(self.hub_id, name, revision=self.folder.name)
        return path if path.is_file() else None


def is_export(folder: Path) -> bool:
    """Told by its config, which names none of the model's code, since the graph may not have been downloaded."""
    config = folder / "config.json"
    if not config.is_file() or (folder / "model.safetensors").exists():
        return False
    return "AutoModel" not in json.loads(config.read_bytes()).get("auto_map", ())


def download(hub_id: str, name: str, **options: Any) -> Path | None:
    """The file in the cache, where its folder is named by the commit; or None if the repository lacks it.

    A user who chose to be offline has only the cache. For any other, a file that cannot be asked for is an error.
    """
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    try:
        return Path(hf_hub_download(hub_id, name, **options))
    except LocalEntryNotFoundError as error:
        path = Path(options.get("subfolder", ""), name).as_posix()
        is_known_absent = try_to_load_from_cache(hub_id, path, options.get("cache_dir"), options.get("revision"))
        if is_known_absent or options.get("local_files_only") or constants.HF_HUB_OFFLINE:
            return None
        raise ConnectionError(
            f"The Hub could not be reached for {name} of {hub_id}. Try again, or set HF_HUB_OFFLINE=1 to use only "
            "what is in the cache."
        ) from error
    except EntryNotFoundError:
        return None


class SavedTokenizer:
    """The attributes of a transformers tokenizer that `TextEncoder` reads."""

    def __init__(self, backend: Path, settings: Path) -> None:
        self.backend_tokenizer = Tokenizer.from_buffer(backend.read_bytes())
        ids = {
            name: self.backend_tokenizer.token_to_id(token["content"] if isinstance(token, dict) else token)
            for name, token in json.loads(settings.read_bytes()).items()
            if name.endswith("_token") and isinstance(token, str | dict)
        }
        self.pad_token_id, self.unk_token_id = ids["pad_token"], ids.get("unk_token")
        self.all_special_ids = list(ids.values())
