"""Topics as users write them: names with commas between them, or YAML of names and example phrases."""

import io
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from modeling_gbm_mtl.model.errors import UsageError

Topics = dict[str, list[str]]
TopicSource = str | os.PathLike[str] | Sequence[str] | Mapping[str, Sequence[str] | str | None]

GENERAL = "general verdicts"
MOST_TOPICS = 200


def read_topics(source: TopicSource) -> Topics:
    """Each topic's name, and its example phrases, of which there may be none."""
    place, written = "Topics", source
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _names_a_file(source)):
        place, written = str(source), _read_yaml(Path(source))
    elif isinstance(source, str):
        written = [name for name in source.split(",") if name.strip()]
    if isinstance(written, str) or not isinstance(written, Mapping | Sequence) or not written:
        raise UsageError(
            f"{place}: expected names, or a list of example phrases under each name, found {written!r:.80}."
        )
    if len(written) > MOST_TOPICS:
        raise UsageError(f"{place}: there are {len(written):,} topics, and the limit is {MOST_TOPICS}.")
    topics: Topics = {}
    for key, phrases in written.items() if isinstance(written, Mapping) else ((name, None) for name in written):
        name = _phrase(key, f"{place}: a topic's name")
        if name.casefold() in map(str.casefold, topics):
            raise UsageError(f"{place}: '{name}' is there twice. To merge topics, put their phrases under one name.")
        listed = phrases if isinstance(phrases, list | tuple) else [phrases] if phrases else []
        topics[name] = [_phrase(phrase, f"{place}: an example of '{name}'") for phrase in listed]
    return topics


def topics_as_yaml(topics: Topics) -> str:
    yaml, written = YAML(), io.StringIO()
    yaml.dump(topics, written)
    return "# Each topic with its example phrases. Rename, merge or delete them, and give --topics this file.\n" + (
        written.getvalue()
    )


def _names_a_file(source: str) -> bool:
    return source.lower().endswith((".yaml", ".yml", ".json")) or ("." in source and os.path.isfile(source))  # noqa: PTH113


def _read_yaml(path: Path) -> Any:
    try:
        return YAML(typ="base").load(path.read_bytes())  # Every scalar stays a string, such as 007 and null.
    except OSError as error:
        raise UsageError(f"The topics file {path} cannot be read: {error.strerror}.") from error
    except YAMLError as error:
        raise UsageError(f"The topics file {path} is not valid YAML: {' '.join(str(error).split()):.300}") from error


def _phrase(written: Any, what: str) -> str:
    if not isinstance(written, str) or not written.strip():
        raise UsageError(f"{what} should be some words, found {written!r:.80}.")
    return " ".join(written.split())
