import zlib

import pytest

from data_scripts.public import DATA_SETS, statements
from data_scripts.public.mixing import mixed_reviews


def quoted(record):
    return sorted((record["text"][each["start"] : each["end"]], each["label"]) for each in record["statements"])


def test_labels_by_position_find_their_texts_and_no_changed_one(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(statements, "LABELS_FOLDER", tmp_path)
    checksum = zlib.crc32(b"Late\n\nKind driver.")
    rows = [f"{row}\ttest\t{checksum:08x}\t3\tc0-4 p6-18" for row in (0, 1)]
    (tmp_path / "shop.tsv").write_text("\n".join(["row\tsplit\tcrc32\tstars\tstatements", *rows]))
    texts = [{"title": "Late", "body": "Kind driver."}, {"title": "Late", "body": "Rude driver."}]
    (record,) = statements.labelled_splits("shop", texts)["test"]
    assert quoted(record) == [("Kind driver.", "praise"), ("Late", "complaint")]
    assert [field["name"] for field in record["fields"]] == ["title", "body"]
    assert "Left out 1 review" in caplog.text


def test_a_hard_sentence_comes_without_its_review(tmp_path, monkeypatch):
    monkeypatch.setattr(statements, "LABELS_FOLDER", tmp_path)
    rows = [
        f"{each}\t0\t6\t18\t{zlib.crc32(b'Kind driver.'):08x}\t3\tp0-12" for each in ("1\tshop", "2\tshop", "1\tother")
    ]
    (tmp_path / "hard-sentences.tsv").write_text(
        "\n".join(["round\tsource\trow\tstart\tend\tcrc32\tstars\tstatements", *rows])
    )
    (record,) = statements.hard_sentences("shop", [{"title": "Late", "body": "Kind driver. Odd van."}], rounds=1)[
        "train"
    ]
    assert (record["text"], quoted(record)) == ("Kind driver.", [("Kind driver.", "praise")])


def test_a_happy_review_gets_another_reviews_complaint():
    def review(stars, label, text, *spans):
        marks = [{"start": start, "end": end, "label": label} for start, end in spans]
        return {"text": text, "statements": marks, "meta": {"stars": stars}}

    happy = review(5, "praise", "Fine tea. Kind staff", (0, 9), (10, 20))
    (mixed,) = mixed_reviews([happy, review(4, "complaint", "We sat. It leaks.", (8, 17))])
    assert mixed["text"] == "Fine tea. It leaks. Kind staff"
    assert quoted(mixed) == [("Fine tea.", "praise"), ("It leaks.", "complaint"), ("Kind staff", "praise")]


@pytest.mark.parametrize("name", ["real-statements", "real-statements-multilingual"])
def test_the_unseen_trades_are_not_trained_on(name):
    assert {*DATA_SETS[name].names}.isdisjoint(DATA_SETS["real-statements-unseen"].names)


def test_every_unseen_review_is_found_in_the_public_files(public_data):
    splits = DATA_SETS["real-statements-unseen"].splits(public_data)
    assert {split: sum(len(part.data) for part in parts) for split, parts in splits.items()} == {
        "validation": 303,
        "test": 287,
    }
