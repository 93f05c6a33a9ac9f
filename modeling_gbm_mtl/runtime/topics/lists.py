"""Topics as users write them: names with commas between them, or YAML of names, example phrases and problems."""

import io
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from modeling_gbm_mtl.model.errors import UsageError

GENERAL = "general verdicts"
NO_TOPIC = "no topic"  # In a file, it holds the groups that are under none.
MOST_TOPICS = 200
MOST_PHRASES = 50_000
_LABELS = {"problems": "complaint", "strengths": "praise", "requests": "request"}
_HEADER = (
    "# Each topic with its example phrases, and its problems, strengths and requests with theirs.\n"
    "# Rename, merge, move or delete them, and give --topics this file.\n"
)


@dataclass(frozen=True)
class SavedGroup:
    """A problem, a strength or a request. Its examples define it, and its name does if it has none."""

    name: str
    label: str  # That of its statements: complaint, praise or request.
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class Topic:
    phrases: tuple[str, ...] = ()
    groups: tuple[SavedGroup, ...] = ()


Topics = dict[str, Topic]
TopicSource = str | os.PathLike[str] | Sequence[str] | Mapping[str, Any]


def read_topics(source: TopicSource) -> Topics:
    place, written = "Topics", source
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _names_a_file(source)):
        place, written = str(source), _read_yaml(Path(source))
    elif isinstance(source, str):
        written = [name for name in source.split(",") if name.strip()]
    named = _named(written, place)
    if not named:
        raise UsageError(f"{place}: expected names, or a list of example phrases under each name, found none.")
    if len(named) > MOST_TOPICS:
        raise UsageError(f"{place}: there are {len(named):,} topics, and the limit is {MOST_TOPICS}.")
    topics = {name: _topic(content, f"{place}, under '{name}'") for name, content in named.items()}
    phrases = sum(len(each.phrases) + sum(1 + len(g.examples) for g in each.groups) for each in topics.values())
    if phrases > MOST_PHRASES:
        raise UsageError(f"{place}: there are {phrases:,} phrases, and the limit is {MOST_PHRASES:,}.")
    return topics


def topics_as_data(topics: Topics) -> dict[str, Any]:
    """Plain lists and dicts, which JSON can hold and `read_topics` takes."""

    def written(topic: Topic) -> Any:
        parts: dict[str, Any] = {"phrases": list(topic.phrases)}
        for key, label in _LABELS.items():
            parts[key] = {group.name: list(group.examples) for group in topic.groups if group.label == label}
        return {key: part for key, part in parts.items() if part} if topic.groups else parts["phrases"]

    return {name: written(topic) for name, topic in topics.items()}


def topics_as_yaml(topics: Topics) -> str:
    yaml, written = YAML(), io.StringIO()
    yaml.width = 4096
    yaml.dump(topics_as_data(topics), written)
    return _HEADER + written.getvalue()


def ignored_words(topics: Topics) -> set[str]:
    """The phrases of the general verdicts, such as the firm's own name. They have no say in where a statement goes."""
    return {phrase.lower() for name in topics if name.casefold() == GENERAL for phrase in topics[name].phrases}


def _named(written: Any, place: str) -> dict[str, Any]:
    """What stands under each name, from a mapping or from a list of names."""
    if isinstance(written, str) or not isinstance(written, Mapping | Sequence):
        raise UsageError(
            f"{place}: expected names, or a list of example phrases under each name, found {written!r:.80}."
        )
    named, seen = {}, set()
    for key, content in written.items() if isinstance(written, Mapping) else ((name, None) for name in written):
        name = _phrase(key, f"{place}: a name")
        if name.casefold() in seen:
            raise UsageError(f"{place}: '{name}' is there twice. To merge two, put their phrases under one name.")
        seen.add(name.casefold())
        named[name] = content
    return named


def _topic(content: Any, place: str) -> Topic:
    if isinstance(content, Topic):
        return content
    if not isinstance(content, Mapping):
        return Topic(_phrases(content, place))
    if unknown := [key for key in content if key != "phrases" and key not in _LABELS]:
        raise UsageError(f"{place}: expected phrases, problems, strengths or requests, found {unknown[0]!r:.80}.")
    groups = [
        SavedGroup(name, label, _phrases(examples, f"{place}, '{name}'"))
        for key, label in _LABELS.items()
        for name, examples in _named(content.get(key) or (), f"{place}, {key}").items()
    ]
    return Topic(_phrases(content.get("phrases"), place), tuple(groups))


def _phrases(written: Any, place: str) -> tuple[str, ...]:
    listed = written if isinstance(written, list | tuple) else [written] if written else []
    return tuple(_phrase(phrase, f"{place}: an example") for phrase in listed)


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
