"""A project in the place of a labelled file. Training knows nothing of projects, so it is handed their examples."""

from pathlib import Path
from typing import Any


def labelled(name: str) -> Any:
    """The name of any other file as it is, and for a project a data set of the reviews that a person checked."""
    from gbm_mtl_reviews.store import checked_records, is_project

    if not is_project(Path(name)):
        return name
    from datasets import Dataset

    return Dataset.from_list(checked_records(Path(name)))
