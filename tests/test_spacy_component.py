import pickle
import shutil

import pytest
import spacy
import tiny
from spacy.tokens import Doc, DocBin

import gbm_mtl_spacy  # noqa: F401  As spaCy does through the entry point of an installed package.
from modeling_gbm_mtl import TaskConfig, UsageError, load
from modeling_gbm_mtl.training.tokenizer import checkpoint_tokenizer

TEXTS = ["great pizza but the soup was cold.", "we came by bus.", "it was awful."]


def nlp_with(model):
    nlp = spacy.blank("en")
    nlp.add_pipe("gbm_mtl", config={"model": str(model)})
    return nlp


def opinions(doc):
    return [
        (span.text, span._.aspect and span._.aspect.text, span._.opinion.text, span._.polarity, span._.category)
        for span in doc.spans["opinion_tuples"]
    ]


OPINIONS = [
    [("pizza", "pizza", "great", "positive", "food"), ("soup", "soup", "cold", "negative", "food")],
    [],
    [("awful", None, "awful", "negative", "place")],
]


def test_spacy_gets_spans_polarity_and_links(checkpoint):
    doc = nlp_with(checkpoint)("Lovely garden, filthy pool.")
    assert [(span.text, span._.polarity, [each.text for each in span._.links]) for span in doc.spans["aspect"]] == [
        ("garden", "positive", ["Lovely"]),
        ("pool", "negative", ["filthy"]),
    ]
    assert doc._.gbm_mtl["mood"]["label"] == "bad"
    assert doc[:1]._.polarity is None


def test_spacy_documents_survive_a_docbin(tuples_checkpoint):
    docs = list(nlp_with(tuples_checkpoint).pipe([*TEXTS, ""], batch_size=3))
    restored = list(DocBin().from_bytes(DocBin(docs=docs).to_bytes()).get_docs(spacy.blank("en").vocab))
    assert list(map(opinions, restored)) == [*OPINIONS, []]
    assert [doc._.gbm_mtl for doc in restored] == [doc._.gbm_mtl for doc in docs]


def test_a_saved_spacy_pipeline_carries_its_model(tuples_checkpoint, tmp_path):
    nlp_with(shutil.copytree(tuples_checkpoint, tmp_path / "model")).to_disk(tmp_path / "saved")
    shutil.rmtree(tmp_path / "model")
    spacy.load((tmp_path / "saved").rename(tmp_path / "moved")).to_disk(tmp_path / "moved")
    nlp = spacy.load(tmp_path / "moved")
    assert opinions(nlp(TEXTS[0])) == OPINIONS[0]
    assert opinions(pickle.loads(pickle.dumps(nlp.get_pipe("gbm_mtl")))(nlp.make_doc(TEXTS[2]))) == OPINIONS[2]


@pytest.mark.slow
def test_spacy_runs_in_two_processes_after_it_has_run_in_one(tuples_checkpoint):
    nlp = nlp_with(tuples_checkpoint)
    nlp(TEXTS[0])
    assert list(map(opinions, nlp.pipe(TEXTS * 2, n_process=2, batch_size=2))) == OPINIONS * 2


def test_json_and_joining_keep_the_polarity_and_say_what_is_lost(tuples_checkpoint):
    nlp = nlp_with(tuples_checkpoint)
    docs = [nlp("the pool was filthy."), nlp(TEXTS[0])]
    expected = [("pool", "negative"), ("pizza", "positive"), ("soup", "negative")]
    for doc, wanted in ((Doc(nlp.vocab).from_json(docs[1].to_json()), expected[1:]), (Doc.from_docs(docs), expected)):
        for task in ("opinion_tuples", "aspect"):
            assert [(span.text, span._.polarity) for span in doc.spans[task]] == wanted
        assert {span._.polarity for span in doc.spans["opinion"]} == {None}
        with pytest.raises(UsageError, match="DocBin"):
            _ = doc.spans["opinion_tuples"][0]._.category


def test_statements_with_fields_topics_and_an_unknown_language(encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", encoder)
    tasks = [TaskConfig("statements", "statements", labels=("complaint", "praise"))]
    model = tiny.make_model(encoder, tasks, known_languages=["en"])
    model.save_pretrained(tmp_path / "model")
    checkpoint_tokenizer(encoder, model.config).save_pretrained(tmp_path / "model")
    nlp, settings = spacy.blank("en"), {"model": str(tmp_path / "model"), "threshold": 0.0}
    nlp.add_pipe("gbm_mtl", "first", config=settings | {"topics": ["pizza", "soup"]}).to_disk(str(tmp_path / "saved"))
    component = nlp.add_pipe("gbm_mtl", config=settings).from_disk(str(tmp_path / "saved"))

    doc = nlp.make_doc("great pizza\n\ncold soup")
    doc.spans["fields"] = [doc.char_span(0, 11, "pros"), doc.char_span(13, 22, "cons")]
    analyse = load(tmp_path / "model", topics=["pizza", "soup"])
    expected = analyse({"fields": {"pros": "great pizza", "cons": "cold soup"}}, threshold=0)
    assert component(doc)._.gbm_mtl == expected and expected["statements"]
    assert [(span.text, span.label_, span._.topic) for span in doc.spans["statements"]] == [
        (each["text"], each["label"], each["topic"] and each["topic"]["label"]) for each in expected["statements"]
    ]
    foreign = component(nlp.make_doc("Еда была холодной, а официант грубил."))
    assert (foreign._.gbm_mtl["unknown_language"], list(foreign.spans["statements"])) == ("ru", [])
