"""One cell as a day. Figures are put in order here, and words, in any common language, are left to dateparser."""

import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Any, NamedTuple

_LANGUAGES = "en de fr es it pt nl pl sv da nb fi cs tr ru uk id ja zh ko"
_MOST_FAILURES = 20  # A failure tries every language, so a column of other things is given up early.
_TIME = re.compile(
    r"(?:(?<=\d)T|(?<![\d:]))\d\d?[:h]\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\b\.?)?"
    r"(?: ?(?:Z\b|GMT|UTC))?(?: ?[-+]\d\d?(?::?\d\d)?(?![\d/.-]))?|\([^()]*\)",
    re.IGNORECASE,
)
_FIGURES = re.compile(r"(?<![\d.])(\d{4}|\d\d?)(?: ?[-/.年년] ?| )(\d\d?)(?: ?[-/.月월] ?| )(\d{4}|\d\d?)(?!\d)")
_MONTH = re.compile(r"(\d{4}) ?[-/.年년] ?(\d\d?)[月월]?|(\d\d?)[-/.](\d{4})")
_QUARTER = re.compile(r"Q([1-4])\W?(\d{4})|(\d{4})\W?Q([1-4])", re.IGNORECASE)
_COUNTED = re.compile(
    r"(?:/Date\()?(\d{5}|\d{9,10}|\d{12,13}|\d{16}|\d{19})(?:[.,]\d+|\)/)?|(1[.,]\d{3,}e\+?(?:0?9|12))"
)
_MONTH_AND_SHORT_YEAR = re.compile(r"([^\W\d]{3,})\.?(?:-| ?['’])(\d\d)")


class Day(NamedTuple):
    day: date
    unit: str = "day"  # How exactly the cell gives it.


def figures_of(cell: str) -> tuple[str, ...] | None:
    """The three figures of a date, or their run, whatever stands around them."""
    text = _without_time(cell)
    if run := re.fullmatch(r"(\d{6})|(\d{8})(?:T?\d{6}Z?|\.0)?", text):
        digits = run[1] or run[2]
        is_iso = len(digits) == 8 and digits[:2] in ("19", "20") and int(digits[4:6]) <= 12
        return (digits[:4], digits[4:6], digits[6:]) if is_iso else (digits,)
    found = _FIGURES.search(text)
    return found.groups() if found and len(re.findall(r"\d+", text)) == 3 else None


def read_figures(parts: tuple[str, ...], order: str) -> Day | None:
    if len(parts) == 1:
        run = parts[0]
        if order == "ym":
            return _day(run[:4], run[4:], "1", "month") if len(run) == 6 else None
        parts = run[:2], run[2:4], run[4:]
    order = "ymd" if len(parts[0]) == 4 else order
    if order == "ym":
        return None
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    if len(year) == 2:
        year = f"20{year}" if 2000 + int(year) <= date.today().year + 1 else f"19{year}"
    return _day(year, month, day)


