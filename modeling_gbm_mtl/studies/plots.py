"""The plots of studies and of gates."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from .findings import Finding, ProbeFinding
from .gates import GateTable

_STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}  # $ stays text.
_INK = "#1f5fa8"


@rc_context(_STYLE)
def plot_study(rows: Sequence[Finding], probe: Sequence[ProbeFinding], path: Path) -> None:
    figure = Figure(figsize=(8, 1.3 + 0.45 * len(rows) + 3 * bool(probe)), layout="constrained")
    panels = figure.subplots(1 + bool(probe), squeeze=False)[:, 0]
    _differences(panels[0], rows)
    if probe:
        _cosines(panels[1], probe)
    figure.savefig(path, dpi=130)


def _differences(axes: Any, rows: Sequence[Finding]) -> None:
    for place, row in enumerate(rows):
        axes.plot([100 * gain for gain in row.differences], [place] * len(row.differences), ".", color="grey")
        axes.errorbar(100 * (row.difference or 0), place, xerr=100 * _margin(row), fmt="o", color=_INK, capsize=4)
    axes.axvline(0, color="grey", linewidth=0.8)
    axes.set_yticks(range(len(rows)), [row.title for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.set_xlabel("Validation points above the first row\n(each seed, the mean and its 95% interval)")


def _margin(finding: Finding | ProbeFinding) -> float:
    return ((finding.high or 0) - (finding.low or 0)) / 2


def _cosines(axes: Any, probe: Sequence[ProbeFinding]) -> None:
    for offset, split in ((-0.2, "train"), (0.2, "validation")):
        own = [each for each in probe if each.split == split]
        margins = [_margin(each) for each in own]
        axes.bar([e.block + offset for e in own], [e.difference for e in own], 0.4, yerr=margins, label=split)
    axes.axhline(0, color="grey", linewidth=0.8)
    axes.set(xticks=sorted({each.block for each in probe}), xlabel="Block", ylabel="Cosine: random less real")
    axes.legend(frameon=False)


@rc_context(_STYLE)
def plot_gates(tables: Sequence[GateTable], path: Path) -> None:
    heights = [1.6 + 0.32 * len(table.rows) for table in tables]
    width = 4.5 + 0.55 * max(len(table.columns) for table in tables)
    figure = Figure(figsize=(max(7, width), sum(heights)), layout="constrained")
    panels = figure.subplots(len(tables), squeeze=False, height_ratios=heights)[:, 0]
    for axes, table in zip(panels, tables, strict=True):
        cells = [value for row in table.rows.values() for value in row]
        image = axes.imshow(list(table.rows.values()), cmap="Blues", aspect="auto")
        middle = (min(cells) + max(cells)) / 2
        for y, row in enumerate(table.rows.values()):
            for x, value in enumerate(row):
                colour = "white" if value > middle else "black"
                axes.text(x, y, f"{value:.2f}", ha="center", va="center", color=colour, fontsize=8)
        axes.set_xticks(range(len(table.columns)), table.columns, rotation=45, ha="right")
        axes.set_yticks(range(len(table.rows)), list(table.rows))
        axes.set_title(table.title)
        figure.colorbar(image, label="Share taken, 1 - Z")
    figure.savefig(path, dpi=130)
