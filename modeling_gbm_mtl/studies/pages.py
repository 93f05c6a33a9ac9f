"""What a study leaves at the top of its folder: a Markdown table, the same as JSON, and a plot."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from markupsafe import escape

from ..runtime.files import write_atomically
from .findings import Finding, ProbeFinding, Spread
from .plots import plot_study

_SIGNIFICANT = 0.05


def write_study(folder: Path, name: str, setting: str, rows: Sequence[Finding], probe: Sequence[ProbeFinding]) -> Path:
    data = {"study": name, "setting": setting, "split": "validation", "rows": [asdict(row) for row in rows]}
    data |= {"probe": [asdict(each) for each in probe]} if probe else {}
    write_atomically(folder / f"{name}.json", json.dumps(data, indent=2, ensure_ascii=False) + "\n")
    plot_study(rows, probe, folder / f"{name}.png")
    parts = [
        f"# Study: {name}",
        _text(setting),
        *_scores(rows),
        *(_probe(probe) if probe else ()),
        f"![The plot]({name}.png)",
    ]
    page = folder / f"{name}.md"
    write_atomically(page, "\n\n".join(parts) + "\n")
    return page


def _scores(rows: Sequence[Finding]) -> list[str]:
    keys = rows[0].keys
    shown = list(dict.fromkeys(key for row in rows for key in row.keys))
    has_mean = len(keys) > 1
    header = [
        "Row",
        *["Mean"] * has_mean,
        *shown,
        "Difference",
        "95% interval",
        "p",
        "Verdict",
        "Parameters",
        "Minutes",
    ]
    lines = [
        [
            row.title,
            *[_spread(row.score) if row.keys == keys else ""] * has_mean,
            *(_spread(row.scores[key]) if key in row.scores else "" for key in shown),
            "" if row.difference is None else f"{100 * row.difference:+.2f}",
            _interval(row.low, row.high),
            _p(row.corrected_p),
            "baseline" if row.difference is None else _verdict(row.difference, row.corrected_p),
            f"{row.parameters:,}",
            "" if row.seconds is None else f"{row.seconds / 60:.1f}",
        ]
        for row in rows
    ]
    method = (
        f"Validation scores in percent: the mean and standard deviation over {len(rows[0].seeds)} seed(s). "
        f"Each row is compared with the first on {_named(keys)}"
        + "".join(
            f", but {row.title} on {_named(row.keys)}, each at its best epoch for that"
            for row in rows
            if row.keys != keys
        )
        + ".\nThe interval and p are from a two-tailed t-test that pairs runs by seed. "
        "p has Holm's correction for the number of rows, and the interval has none. "
        "Minutes are those of one run."
    )
    return [_table(header, lines), method]


def _probe(probe: Sequence[ProbeFinding]) -> list[str]:
    lines = [
        [
            each.split,
            str(each.block),
            *(_spread(spread, factor=1, digits=3) for spread in (each.real, each.random)),
            f"{each.difference:+.3f}",
            _interval(each.low, each.high, factor=1, digits=3),
            _p(each.corrected_p),
        ]
        for each in probe
    ]
    method = (
        "The cosine between the main tower's own state and the fused one. "
        "A positive difference means that the gate shuts out more of a useless neighbour."
    )
    return [_table(["Split", "Block", "Real", "Random", "Random less real", "95% interval", "p"], lines), method]


def _named(keys: Sequence[str]) -> str:
    return _text(keys[0] if len(keys) == 1 else f"the mean of {', '.join(keys)}")


def _spread(spread: Spread, factor: int = 100, digits: int = 2) -> str:
    deviation = "" if spread.deviation is None else f" ± {factor * spread.deviation:.{digits}f}"
    return f"{factor * spread.mean:.{digits}f}{deviation}"


def _interval(low: float | None, high: float | None, factor: int = 100, digits: int = 2) -> str:
    return "" if low is None or high is None else f"{factor * low:+.{digits}f} to {factor * high:+.{digits}f}"


def _p(p: float | None) -> str:
    return "" if p is None else f"{p:.3f}" if p >= 0.001 else "below 0.001"


def _verdict(difference: float, p: float | None) -> str:
    if p is None:
        return "no spread to test"
    return "too close to tell" if p >= _SIGNIFICANT else "better" if difference > 0 else "worse"


def _text(text: str) -> str:
    return str(escape(text)).replace("|", "\\|").replace("[", "\\[").replace("\n", " ")


def _table(header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(map(_text, line))} |" for line in (header, ["---"] * len(header), *lines))