class Speller:
    """Reads the cells that are not three figures. Each method returns those that it can read."""

    def __init__(self, order: str | None) -> None:
        self._order = "YMD" if order == "ymd" else "DMY"

    def absolute(self, cells: Iterable[str]) -> dict[str, Day]:
        read, worded = {}, {}
        for cell in cells:
            text = _without_time(cell)
            if day := _counted(text):
                read[cell] = day
            elif match := _MONTH_AND_SHORT_YEAR.fullmatch(text):
                worded[cell] = f"{match[1]} 20{match[2]}"
            elif (core := _core(text)) and re.search(r"\d{4}|\d\D+\d\d", core):
                worded[cell] = core
        settings = {"PARSERS": ["absolute-time"], "REQUIRE_PARTS": ["month", "year"], "PREFER_DAY_OF_MONTH": "first"}
        return read | _each(worded, partial(self._parser, settings))

    def yearless(self, cells: Iterable[str], base: date) -> dict[str, Day]:
        """Such as "Mar 4": the last such day up to `base`."""
        cores = {cell: _core(_without_time(cell)) for cell in cells}
        worded = {cell: f"{core} 2000" for cell, core in cores.items() if re.fullmatch(r"\D*\d\d?\D*", core)}
        settings = {"PARSERS": ["absolute-time"], "STRICT_PARSING": True}
        read = {}
        for cell, (day, _) in _each(worded, partial(self._parser, settings)).items():
            year = base.year - ((day.month, day.day) > (base.month, base.day))
            read[cell] = _day(str(year), str(day.month), str(day.day))
        return {cell: day for cell, day in read.items() if day}

    def relative(self, cells: Iterable[str], base: date) -> dict[str, Day]:
        """Such as "Edited 2 years ago". A few words before it or after it may be anything."""

        def parser() -> Callable[[str], Day | None]:
            parse = self._parser({"PARSERS": ["relative-time"], "RELATIVE_BASE": datetime.combine(base, time(23, 59))})

            def trimmed(text: str) -> Day | None:
                words = re.sub(r"(?<=\bago)\b.*", "", text).split()
                return next(filter(None, (parse(" ".join(words[cut:])) for cut in range(min(len(words), 4)))), None)

            return trimmed

        texts = {cell: _without_time(cell) for cell in cells if len(cell) < 60 and re.search(r"[^\W\d]{2}", cell)}
        return _each({cell: text for cell, text in texts.items() if not re.search(r"\d{4}", text)}, parser)

    def _parser(self, settings: dict[str, Any]) -> Callable[[str], Day | None]:
        from dateparser import DateDataParser

        # With a zone of its own, it does not ask the system for one.
        settings = {"DATE_ORDER": self._order, "TIMEZONE": "UTC", **settings}
        parser = DateDataParser(_LANGUAGES.split(), use_given_order=True, settings=settings)

        def parse(text: str) -> Day | None:
            try:
                found = parser.get_date_data(text)
            except (ValueError, OverflowError):
                return None
            when = found.date_obj
            return _day(str(when.year), str(when.month), str(when.day), found.period) if when else None

        return parse


def _each(texts: dict[str, str], make_parser: Callable[[], Callable[[str], Day | None]]) -> dict[str, Day]:
    """Each distinct text is parsed once."""
    parsed: dict[str, Day] = {}
    parse, failures = make_parser() if texts else None, 0
    for text in dict.fromkeys(texts.values()):
        if parse and (day := parse(text)):
            parsed[text] = day
        elif (failures := failures + 1) > _MOST_FAILURES + len(parsed):
            break
    return {cell: parsed[text] for cell, text in texts.items() if text in parsed}


def _without_time(cell: str) -> str:
    """The day stays as it is written, whatever the time zone."""
    return cell if cell.startswith("/Date(") else " ".join(_TIME.sub(" ", cell[:200]).split()).strip(",")


def _core(text: str) -> str:
    """From the first figure to the last, with the word before or after them if the month is not between."""
    figures = list(re.finditer(r"\d+(?:st|nd|rd|th)?", text))
    if not figures:
        return ""
    start, end = figures[0].start(), figures[-1].end()
    inner = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|\b[A-Z]{3,4}(?= \d{4})(?<=[SDM]T)", "", text[start:end])
    if re.search(r"[^\W\d]{3}", inner):
        return inner
    before = re.search(r"[^\W\d]{3,}\.?[-/, ]*(?:del? |of )?$", text[:start])
    after = re.match(r"\.?[-/ ]+(?:de |of )?[^\W\d]{3,}\.?$", text[end:])
    return inner + after[0] if after and len(inner) < 3 else before[0] + inner if before else ""


def _counted(text: str) -> Day | None:
    """A year, a quarter or a month in figures, one of Excel's day numbers, or a Unix time."""
    if re.fullmatch(r"\d{4}", text):
        return _day(text, "1", "1", "year")
    if month := _MONTH.fullmatch(text):
        return _day(month[1] or month[4], month[2] or month[3], "1", "month")
    if quarter := _QUARTER.fullmatch(text):
        return _day(quarter[2] or quarter[3], str(3 * int(quarter[1] or quarter[4]) - 2), "1", "quarter")
    if not (counted := _COUNTED.fullmatch(text.replace("E", "e"))):
        return None
    digits = counted[1] or str(int(float(counted[2].replace(",", "."))))
    if len(digits) == 5:
        day = date(1899, 12, 30) + timedelta(int(digits))
    else:
        day = date(1970, 1, 1) + timedelta(seconds=int(digits[: 9 if len(digits) in (9, 12) else 10]))
    return _day(str(day.year), str(day.month), str(day.day))


def _day(year: str, month: str, day: str, unit: str = "day") -> Day | None:
    try:
        return Day(date(int(year), int(month), int(day)), unit) if 1970 < int(year) < 2100 else None
    except ValueError:
        return None
