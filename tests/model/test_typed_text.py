import random
import textwrap

import pytest

from modeling_gbm_mtl.model.segmentation import Segmenter
from modeling_gbm_mtl.model.typed_text import as_displayed

SPLIT = Segmenter()
PROSE = (
    "We went to the new place in Soho with Maria and her brother last Friday, and although the garlic bread came "
    "cold I thought the pizza tasted better than any we had eaten in Naples, where we spent 12 days last spring."
)


def read(text):
    """The words as the tokenizer gets them, with a bar between sentences."""
    return " | ".join(" ".join(as_displayed(text[start:end]) for start, end in words) for words in SPLIT(text))


@pytest.mark.parametrize("case", [str, str.lower])
@pytest.mark.parametrize(
    "layout",
    [
        *("{}\n{}", "{}\r\n{}", "{}\\n{}", "{}<br />{}", "{}<BR><br>{}", "{}&lt;br&gt;{}", "{}<br/>\n{}"),
        *("<p>{}</p><p class='x'>{}</p>", "<ul><li><b>{}</b></li><li>{}</li></ul>", "{} • {}", "•{}•{}", "{} | {}"),
        *("-{}\n-{}", "- {} - {}", "* {}\n* {}", "+ {}\n- {}", "1. {}\n2. {}", "1.{} 2.{}", "(1) {} (2) {}"),
    ],
)
def test_layout_ends_a_sentence_and_is_no_word(layout, case):
    for pair in (("Great pizza", "Terrible service"), ("The pizza was great", "The service was slow")):
        assert read(case(layout.format(*pair))) == case(" | ".join(pair))


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Great pizza!Service was slow.", "Great pizza ! | Service was slow ."),
        ("great pizza.service was slow?i think", "great pizza . | service was slow ? | i think"),
        ("Great pizza.<br /><br />Slow", "Great pizza . | Slow"),
        ("It cost 20.Too much .Never again", "It cost 20 . | Too much . | Never again"),
        ("great pizza...slow service", "great pizza ... | slow service"),
        ("the pizza was great - the service was slow", "the pizza was great - | the service was slow"),
        ("Great pizza😍Slow service", "Great pizza 😍 | Slow service"),
        ("Loved the pizza!👍🏿 Slow", "Loved the pizza ! 👍 🏿 | Slow"),
        ("Pros:\n-pizza\n-wine\nCons:\n-service", "Pros : pizza | wine | Cons : service"),
        ("The &#34;caf&eacute;&quot; isn&amp;#39;t&nbsp;open", 'The " café " is n\'t open'),
        ("It doesn’t work, don´t buy", "It does n't work , do n't buy"),
        ("the menu(short) is fine;wine too", "the menu ( short ) is fine ; wine too"),
        ("Great pizza\nterrible service.", "Great pizza | terrible service ."),
        (
            "the pizza here was really delicious\nservice was slow",
            "the pizza here was really delicious | service was slow",
        ),
        ("pizza<3", "pizza <3"),
        # None of these is cut.
        ("good...but slow", "good ... but slow"),
        ("The food...cold and late", "The food ... cold and late"),
        ("Battery life - very poor", "Battery life - very poor"),
        ("I ❤️ Rome", "I ❤ ️ Rome"),
        ("Mr.Smith paid 4.50 at 7 p.m. in the U.S. <3", "Mr. Smith paid 4.50 at 7 p.m. in the U.S. <3"),
        ("see https://a.example/b?c=d.ef or booking.com", "see https://a.example/b?c=d.ef or booking.com"),
        ("mail jo.ann@mail.example my cv.pdf", "mail jo.ann@mail.example my cv.pdf"),
        ("-5 degrees at gate 1) or gate 2) today", "-5 degrees at gate 1 ) or gate 2 ) today"),
        ("The soup was\ncold", "The soup was cold"),
        ("R&D &note; a </s> b", "R&D & note ; a < /s > b"),
    ],
)
def test_typed_text_reads_as_tidy_text(typed, expected):
    assert read(typed) == expected


@pytest.mark.parametrize("width", [40, 50, 60, 72, 80, 120])
@pytest.mark.parametrize("case", [str, str.lower])
def test_wrapped_prose_is_one_sentence(width, case):
    assert read(textwrap.fill(case(PROSE), width)) == read(case(PROSE))


def test_words_are_in_order_and_no_letter_outside_markup_is_lost():
    bits = ["zz", "Zq", "z", *".!?-*•:()\n ", "1.", "2)", "...", "<br>", "<i>", "&amp;", "&#0;", "&nvlt;", "😀", "’"]
    chance = random.Random(0)
    for _ in range(300):
        text = "".join(chance.choices(bits, k=20))
        words = [word for sentence in SPLIT(text) for word in sentence]
        offsets = [offset for word in words for offset in word]
        assert offsets == sorted(offsets) and all(start < end for start, end in words)
        assert sum(text[start:end].lower().count("z") for start, end in words) == text.lower().count("z")
