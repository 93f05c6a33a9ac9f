"""Exports as services write them: which columns are read, and which rows count."""

import json
import shlex
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from data_scripts.problems import DataError
from gbm_mtl_reviews.intake import ColumnOptions, Reader, ReadOptions, screen
from gbm_mtl_reviews.intake.columns import read_columns
from gbm_mtl_reviews.reviews import LeftOut, Reason, Review
from modeling_gbm_mtl.model.task_config import TaskConfig
from modeling_gbm_mtl.runtime.files import record_written
from modeling_gbm_mtl.runtime.own_words import own_words

EXPORTS = Path(__file__).parent / "exports"
APP_STORE = (["content.label"], {}, [1, 5], "2024-01-14")
SOUP, STAFF = "The soup was cold and the bread was stale.", "Friendly staff, and they were quick too."


def written(tmp_path, content, name="a.csv"):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(content, encoding="utf-8")
    return tmp_path / name


@pytest.mark.parametrize(
    ("name", "texts", "left_out", "ratings", "day"),
    [
        ("amazon.csv", ["title", "content"], {}, [5, 1], "2024-01-14"),
        ("amazon.jsonl", ["title", "text"], {}, [5, 1], "2024-01-14"),
        ("app-store.json", *APP_STORE),
        ("app-store.jsonl", *APP_STORE),
        ("booking.csv", ["Negative_Review", "Positive_Review"], {}, [9.6, 10], "2024-01-14"),
        ("foreign-dates.csv", ["review"], {}, [5, 1], "2024-03-07"),
        ("google-business.json", ["comment"], {"empty": 1}, [5, 1], "2024-01-14"),
        ("japan.csv", ["review"], {}, [5, 1], None),
        ("likert.csv", ["Any other comments?"], {}, None, "2024-01-14"),
        ("no-header.csv", ["column 3", "column 4"], {}, [50, 10], "2024-01-14"),
        ("non-answers.csv", ["text"], {"no_answer": 24}, None, None),
        ("play-console.csv", ["Review Title", "Review Text"], {"empty": 1}, [1, 5], "2024-01-14"),
        ("pros-cons.csv", ["review_title", "pros", "cons", "advice_to_mgmt"], {}, [3, 3], "2024-01-14"),
        ("repeated.csv", ["title", "review"], {"repeated": 12}, [50, 10], "2024-01-14"),
        ("steam.json", ["review"], {}, [1, 0], "2024-01-14"),
        ("translated.csv", ["snippet"], {}, [1, 5], None),
        ("weekday-dates.csv", ["review"], {}, None, "2025-02-03"),
        ("zendesk.json", ["comment"], {"empty": 1}, [1, 0], "2024-01-14"),
    ],
)
def test_an_export_is_read_with_no_option(name, texts, left_out, ratings, day):
    reader = Reader(EXPORTS / name)
    rows = list(screen(reader))
    columns = read_columns([row for row in rows if isinstance(row, Review)])
    assert reader.text_columns == texts
    assert Counter(row.reason for row in rows if isinstance(row, LeftOut)) == left_out
    assert (columns.ratings and columns.ratings.values[:2].tolist()) == ratings
    assert (columns.dates and str(columns.dates.days[0])) == day
    assert all(repr(column) in reader.notes[-1].text for column in texts)


def test_each_rating_that_is_offered_works():
    reviews = list(Reader(EXPORTS / "likert.csv"))
    (note,) = (each.text for each in read_columns(reviews).notes if "--rating" in each.text)
    offered = [name for flag, name in pairwise(shlex.split(note.removesuffix("."))) if flag == "--rating"]
    read = [read_columns(reviews, ColumnOptions(rating=name)).ratings for name in offered]
    assert [(each.kind, each.scale, each.values.tolist()) for each in read] == [
        ("scale", (1, 5), [5, 1, 4, 3, 2, 5]),
        ("nps", (0, 10), [10, 0, 8, 6, 3, 9]),
    ]


