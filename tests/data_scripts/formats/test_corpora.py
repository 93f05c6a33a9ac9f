"""The formats of published corpora."""

from pathlib import Path

import pytest

from data_scripts.formats import read_file
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.task_config import TaskConfig

SHARED = Path(__file__).parents[4] / "shared" / "data"
TEA_AND_CAKE = {"aspect": ["green tea", "cake"], "polarity": ["green tea=positive", "cake=negative"]}
SAME_SENTENCE = {
    "a.apc": "Fine $T$ , dry cake\ngreen tea\n1\nFine green tea,  dry $T$\ncake\n-1\n",
    "a.atepc": "Fine O -999\ngreen B-ASP Positive\ntea I-ASP Positive\ncake B-ASP -999\n\n"
    "Fine O -100\ngreen B-ASP -100\ntea I-ASP -100\ncake B-ASP Negative",
    "a.csv": "text,span,label,ordinal\nNo cakes: green tea and cake,green tea,POS,0\n"
    "No cakes: green tea and cake,cake,negative,1\n",
    "a.conll": "Fine O\ngreen B-POS\ntea I-POS\ncake B-NEG\n",
    "a.xml": '<sentences>\n<sentence id="1"><text>green tea &amp; cake</text><aspectTerms>\n'
    '<aspectTerm term="green tea" polarity="positive" from="0" to="9"/>\n'
    '<aspectTerm term="cake" polarity="negative" from="12" to="16"/>\n</aspectTerms></sentence></sentences>',
}


@pytest.mark.parametrize("name", SAME_SENTENCE)
@pytest.mark.parametrize("windows", [False, True])
def test_a_sentence_is_one_example_with_all_its_aspects(read, shown, absa, name, windows):
    content = "\ufeff" + SAME_SENTENCE[name].replace("\n", "\r\n") if windows else SAME_SENTENCE[name]
    for fields in (absa, ()):
        reading = read(name, content, fields=fields)
        assert (shown(reading), reading.problems) == ([TEA_AND_CAKE], [])
        assert [given.name for given in reading.fields] == ["aspect", "polarity"]


def test_columns_rename_the_tasks_of_a_format(read, shown):
    fields = [TaskConfig("target", "spans"), TaskConfig("tone", "span_label", of="target")]
    columns = {"target": "aspect", "tone": "polarity"}
    for given in (fields, ()):
        reading = read("a.xml", SAME_SENTENCE["a.xml"], fields=given, columns=columns)
        assert (reading.fields, shown(reading)[0]["tone"]) == (fields, TEA_AND_CAKE["polarity"])
    with pytest.raises(DataError, match="Did you mean 'aspect'"):
        read("a.xml", SAME_SENTENCE["a.xml"], fields=fields, columns={"target": "aspects"})
    with pytest.raises(DataError, match="kind"):
        read("a.xml", SAME_SENTENCE["a.xml"], fields=[TaskConfig("polarity", "label")])


def test_semeval_2016(read, shown):
    content = """<?xml version="1.0" encoding="ISO-8859-1"?><Reviews><Review rid="1"><sentences>
    <sentence><text>Très bon.</text><Opinions>
      <Opinion target="NULL" category="FOOD#QUALITY" polarity="positive" from="0" to="0"/></Opinions></sentence>
    <sentence><text>We went.</text></sentence>
    <sentence><text>Good dear tea</text><Opinions>
      <Opinion target="tea" category="DRINKS#QUALITY" polarity="positive" from="10" to="13"/>
      <Opinion target="tea" category="DRINKS#PRICES" polarity="negative" from="10" to="13"/></Opinions></sentence>
    <sentence><text>Bad tea</text><Opinions>
      <Opinion target="tea" category="DRINKS#QUALITY" polarity="negative" from="3" to="6"/></Opinions></sentence>
    </sentences></Review></Reviews>"""
    reading = read("a.xml", content.encode("latin-1"))
    assert reading.examples[0].text == "Très bon."
    assert shown(reading) == [
        {"aspect": [], "polarity": [], "category": ["FOOD#QUALITY#positive"]},
        {"aspect": [], "polarity": [], "category": []},
        {"aspect": ["tea"], "polarity": [], "category": ["DRINKS#QUALITY#positive", "DRINKS#PRICES#negative"]},
    ]
    assert [(problem.place[-6:], problem.is_error) for problem in reading.problems] == [
        ("line 9", True),
        ("line 5", False),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", "<sentences>\n<sentence><text>a & b</text>", "line 2.*XML"),
        ("a.xml", b"<sentences>\n<sentence><text>caf\xe9", "line 2.*--encoding"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a/>', "entity"),
        ("a.xml", "<html/>", "not SemEval"),
        ("a.txt", "Only words here.\n", "--format"),
        ("a.json", '[{"text": "a"},\n{]', "line 2"),
        ("a.csv", "text,label\n", "no examples"),
    ],
)
def test_a_file_that_cannot_be_read(read, name, content, message):
    with pytest.raises(DataError, match=message):
        read(name, content)


