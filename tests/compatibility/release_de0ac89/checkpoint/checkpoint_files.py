"""The files that stand beside a checkpoint's weights, and make it whole without this package."""

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from transformers import PreTrainedConfig
from transformers.utils.hub import cached_file, hf_api

if TYPE_CHECKING:
    # transformers copies the files that it finds named in imports. This takes the pipeline along, without running it.
    from .pipeline_gbm_mtl import GbmMtlPipeline  # noqa: F401

TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
COMPANIONS = (*TOKENIZER_FILES, "README.md", "recipe.yaml", "all_results.json")


def declare_code(config: PreTrainedConfig) -> None:
    model = "modeling_gbm_mtl.GbmMtlForTokenClassification"
    config.auto_map = {
        "AutoConfig": "configuration_gbm_mtl.GbmMtlConfig",
        "AutoModel": model,
        "AutoModelForTokenClassification": model,
    }
    config.custom_pipelines = {"gbm-mtl": {"impl": "pipeline_gbm_mtl.GbmMtlPipeline", "pt": ["AutoModel"]}}


def carry_companions(checkpoint: str, folder: str | os.PathLike[str]) -> None:
    """Copy the companions of `checkpoint` (a folder or a Hub id) that `folder` lacks."""
    if not checkpoint:
        return
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name in COMPANIONS:
        if not Path(folder, name).exists():
            try:
                shutil.copyfile(cached_file(checkpoint, name), Path(folder, name))
            except (OSError, TypeError):  # Not every checkpoint has each, and the weights are saved regardless.
                continue


def push_folder(
    save: Callable[..., None],
    repo_id: str,
    *,
    private: bool | None = None,
    token: str | bool | None = None,
    max_shard_size: int | str = "50GB",
    **commit: Any,
) -> Any:
    """Upload what `save` writes. `commit` takes commit_message, commit_description, revision and create_pr."""
    repo_id = hf_api().create_repo(repo_id, private=private, token=token, exist_ok=True).repo_id
    if commit.get("revision") and not commit.get("create_pr") and not commit["revision"].startswith("refs/"):
        hf_api().create_branch(repo_id, branch=commit["revision"], token=token, exist_ok=True)
    with TemporaryDirectory() as folder:
        save(folder, max_shard_size=max_shard_size)
        card = Path(folder, "README.md")
        if card.exists():
            snippet = f'pipeline("gbm-mtl", model="{repo_id}"'
            text = re.sub(r'pipeline\("gbm-mtl", model="[^"]*"', snippet, card.read_text(encoding="utf-8"))
            card.write_text(text, encoding="utf-8")
        return hf_api().upload_folder(repo_id=repo_id, folder_path=folder, token=token, **commit)