def test_fields_keep_their_headings_and_offsets():
    review = list(Reader(EXPORTS / "pros-cons.csv"))[3]
    assert [(field.name, review.quote(field[1:])) for field in review.fields] == [
        ("review_title", "Avoid"),
        ("pros", "None"),
        ("cons", "Long hours and constant reorganisations"),
    ]
    assert (review.row, [*map(review.quote, review.skipped)]) == (5, ["None"])
    assert list(review.cells) == ["date", "employee_title", "rating_overall"]


def test_a_ticket_is_the_customers_words_alone():
    tickets = [own_words(each.text, each.skipped).strip() for each in Reader(EXPORTS / "tickets.csv")]
    assert tickets[-3:] == ["The export button does nothing.", "My invoice shows the wrong amount.", "Still broken."]


def test_a_tagger_is_given_every_word():
    assert not any(each.skipped for each in Reader(EXPORTS / "tickets.csv", tasks=[TaskConfig("pos", "tags")]))


def test_named_columns_may_be_several_and_dotted():
    options = ReadOptions(text_columns=["Title", "content.label"])
    reviews = list(Reader(EXPORTS / "app-store.json", options))
    assert reviews[0].text == "My review\n\nThe app crashes when I open it."
    assert (reviews[0].cells["content"], "title" in reviews[0].cells) == ({"attributes": {"type": "text"}}, False)
    columns = read_columns(reviews, ColumnOptions(rating="im:rating", by=["im:version.label"]))
    assert (columns.ratings.values[0], sorted(columns.groups[0].names)) == (1, ["1.1", "1.10"])


@pytest.mark.parametrize(
    "other",
    [
        "Owner Response",
        "response",
        "replyContent",
        "product_description",
        "textTranslated",
        "Agent notes",
        "staff_response",
    ],
)
def test_what_the_customer_did_not_write_is_not_read(tmp_path, other):
    path = written(tmp_path, f'review,{other}\n{SOUP},We hope to see you again.\n"{STAFF}",Come back in the summer.\n')
    assert Reader(path).text_columns == ["review"]


def test_a_cleaned_copy_and_a_products_title_are_not_read(tmp_path):
    texts = [f"It broke after {days} days of use" for days in range(30)]
    rows = [
        f"The Kettle That Boils {'ABCDEFGHIJKLMNO'[n // 2] * 3},{text},{text.lower()}" for n, text in enumerate(texts)
    ]
    assert Reader(written(tmp_path, "\n".join(["title,review,clean_text", *rows]))).text_columns == ["review"]


def test_a_surveys_open_questions_are_read_under_their_wording(tmp_path):
    rows = ["Q1,Q2,Q3", "What is your name?,What went well?,What could be better?", ",".join(['{"ImportId":1}'] * 3)]
    rows += ["Ann Lee,The friendly tutors,Shorter videos", "Bo Diaz,Clear slides,More time for questions"]
    first, _ = Reader(written(tmp_path, "\n".join(rows)))
    assert [field.name for field in first.fields] == ["What went well?", "What could be better?"]


def test_a_text_past_the_limit_is_refused_with_its_line(tmp_path):
    with pytest.raises(ValueError, match=r"line 3.*1,000,001 characters"):
        list(Reader(written(tmp_path, f"text\nFine.\n{'a' * 1_000_001}\n")))


def test_a_folder_is_one_input_with_its_file_names_as_a_column(tmp_path):
    written(tmp_path, f"Review,stars\n{SOUP},1\n", "us.csv")
    written(tmp_path, json.dumps({"text": STAFF, "rating": 5}), "rivals/them.jsonl")
    written(tmp_path, "shop,staff\n1,2\n", "shops.csv")
    written(tmp_path, "text\n", "empty.csv")
    written(tmp_path, "locked", "~$us.xlsx")
    record_written(written(tmp_path, json.dumps({"summary": [{"text": "Most complain of the soup."}]}), "report.json"))
    reader = Reader(tmp_path)
    reviews = list(reader)
    assert [(each.cells["file"], each.row, each.text) for each in reviews] == [
        ("rivals/them.jsonl", 1, STAFF),
        ("us.csv", 2, SOUP),
    ]
    assert read_columns(reviews).ratings.values.tolist() == [5, 1]
    assert [note.text.split(":")[0] for note in reader.notes if note.is_omission] == ["shops.csv"]
    assert str(tmp_path) not in str(reader.notes)