@pytest.mark.parametrize("tags", ["O B-PER I-PER B-PER", "O I-PER I-PER B-PER", "O B-PER E-PER S-PER"])
@pytest.mark.parametrize("separator", [" ", "\t"])
def test_conll_schemes_give_the_same_spans(read, shown, tags, separator):
    lines = [separator.join(row) for row in zip(["#", "Ada", "King", "1-2"], "XNNX", tags.split(), strict=True)]
    content = "\n".join(["-DOCSTART- -X- O", "", "# id = 1", *lines])
    reading = read("a.txt", content, fields=[TaskConfig("people", "spans")])
    assert reading.examples[0].text == "# Ada King 1-2"
    assert shown(reading) == [{"people": ["Ada King=PER", "1-2=PER"]}]
    assert read("a.txt", content).fields == [TaskConfig("pos", "tags"), TaskConfig("ner", "spans")]


def test_conll_columns_by_number_and_words_without_a_tag(read, shown):
    fields = [TaskConfig("metaphor", "tags", background="0"), TaskConfig("aspect", "spans")]
    content = "Time 0 B\nflies 1 O\nby _ O\n\nBroken 0\n"
    reading = read("a.conll", content, fields=fields, columns={"metaphor": "2", "aspect": "3"})
    assert shown(reading) == [{"metaphor": ["flies=1"], "aspect": ["Time"]}]
    assert reading.examples[0].annotated == {"metaphor": [(0, 4), (5, 10)]}
    assert reading.problems[0].place.endswith("line 5")


def test_conllu(read, shown):
    rows = [("1-2", "Can't", "_"), ("1", "Ca", "AUX"), ("2", "n't", "PART"), ("2.1", "go", "VERB"), ("3", "#", "_")]
    lines = ["\t".join([number, word, "_", tag, "X", *"_____"]) for number, word, tag in rows]
    content = "\n".join(["# text = Can't #", *lines])
    reading = read("a.conllu", content)
    (example,) = reading.examples
    assert (example.text, example.words) == ("Can't #", [(0, 2), (2, 5), (6, 7)])
    assert (shown(reading), example.annotated) == ([{"pos": ["Ca=AUX", "n't=PART"]}], {"pos": [(0, 2), (2, 5)]})
    assert shown(read("a.conllu", content, columns={"pos": "XPOS"})) == [{"pos": ["Ca=X", "n't=X", "#=X"]}]


def test_aste_triplets_that_disagree_keep_their_own_polarities(read):
    content = "Cheap but stale tea , fine cake####[([3], [0], 'POS'), ([3], [2], 'NEG'), ([6], [5], 'POS')]\n"
    (example,) = read("a.txt", content).examples
    assert [link.label for link in example.marks["linked_opinions"]] == ["positive", "negative", None]
    assert [mark.span for mark in example.marks["polarity"]] == [(27, 31)]


def test_aste(read, shown):
    content = "Hot and sweet mint tea####[([3, 4], [0], 'POS'), ([3, 4], [2], 'POS')]\nTea####[([4], [0], 'NEG')]\n"
    reading = read("a.txt", content)
    links = ["mint tea=Hot", "mint tea=sweet"]
    assert shown(reading) == [
        {
            "aspect": ["mint tea"],
            "opinion": ["Hot", "sweet"],
            "polarity": ["mint tea=positive"],
            "linked_opinions": links,
        }
    ]
    assert reading.problems[0].place.endswith("line 2")


def test_unlisted_words_of_a_metaphor_table_are_not_literal(read, shown):
    content = 'index\tlabel\tsentence\tPOS\tw_index\na\t1\t" Prices soared\tVERB\t2\na\t0\t" Prices soared\tNOUN\t1\n'
    reading = read("a.tsv", content)
    assert shown(reading) == [{"metaphor": ["soared=metaphor"], "pos": ["Prices=NOUN", "soared=VERB"]}]
    assert (reading.examples[0].annotated["metaphor"], reading.format) == ([(2, 8), (9, 15)], "metaphor_tsv")


@pytest.mark.skipif(not SHARED.is_dir(), reason="the public data is not beside the repository")
@pytest.mark.parametrize(
    ("name", "examples", "marks"),
    [
        ("mams/terms-train.xml", 4297, {"aspect": 11186, "polarity": 11186}),
        ("mams/terms-val.xml", 500, {"aspect": 1332}),
        ("mams/categories-train.xml", 3149, {"category": 7090}),
        ("mams/categories-val.xml", 400, {"category": 888}),
        ("formats/tshirt.apc.seg", 353, {"aspect": 478}),  # Of 472 records, a few repeat and a few have two $T$.
        ("formats/tshirt.atepc", 351, {}),
        ("formats/spanish.atepc", 460, {}),
        ("formats/en_ewt-ud-dev.conllu", 2001, {"pos": 25147}),
        ("triplets/14lap/train_triplets.txt", 906, {}),
        ("triplets/14lap/dev_triplets.txt", 219, {}),
        ("triplets/14lap/test_triplets.txt", 328, {}),
        ("triplets/14res/train_triplets.txt", 1266, {}),
        ("triplets/14res/dev_triplets.txt", 310, {}),
        ("triplets/14res/test_triplets.txt", 492, {}),
    ],
)
def test_public_files(name, examples, marks):
    reading = read_file(SHARED / name)
    assert [problem for problem in reading.problems if problem.is_error] == []
    assert len(reading.examples) == examples
    assert {task: sum(len(example.marks[task]) for example in reading.examples) for task in marks} == marks
