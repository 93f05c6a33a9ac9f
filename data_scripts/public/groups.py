"""Statements with the point that each makes: real ones, whose labels we keep by position, and written ones."""

import csv
import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from modeling_gbm_mtl.model.annotations import join_fields

from .pinned import locate
from .review_files import REVIEW_FILES

VERDICT, STORY = "(verdict)", "(story)"
_DATA = Path(__file__).parents[1]


@dataclass
class LabelledGroup:
    """Statements that say the same thing. Those of a verdict, story or other group do not, and have no topic."""

    name: str
    topic: str | None = None
    texts: list[str] = field(default_factory=list)
    translations: list[str] = field(default_factory=list)


Sheets = dict[str, list[LabelledGroup]]  # A sheet has one trade's groups, which differ from each other.


def real_groups(data_dir: Path | None) -> Sheets:
    statements = _rows("statements.tsv")
    sources = {name: REVIEW_FILES[name] for name in {row["source"] for row in statements}}
    paths = locate([source.file for source in sources.values()], data_dir)
    reviews = {name: source.texts(paths[source.file]) for name, source in sources.items()}
    groups = {(row["sheet"], row["group"]): LabelledGroup(row["name"], row["topic"]) for row in _rows("groups.tsv")}
    for row in statements:
        text, _ = join_fields(reviews[row["source"]][int(row["row"])])
        group = groups.setdefault((row["sheet"], row["group"]), LabelledGroup(row["group"]))
        group.texts.append(text[int(row["start"]) : int(row["end"])])
    sheets = defaultdict(list)
    for (sheet, _), group in groups.items():
        sheets[sheet].append(group)
    return dict(sheets)


def written_groups() -> Sheets:
    sheets = defaultdict(list)
    for row in map(json.loads, (_DATA / "written" / "groups.jsonl").read_bytes().splitlines()):
        sheets[row["sheet"]].append(LabelledGroup(row["group"], row["topic"], row["texts"], row["translations"]))
    return dict(sheets)


def _rows(name: str) -> list[dict[str, str]]:
    with (_DATA / "groups" / name).open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
