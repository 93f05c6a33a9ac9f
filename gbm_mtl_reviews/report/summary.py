"""The figures in plain words."""

from collections.abc import Iterable, Iterator
from itertools import islice

from data_scripts.headers import fold

from ..intake.screening import REASONS
from .topic_figures import Figures

HEADINGS = {
    "fix": "What to fix first",
    "trend": "What is changing",
    "group": "Where it differs",
    "praise": "What people like",
}
_MOST = {"fix": 3, "trend": 3, "group": 3, "praise": 2}
_USUAL_COLUMNS = {"rating": ("rating", "stars", "score"), "date": ("date", "time")}


def statements(figures: Figures) -> list[Figures]:
    """Each has a `kind` among HEADINGS, a `topic`, a `text`, and a `quotation` if a review backs it."""
    kinds = {"fix": _fixes, "trend": _trends, "group": _differences, "praise": _praise}
    return [{"kind": kind} | each for kind, say in kinds.items() for each in islice(say(figures), _MOST[kind])]


def notes(figures: Figures, column_names: Iterable[str]) -> list[str]:
    """What was left out of the figures, and what a further flag would add."""
    said = []
    if left_out := [f"{count:,} {REASONS[reason]}" for reason, count in figures["left_out"].items() if count]:
        said.append(f"Of {figures['rows']:,} rows, these were not analysed: {_listed(left_out)}.")
    if figures["left_out"]["other_language"] > figures["reviews"]:
        said.append("If the model does know that language, give --language with its code, or xx to keep every row.")
    rating, date = figures["rating"], figures["date"]
    if rating and rating["off_scale"]["reviews"]:
        low, high = rating["scale"]
        said.append(
            f"Ratings off the scale of {low:g} to {high:g} are left out of the costs: {_cases(rating['off_scale'])}. "
            "--rating_scale sets another scale."
        )
    for column, what, use in ((rating, "Ratings", "costs"), (date, "Dates", "trends")):
        if column and column["unreadable"]["reviews"]:
            said.append(f"{what} that cannot be read are left out of the {use}: {_cases(column['unreadable'])}.")
    if figures.get("topics_origin") == "words":
        said.append("The sentence encoder could not be loaded, so each topic is one aspect word.")
    for flag, gain in (("rating", "what each complaint costs"), ("date", "what is changing")):
        likely = [name for name in column_names if any(word in fold(name) for word in _USUAL_COLUMNS[flag])]
        if figures["topics"] and not figures[flag] and likely:
            name = f'"{likely[0]}"' if " " in likely[0] else likely[0]
            said.append(f"To see {gain}, run the report again with --{flag} {name}.")
    return said


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.095 else f"{share:.0%}"


def _fixes(figures: Figures) -> Iterator[Figures]:
    criticised = [topic for topic in figures["topics"] if topic["complaints"]]
    for topic in sorted(criticised, key=lambda topic: topic["few"]):
        text = f"{_reviews(topic['complaints'], figures, 'complain')} about {topic['name']}."
        if (cost := topic["rating_cost"]) and cost["low"] > 0:
            text += (
                f" Such a review gives {cost['estimate']:.2f} points less ({cost['low']:.2f} to {cost['high']:.2f})"
                " than one that is otherwise alike."
            )
        elif cost:
            text += " No link to the rating is clear."
        if topic["few"]:
            text += " That is too few to be sure of."
        yield {"topic": topic["name"], "text": text, "quotation": topic["complaint_quotation"]}


def _trends(figures: Figures) -> Iterator[Figures]:
    moving = [topic for topic in figures["topics"] if topic["trend"] in ("rising", "falling")]
    for topic in sorted(moving, key=lambda topic: (topic["trend"] != "rising", topic["change"]["p_value"])):
        earlier, later = (percent(topic["change"][half]) for half in ("earlier", "later"))
        text = (
            f"Complaints about {topic['name']} are {topic['trend']}: {earlier} of the earlier half of the reviews, "
            f"and {later} of the later."
        )
        yield {"topic": topic["name"], "text": text, "quotation": topic["change"]["quotation"]}
    if figures["topics"] and figures["date"] and not moving:
        yield {"topic": None, "text": "No complaint is rising or falling beyond chance.", "quotation": None}


def _differences(figures: Figures) -> Iterator[Figures]:
    more = [each for each in figures["differences"] if each["share"] > each["share_elsewhere"]]
    # Where one group has more, that the others have fewer is no news.
    told = {(each["column"], each["topic"]) for each in more}
    for each in more + [each for each in figures["differences"] if (each["column"], each["topic"]) not in told]:
        text = (
            f"{each['group']} has {'more' if each['share'] > each['share_elsewhere'] else 'fewer'} complaints about "
            f"{each['topic']}: {percent(each['share'])} of its reviews, against {percent(each['share_elsewhere'])} "
            "elsewhere."
        )
        yield {key: each[key] for key in ("topic", "column", "group", "quotation")} | {"text": text}
    if figures["topics"] and figures["by"] and not figures["differences"]:
        columns = " or ".join(by["column"] for by in figures["by"])
        yield {"topic": None, "text": f"No complaint differs by {columns} beyond chance.", "quotation": None}


def _praise(figures: Figures) -> Iterator[Figures]:
    liked = [topic for topic in figures["topics"] if topic["praise"] > topic["complaints"]]
    for topic in sorted(liked, key=lambda topic: topic["complaints"] - topic["praise"]):
        text = f"{_reviews(topic['praise'], figures, 'praise')} {topic['name']}."
        yield {"topic": topic["name"], "text": text, "quotation": topic["praise_quotation"]}


def _reviews(count: int, figures: Figures, verb: str) -> str:
    share = percent(count / figures["reviews"])
    return f"1 review ({share}) {verb}s" if count == 1 else f"{count:,} reviews ({share}) {verb}"


def _cases(faults: Figures) -> str:
    return f"{faults['reviews']:,}, such as {_listed([f'“{cell}”' for cell in faults['examples'][:3]])}"


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
