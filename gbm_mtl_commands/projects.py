"""A project in the place of a labelled file. Training knows nothing of projects, so the commands lend it a reader."""

from pathlib import Path


def accept_projects() -> None:
    from data_scripts.formats import STORES

    STORES["project"] = _checked_records


def _checked_records(path: Path) -> list[dict[str, str | None]] | None:
    from gbm_mtl_reviews.store import checked_records, is_project

    return checked_records(path) if is_project(path) else None
