import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from data_scripts.labels import count_labels
from data_scripts.problems import DataError
from data_scripts.public import DATA_SETS, SPLITS, Quora, Restaurants, Sst, Vua, pinned
from data_scripts.public.terms import announce
from data_scripts.sources import load_source
from modeling_gbm_mtl.corpora.recipe import load_recipe

HEADER = "txt_id,sen_ix,sentence,label_seq,pos_seq,labeled_sentence,genre\n"
VUA = HEADER + """x,1,Caf\xe9 prices soared,"[0, 0, 1]","['NOUN', 'NOUN', 'VERB']",,news\n"""


def write_vua(folder, content=VUA):
    for split in SPLITS:
        (file,) = Vua.files(None, split)
        (folder / file.path).parent.mkdir(exist_ok=True)
        (folder / file.path).write_bytes(content.encode("latin-1"))


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Serves made-up VUA files on loopback, with their checksums pinned. Gives the requests and the served files."""
    files, requests = [file for split in SPLITS for file in Vua.files(None, split)], []
    served = [tmp_path / "served" / file.origin for file in files]
    for path in served:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(VUA.encode("latin-1"))
    checksum = hashlib.sha256(VUA.encode("latin-1")).hexdigest()
    (tmp_path / "sums").write_text("".join(f"{checksum}  {file.path}\n" for file in files))

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "served")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("GBM_MTL_DATA_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(pinned, "_CHECKSUMS", tmp_path / "sums")
        monkeypatch.setattr(pinned.config, "HF_DATASETS_CACHE", tmp_path / "cache")
        yield requests, served
        server.shutdown()


def test_files_are_downloaded_once_and_the_terms_shown_once(mirror, caplog):
    announce.cache_clear()
    for _ in range(2):
        row = Vua().load()["validation"][0]
    assert (row["text"], row["metaphor"]) == ("Café prices soared", [{"start": 12, "end": 18, "label": "metaphor"}])
    assert len(mirror[0]) == 3
    assert caplog.text.count("non-commercial") == 1


def test_a_download_with_another_checksum_is_discarded(mirror, tmp_path):
    mirror[1][0].write_text(HEADER)
    with pytest.raises(DataError, match="pinned checksum"):
        Vua()
    assert not list((tmp_path / "cache").rglob("*.csv"))


def test_a_failed_download_says_what_to_get_and_where_to_put_it(mirror):
    mirror[1][0].unlink()
    with pytest.raises(
        DataError, match=r"(?s)--data_dir DIR.*DIR/vua/VUA_seq_formatted_train.csv  from  http.*eb924b5"
    ):
        Vua()


def test_a_file_in_two_parts_is_joined_and_verified(mirror, tmp_path):
    (file,) = Quora.files(Quora, "train")
    for origin, content in ((file.origin, b"head\none"), (file.second_origin, b"two\n")):
        (tmp_path / "served" / origin).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "served" / origin).write_bytes(content)
    whole = b"head\none\ntwo\n"
    (tmp_path / "sums").write_text(f"{hashlib.sha256(whole).hexdigest()}  {file.path}\n")
    assert pinned.locate([file], None)[file].read_bytes() == whole


def test_sst_reads_as_typed_text_with_named_labels(tmp_path):
    (tmp_path / "sst").mkdir()
    line = "7\tx\t It is n't `` fun '' -LRB- half\\/half -RRB- , and costs .5 .\t"
    for split, label in (("train", "0"), ("dev", "4")):
        (tmp_path / "sst" / f"ids-sst-{split}.csv").write_text(f"\tid\tsentence\tsentiment\n{line}{label}\n")
    text = 'It isn\'t "fun" (half/half), and costs .5.'
    assert {split: list(rows) for split, rows in Sst(data_dir=tmp_path).load().items()} == {
        "train": [{"text": text, "sentiment": "very negative"}],
        "test": [{"text": text, "sentiment": "very positive"}],
    }


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(DataError, match=r"absa/res14/dev/opinion.txt  from  https://raw.githubusercontent.com/NLPWM"):
        Restaurants(data_dir=tmp_path)


def test_a_changed_file_is_not_served_from_the_cache(tmp_path):
    write_vua(tmp_path)
    assert Vua(data_dir=tmp_path).load()["train"][0]["genre"] == "news"
    write_vua(tmp_path, VUA.replace("news", "talk"))
    assert Vua(data_dir=tmp_path).load()["train"][0]["genre"] == "talk"


def test_a_damaged_row_is_named(tmp_path):
    write_vua(tmp_path, VUA.replace("[0, 0, 1]", "[0, 1]"))
    with pytest.raises(DataError, match=r"train.csv, line 2"):
        Vua(data_dir=tmp_path).load()


def read(task, data_dir):
    recipe = load_recipe(task)
    (source,) = recipe.sources.values()
    loaded = load_source("x", dataset=source.dataset, splits={}, fields=recipe.task_configs, data_dir=data_dir)
    assert not [problem for problem in loaded.problems if problem.is_error]
    return list(loaded.splits.values())


@pytest.mark.parametrize(
    ("task", "sentences", "words", "aspects", "conflicts"),
    [
        ("absa-laptop", [2439, 609, 800], [38675, 9670, 11007], [1915, 458, 654], [37, 8, 16]),
        ("absa", [2436, 608, 800], [35545, 8779, 11825], [2985, 714, 1134], [73, 18, 14]),
        ("absa-mams", [4297, 500], [0, 0], [11186, 1332], [0, 0]),
    ],
)
def test_the_review_sets_have_their_published_counts(public_data, task, sentences, words, aspects, conflicts):
    splits = read(task, public_data)
    assert [len(split) for split in splits] == sentences
    assert [sum(len(example.words or ()) for example in split) for split in splits] == words
    assert [sum(len(example.marks["aspect"]) for example in split) for split in splits] == aspects
    assert [count_labels(split, "polarity")["conflict"] for split in splits] == conflicts


@pytest.mark.parametrize(("name", "counts"), [("sst", [8544, 1101]), ("sts", [6040, 863]), ("quora", [13507, 20212])])
def test_the_sentence_sets_have_their_published_counts(public_data, name, counts):
    assert [len(split) for split in DATA_SETS[name].splits(public_data).values()] == counts


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("acos-restaurant", [(1530, 2484), (171, 261), (583, 916)]),
        ("acos-laptop", [(2934, 4172), (326, 440), (816, 1161)]),
        ("asqp-rest16", [(1264, 1989), (316, 507), (544, 799)]),
        ("oats-hotels", [(7834, 10180)]),
        ("dmaste", [(3831, 14606), (550, 2055), (1099, 4217)]),
        ("dmaste-unseen", [(672, 2471)]),
    ],
)
def test_the_sets_of_whole_opinions_have_their_published_counts(public_data, name, counts):
    source = load_source(name, splits={}, fields=[], dataset=name, data_dir=public_data)
    splits = source.splits.values()
    assert [(len(split), count_labels(split, "opinion_tuples").total()) for split in splits] == counts
    assert [problem for problem in source.problems if problem.is_error] == []


def test_the_files_of_several_domains_make_one_split(tmp_path):
    domains = ["book", "grocery", "pet", "toy"]
    for domain in domains:
        (tmp_path / "dmaste" / domain).mkdir(parents=True)
        (tmp_path / "dmaste" / domain / "dev.txt").write_text(f"Good {domain} .####[([1], [0], 'POS')]####Other\n")
    source = load_source("unseen", splits={}, fields=[], dataset="dmaste-unseen", data_dir=tmp_path)
    found = [(example.text, example.meta["domain"]) for example in source.splits["test"]]
    assert found == [(f"Good {domain}.", domain) for domain in domains]


@pytest.mark.slow
def test_the_written_reviews_are_read_without_an_error():
    source = load_source("written", splits={}, fields=[], dataset="written-reviews")
    assert len({example.place.partition(",")[0] for example in source.splits["train"]}) > 1
    assert all(count_labels(split, "opinion_tuples") for split in source.splits.values())
    assert [problem for problem in source.problems if problem.is_error] == []


def test_vua_has_its_published_counts(public_data):
    splits = read("smi", public_data)
    words = [sum(len(example.words) for example in split) for split in splits]
    assert ([len(split) for split in splits], words) == ([6323, 1550, 2694], [116622, 38628, 50175])
    shares = [count_labels(split, "metaphor")["metaphor"] / count for split, count in zip(splits, words, strict=True)]
    assert shares == pytest.approx([0.112, 0.116, 0.124], abs=5e-4)


def test_the_pinned_checksums_are_those_of_the_published_files(public_data):
    files = [file for each in DATA_SETS.values() for file in getattr(each, "files", {}).values()]
    builders = [each.builder for each in DATA_SETS.values() if hasattr(each, "builder")]
    files += [file for builder in builders for split in builder.split_names for file in builder.files(builder, split)]
    assert len(files) == 74
    assert [f.path for f in files if f.sha256 != hashlib.sha256((public_data / f.path).read_bytes()).hexdigest()] == []
