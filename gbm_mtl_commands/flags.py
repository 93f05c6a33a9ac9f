"""Flags that several commands share."""

import argparse
import re
from datetime import date
from typing import Any

DEFAULT_MODEL = "included:reviews"
_MODEL_HELP = f"a checkpoint or an export, as a folder or a Hub id, or {DEFAULT_MODEL}"


def add_flag(parser: Any, name: str, **options: Any) -> None:
    """A flag spelt as in TrainingArguments, with underscores, and with hyphens too."""
    parser.add_argument(*dict.fromkeys([f"--{name}", f"--{name.replace('_', '-')}"]), **options)


def add_switch(parser: Any, name: str, help: str) -> None:
    """A flag that stands alone or takes true or false, and is None where it is not given."""
    add_flag(parser, name, nargs="?", const=True, type=_boolean, metavar="BOOL", help=help)


def add_file_flags(parser: Any) -> None:
    add_flag(parser, "format", metavar="NAME", help="the file's format, where its extension does not tell")
    add_flag(parser, "encoding", metavar="NAME", help="the file's text encoding (default: utf-8)")


def add_data_flags(parser: Any) -> None:
    add_file_flags(parser)
    add_flag(
        parser, "columns", nargs="+", action=_Pairs, metavar="TASK=COLUMN", help="such as text=Review stars=Rating"
    )
    add_flag(
        parser,
        "offset_unit",
        choices=["characters", "utf16", "graphemes", "crlf", "utf8", "tokens"],
        help="what the file's offsets count (default: characters; a doccano file's unit is chosen from its spans)",
    )
    add_flag(parser, "data_dir", metavar="DIR", help="where the public data sets lie (default: download them)")
    add_switch(parser, "skip_bad_rows", "leave out rows with errors and count them, instead of stopping")


def add_model_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=_MODEL_HELP)
    _add_runtime_flags(parser)


def _add_runtime_flags(parser: argparse.ArgumentParser) -> None:
    add_flag(parser, "device", help="such as cpu or cuda:0 (default: the fastest)")
    add_flag(parser, "dtype", choices=["float32", "bfloat16", "float16", "int8"], help="default: by the hardware")
    add_flag(parser, "batch_size", type=positive, default=32, metavar="N", help="sentences in a batch (default: 32)")
    add_threads_flag(parser)


def add_input_flags(parser: argparse.ArgumentParser) -> None:
    # With nargs="?" for MODEL, argparse would allow no flag between the two.
    parser.usage = "%(prog)s [MODEL] INPUT [options]"
    parser.add_argument("input", metavar="INPUT", help="text, CSV, TSV, JSON, Excel, Parquet, or - for standard input")
    parser.add_argument(
        "model", metavar="MODEL", action=_SecondPositional, default=DEFAULT_MODEL, help=f"{_MODEL_HELP} (the default)"
    ).required = False
    _add_runtime_flags(parser)
    add_file_flags(parser)
    add_flag(
        parser,
        "text_column",
        action="append",
        default=[],
        metavar="COLUMN",
        help="may be repeated (default: those that the customer wrote)",
    )
    add_flag(parser, "sheet", metavar="NAME", help="of an Excel workbook (default: the first with a text column)")
    add_flag(parser, "skip_rows", type=positive, metavar="N", help="leave out this many rows below the header")
    add_flag(
        parser,
        "results",
        choices=["keep", "replace"],
        help="for an input that holds predict's results: keep them as they are, or predict again",
    )
    add_flag(parser, "pair_column", metavar="COLUMN", help="the second text, for a task on pairs (default: text_pair)")
    add_flag(
        parser, "given", action="append", default=[], metavar="TASK[=COLUMN]", help="label only this column's spans"
    )
    add_flag(
        parser, "threshold", type=float, metavar="P", help="keep what scores at least this; 0 keeps every word's tag"
    )


def add_column_flags(parser: Any) -> None:
    add_flag(parser, "rating", metavar="COLUMN", help="the ratings, or none (default: the one plain choice)")
    add_flag(parser, "rating_scale", type=_scale, metavar="LOW-HIGH", help="such as 1-7 (default: told by the values)")
    add_flag(parser, "rating_order", type=_words, metavar="A,B,C", help="ratings in words, from the worst to the best")
    add_flag(parser, "date", metavar="COLUMN", help="the dates, or none (default: the one plain choice)")
    add_flag(parser, "date_order", choices=["dmy", "mdy", "ymd", "ym"], help="for dates such as 03/04/2025")
    add_flag(parser, "today", type=_day, metavar="YYYY-MM-DD", help="what '5 days ago' counts from (default: today)")
    add_flag(parser, "by", action="append", default=[], metavar="COLUMN", help="compare its groups; may be repeated")
    add_flag(parser, "keep_repeats", action="store_true", help="count a repeated review each time")


def add_topics_flag(parser: Any) -> None:
    add_flag(parser, "topics", metavar="T", help="names with commas between them, or a YAML file of name: [phrases]")


def add_overwrite_flag(parser: Any) -> None:
    add_flag(parser, "overwrite", action="store_true", help="replace a file that was edited, or is not gbm-mtl's own")


def add_threads_flag(parser: Any) -> None:
    add_flag(parser, "threads", type=positive, metavar="N", help="CPU threads (default: one for each core)")


def given(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names if getattr(arguments, name) is not None}


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, found '{text}'")
    return int(text)


def _scale(text: str) -> tuple[float, float]:
    match = re.fullmatch(r"(-?\d+)(?:-|\.\.|,)(-?\d+)", text)
    if not match or int(match[1]) >= int(match[2]):
        raise argparse.ArgumentTypeError(f"expected the lowest and the highest rating, such as 1-7, found '{text}'")
    return int(match[1]), int(match[2])


def _words(text: str) -> list[str]:
    """With semicolons between them, they may hold commas."""
    words = [word.strip() for word in text.split(";" if ";" in text else ",") if word.strip()]
    if len(words) < 2:
        raise argparse.ArgumentTypeError(f"expected ratings from the worst to the best, as in bad,good, found '{text}'")
    return words


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a day such as 2025-03-31, found '{text}'") from None


def _boolean(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise argparse.ArgumentTypeError(f"expected true or false, found '{text}'")
    return text.lower() == "true"


class _SecondPositional(argparse.Action):
    """Of two arguments, the first was the model."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        namespace.model, namespace.input = namespace.input, values


class _Pairs(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        if not all("=" in value for value in values):
            raise argparse.ArgumentError(self, "expected TASK=COLUMN")
        setattr(namespace, self.dest, (getattr(namespace, self.dest) or {}) | dict(v.split("=", 1) for v in values))
