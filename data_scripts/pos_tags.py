"""Part-of-speech labels from a spaCy model, for the auxiliary task `pos`."""

from collections.abc import Sequence
from itertools import chain

import spacy
from spacy.tokens import Doc

from modeling_gbm_mtl.model.annotations import Example, Mark

from .checks import SplitText
from .problems import DataError

POS_TASK = "pos"


def default_model(language: str) -> str:
    return f"{language}_core_{'web' if language in ('en', 'zh') else 'news'}_sm"


def is_installed(model: str) -> bool:
    return spacy.util.is_package(model) or spacy.util.ensure_path(model).is_dir()


def how_to_install(model: str) -> str:
    return f"spaCy's model {model} is not installed: python -m spacy download {model}"


def add_pos_tags(examples: Sequence[Example], *, model: str, penn: bool, split: SplitText) -> None:
    """Tag the examples' own words, with Universal tags or the model's fine ones (Penn Treebank for English)."""
    if not is_installed(model):
        raise DataError(f"Part-of-speech tags were asked of spaCy, but {how_to_install(model)}")
    nlp = spacy.load(model, exclude=["parser", "ner", "lemmatizer"])
    words = [each.words if each.words is not None else list(chain.from_iterable(split(each.text))) for each in examples]
    docs = (
        Doc(nlp.vocab, words=[example.text[start:end] or " " for start, end in ranges])
        for example, ranges in zip(examples, words, strict=True)
    )
    for example, ranges, doc in zip(examples, words, nlp.pipe(docs), strict=True):
        tags = (token.tag_ if penn else token.pos_ for token in doc)
        example.marks[POS_TASK] = [Mark(tag, span) for tag, span in zip(tags, ranges, strict=True) if tag]
        example.annotated.pop(POS_TASK, None)
