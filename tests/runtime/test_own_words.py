"""What a model is given to read of a piece of feedback."""

import time

import pytest

from modeling_gbm_mtl.model.annotations import Example, Mark, join_fields
from modeling_gbm_mtl.model.encoding import blanked
from modeling_gbm_mtl.model.typed_text import SENTENCE_BREAK, tidy
from modeling_gbm_mtl.runtime.own_words import own_words, skipped_ranges, with_skipped

QUOTED = "On Mon, 3 Jun 2024, Support wrote:\n> Great news, it works.\n> We are happy to help."


def read(text, fields=()):
    return " ".join(own_words(text, skipped_ranges(text, fields)).split())


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("The servers are [i]awful[/i] [sic].", "The servers are awful [sic]."),
        ("[quote=Sam]Best game[/quote]It [url=https://a.example]crashes[/url]", "It crashes"),
        ("---{ Price }---\n☐ Fair price\n☑ Too dear\n☐ Free", "Too dear"),
        ("[ ] Fast [x] Slow [ ] Cheap", "Slow"),
        ("Hi team,\r\n\r\nExport fails.\r\n\r\nKind regards,\r\nSam Example\r\nWe love our clients!", "Export fails."),
        ("It fails.\nMany thanks,\nAlex\nP.S. It is slow too.", "It fails. P.S. It is slow too."),
        ("It fails.\n\nThis message is confidential. We accept no liability for damage.", "It fails."),
        ("It fails. Sent from my iPhone", "It fails."),
        (f"Still broken.\n\n{QUOTED}", "Still broken."),
        (f"{QUOTED}\n\nNo, it does not.", "No, it does not."),
        ("Still broken.\nOn 3 Jun 2024 at 10:00, Help <\nhelp@a.example> wrote:\nAll is well.", "Still broken."),
        ("Still broken.\n\nFrom: help@a.example\nSent: Monday\nTo: Sam\n\nAll is well.", "Still broken."),
        ("Kaputt.\n\nAm 03.06.2024 um 10:00 schrieb Support:\n> Alles gut.", "Kaputt."),
        ("Cold soup.\n\nResponse from the owner: Thank you for your kind words!", "Cold soup."),
        ("(Translated by Google) Dirty room.\n\n(Original)\nHabitación sucia.", "Dirty room."),
        ("Habitación sucia.\n\n(Translated by Google)\nDirty room.", "Dirty room."),
        ("“\nNo bill yet.\n”", "No bill yet."),
        (
            "There is only one island for each console, which means that my sister" * 2 + " cannot play.… Expand",
            "There is only one island for each console, which means that my sister cannot play.…",
        ),
    ],
)
def test_only_the_writers_words_are_read(text, own):
    assert read(text) == own


@pytest.mark.parametrize(
    "text",
    [
        "Pros:\n- fast\n- cheap\nCons:\n> loud.",
        "On Monday the agent wrote:\nWe do not care.\nAppalling.",
        "From: London\nTo: Paris\nThe seat was broken.",
        "It broke.\nThanks,\nbut I want a refund",
        "Lovely stay.\nThank you, the staff were great",
        "Good morning coffee\nBad lunch",
        "□ Fast\n□ Cheap",
        "I wrote twice. No response from the owner.",
        "Nothing works",
        "No refund",
        "No complaints",
        "👎",
        ":(",
    ],
)
def test_what_only_looks_foreign_is_kept(text):
    assert skipped_ranges(text) == []


@pytest.mark.parametrize(
    "text",
    ["N/A", " n.a. ", "-", "No Negative", "Can’t think of any", "None so far.", "[deleted]", "此用户未填写评价内容"],
)
def test_a_non_answer_is_skipped(text):
    assert read(text) == ""


@pytest.mark.parametrize(
    ("texts", "own"),
    [
        ({"pros": "Free lunch", "cons": "No complaints"}, "Free lunch"),
        ({"title": "Great host and…", "body": "Great host and car."}, "Great host and car."),
        ({"title": "Five Stars", "body": "Quiet."}, "Quiet."),
        ({"title": "No response", "body": "I wrote twice."}, "No response I wrote twice."),
        ({"pros": "Breakfast", "cons": "Breakfast ends early"}, "Breakfast Breakfast ends early"),
    ],
)
def test_each_field_is_read_under_its_heading(texts, own):
    assert read(*join_fields(texts)) == own


def test_a_block_tag_ends_a_sentence_and_offsets_hold():
    text = "[list][*]Boring story[*]Nice [b]art[/b][/list]"
    shown = blanked(text, skipped_ranges(text))
    assert (len(shown), shown.index("Nice")) == (len(text), text.index("Nice"))
    sentences = [each.split() for each in tidy(shown).text.split(SENTENCE_BREAK) if each.strip()]
    assert sentences == [["Boring", "story"], ["Nice", "art"]]


def test_a_text_with_given_spans_is_read_whole():
    assert with_skipped(Example("Nothing")).skipped == [(0, 7)]
    assert not with_skipped(Example("Nothing", {"aspect": [Mark(span=(0, 7))]})).skipped


@pytest.mark.parametrize("unit", [" ", "[*]", "☐", "On 2024:\n", "> a\n", "From: a@b\n", "--", "Thanks\n", "(Google "])
def test_a_long_odd_text_ends(unit):
    began = time.process_time()
    skipped_ranges("a\n" + unit * (200_000 // len(unit)))
    assert time.process_time() - began < 20
