"""The files that stand beside a checkpoint's weights, and make it whole without this package."""

import json
import os
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from huggingface_hub import HfApi, ModelCard
from transformers import PreTrainedConfig

from .local_paths import remove_local_paths
from .saved_config import MODEL_TYPE, download

if TYPE_CHECKING:
    # transformers copies the files that it finds named in imports. This takes the pipeline along, without running it.
    from .pipeline_gbm_mtl import GbmMtlPipeline  # noqa: F401

TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
COMPANIONS = (*TOKENIZER_FILES, "README.md", "recipe.yaml", "all_results.json", "handler.py", "requirements.txt")
_HUB_OPTIONS = ("revision", "token", "cache_dir", "local_files_only", "subfolder")


def declare_code(config: PreTrainedConfig) -> None:
    model = "modeling_gbm_mtl.GbmMtlForTokenClassification"
    config.auto_map = {
        "AutoConfig": "configuration_gbm_mtl.GbmMtlConfig",
        "AutoModel": model,
        "AutoModelForTokenClassification": model,
        "AutoModelForSequenceClassification": "modeling_gbm_mtl.GbmMtlForSequenceClassification",
    }
    config.custom_pipelines = {"gbm-mtl": {"impl": "pipeline_gbm_mtl.GbmMtlPipeline", "pt": ["AutoModel"]}}


def locate(checkpoint: str | os.PathLike[str], options: dict[str, Any]) -> tuple[Path | None, dict[str, Any]]:
    """The local folder with the checkpoint's companions, and `from_pretrained`'s options held to the same commit.

    From the Hub they are fetched now, so that the model need not keep a token until it is saved.
    """
    subfolder = options.get("subfolder") or ""
    if Path(checkpoint).is_dir():
        return Path(checkpoint, subfolder).absolute(), options
    hub = {name: options[name] for name in _HUB_OPTIONS if options.get(name) not in (None, "")}
    try:
        config = download(str(checkpoint), "config.json", **hub)
    except ConnectionError:  # transformers might succeed at its own try, and the companions would be missing.
        raise
    except (OSError, ValueError):
        config = None
    if config is None:  # transformers tries next, and says what is wrong.
        return None, options
    commit = {"revision": config.parents[len(Path(subfolder).parts)].name}
    for name in COMPANIONS:
        download(str(checkpoint), name, **hub | commit)
    return config.parent, options | commit


def is_other_model(folder: Path) -> bool:
    config = folder / "config.json"
    return config.is_file() and json.loads(config.read_bytes()).get("model_type") != MODEL_TYPE


def carry_companions(source: Path, folder: str | os.PathLike[str]) -> None:
    """Copy the companions in `source` that `folder` lacks."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name in COMPANIONS:
        if (source / name).is_file() and not Path(folder, name).exists():
            shutil.copyfile(source / name, Path(folder, name))


def push_folder(
    save: Callable[..., None],
    repo_id: str,
    *,
    commit_message: str | None = None,
    commit_description: str | None = None,
    private: bool | None = None,
    token: str | bool | None = None,
    revision: str | None = None,
    create_pr: bool = False,
    max_shard_size: int | str | None = "50GB",
    tags: Sequence[str] = (),
) -> Any:
    """Upload what `save` writes. The arguments are those of the stock `push_to_hub`."""
    hub = HfApi(token=token)
    with TemporaryDirectory() as folder:
        save(folder, max_shard_size=max_shard_size or "50GB")
        repo_id = hub.create_repo(repo_id, private=private, exist_ok=True).repo_id
        if revision and not create_pr and not revision.startswith("refs/"):
            hub.create_branch(repo_id, branch=revision, exist_ok=True)
        remove_local_paths(Path(folder))
        _adapt_card(Path(folder, "README.md"), repo_id, tags)
        commit: dict[str, Any] = {"commit_message": commit_message, "commit_description": commit_description}
        return hub.upload_folder(repo_id=repo_id, folder_path=folder, revision=revision, create_pr=create_pr, **commit)


def _adapt_card(path: Path, repo_id: str, tags: Sequence[str]) -> None:
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    text = re.sub(r'pipeline\("gbm-mtl", model="[^"]*"', f'pipeline("gbm-mtl", model="{repo_id}"', text)
    if tags:
        card: Any = ModelCard(text or "---\nlibrary_name: transformers\n---\n")
        card.data.tags = list(dict.fromkeys([*(card.data.tags or ()), *tags]))
        text = card.content
    if text:
        path.write_text(text, encoding="utf-8")
