"""Tables for a person at a terminal."""

import sys
from collections.abc import Mapping
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from modeling_gbm_mtl.runtime.terminal import printable

_MOST_CONFUSION_LABELS = 18


def console() -> Console:
    # Without markup, labels such as [b] stay text. In a file, no line is wrapped.
    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 240)


def print_evaluation(scores: Mapping[str, float], analyses: Mapping[str, Mapping[str, Any]]) -> None:
    print_table("score", {key: {"value": value} for key, value in scores.items()})
    for task, analysis in analyses.items():
        print_table(f"{task}: label", analysis["labels"])
        if len(analysis["confusion"]) <= _MOST_CONFUSION_LABELS:
            print_table(f"{task}: gold \\ predicted", analysis["confusion"])
        else:
            console().print(f"{printable(task)}: the confusion table is too wide to show; --output holds it.\n")
        for column, groups in analysis["by"].items():
            print_table(f"{task} by {column}", groups)


def print_table(corner: str, rows: Mapping[str, Mapping[str, float]]) -> None:
    if not rows:
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column(printable(corner), overflow="fold")
    for heading in next(iter(rows.values())):
        table.add_column(printable(heading), justify="right", overflow="fold")
    for name, cells in rows.items():
        values = (f"{value:.4f}" if isinstance(value, float) else str(value) for value in cells.values())
        table.add_row(*map(printable, (name, *values)))
    console().print(table, "")