def test_an_empty_folder_is_an_error(tmp_path):
    with pytest.raises(DataError, match="no file of texts"):
        Reader(tmp_path)


def repeats(*rows, keep_repeats=False):
    reviews = [Review("a.csv", number, text, cells=cells) for number, (text, cells) in enumerate(rows, 2)]
    screened = list(screen(reviews, keep_repeats=keep_repeats))
    assert [getattr(each, "review", each) for each in screened] == reviews
    return {each.review.row: each.repeats[1] for each in screened if getattr(each, "reason", 0) is Reason.REPEATED}


@pytest.mark.parametrize(
    ("text", "first", "second", "is_repeat"),
    [
        ("Great", {"stars": 5}, {"stars": 5}, False),
        ("Great", {"day": "2024-03-04"}, {"day": "2024-03-04"}, False),
        ("Great", {"id": 1}, {"id": 2}, False),
        ("Great", {"id": 1, "likes": 0}, {"id": 1, "likes": 3}, True),
        ("Great", {"author": "Ann"}, {"author": "Ann"}, True),
        ("Great", {"at": "2024-03-04 10:17"}, {"at": "2024-03-04 10:17"}, True),
        ("A very good wine list", {"day": "2024-03-04"}, {"day": "2024-03-04"}, True),
        (SOUP, {"shop": "North"}, {"shop": "South"}, False),
        (SOUP, {"file": "jan.csv"}, {"file": "feb.csv"}, True),
        (SOUP * 3, {"shop": "North"}, {"shop": "South"}, True),
    ],
)
def test_a_row_is_a_repeat_if_that_is_no_chance(text, first, second, is_repeat):
    rows = (text, first), ("Slow.", {}), (text.upper(), second)
    assert repeats(*rows) == ({4: 2} if is_repeat else {})
    assert repeats(*rows, keep_repeats=True) == {}


def test_short_rows_are_repeats_in_a_page_that_came_twice():
    page = [("Great", {}), ("", {}), (SOUP, {}), ("Bad", {})]
    assert repeats(*page, (STAFF, {}), *page) == {7: 2, 9: 4, 10: 5}


def test_the_manuals_snippet(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[3] / "docs" / "exports.md").read_text(encoding="utf-8")
    monkeypatch.chdir(written(tmp_path, f"review,stars\n{SOUP},1\n", "reviews.csv").parent)
    exec(page.split("```python\n")[1].split("```")[0], {})
    assert "The ratings are taken from 'stars'" in capsys.readouterr().out


def test_an_edited_review_does_not_make_the_others_of_a_later_export_count_twice():
    def export(name, texts, version):
        return [Review(name, row, text, cells={"id": f"r{row}", "version": version}) for row, text in enumerate(texts)]

    texts = [f"Room {number}" for number in range(20)]
    rows = screen([*export("may", texts, 1), *export("june", ["Edited", *texts[1:]], 2)])
    assert [each.text for each in rows if isinstance(each, Review)] == [*texts, "Edited"]


def test_a_reply_that_came_later_does_not_make_a_review_count_twice():
    cells = {"Review Submit Date and Time": "2024-01-14T09:31:07Z"}
    rows = [
        Review("a", 2, "Crashes", cells=cells),
        Review("b", 2, "Crashes", cells=cells | {"Developer Reply Text": "Sorry"}),
    ]
    assert [type(each) for each in screen(rows)] == [Review, LeftOut]
