import json

import datasets
import pytest
import spacy
import tiny
import torch
import yaml
from transformers import AutoModel, AutoTokenizer

from data_scripts.labels import count_labels
from data_scripts.problems import DataError
from modeling_gbm_mtl import GbmMtlConfig
from modeling_gbm_mtl.corpora.corpus import checked_corpus, read_corpus
from modeling_gbm_mtl.corpora.recipe import load_recipe
from modeling_gbm_mtl.model.prediction import text_encoder
from modeling_gbm_mtl.training import train
from modeling_gbm_mtl.training.features import training_rows

MOOD = {"mood": {"kind": "label"}}
ASPECT = {"aspect": {"kind": "spans"}}


def corpus_of(tasks, settings=None, **splits):
    data = {split: datasets.Dataset.from_list(rows) for split, rows in splits.items()}
    return read_corpus(load_recipe({"tasks": tasks, "sources": {"mine": data}}, **settings or {}))


def moods(*labels, start=0):
    return [{"text": f"Review number {number}.", "mood": label} for number, label in enumerate(labels, start)]


def said(corpus):
    return "\n".join(map(str, corpus.problems))


def test_spellings_merge_and_near_misses_are_reported():
    rows = moods(*["positive"] * 9, "Positive", "positive ", "positve", "POS", "very positive", "negative")
    corpus = corpus_of(MOOD, train=rows, validation=moods("POSITIVE", "mixed", start=50))
    assert corpus.tasks[0].labels == ("POS", "negative", "positive", "positve", "very positive")
    assert count_labels(corpus.examples("train", "validation"), "mood")["positive"] == 12
    assert len(corpus.problems) == 3
    assert "(train), row 12: the label 'positve'" in said(corpus)
    assert "(train), row 13: the label 'POS'" in said(corpus)
    assert "(validation), row 2: the label 'mixed' of 'mood' is in validation" in said(corpus)


def test_a_label_outside_the_listed_ones_is_an_error():
    corpus = corpus_of(
        {"mood": {"kind": "label", "labels": ["good", "bad"]}},
        train=moods("good", "BAD", "god"),
        validation=moods("bad", start=9),
    )
    assert said(corpus).startswith("error: mine (train), row 3: 'god' is no label of 'mood'. Did you mean 'good'?")
    assert len(corpus.examples("train")) == 2


def test_links_between_sentences_and_missing_pairs_are_reported():
    tasks = {name: tiny.RECIPE_TASKS[name] for name in ("aspect", "opinion", "linked_opinions")}
    aspect = [{"start": 7, "end": 10, "linked_opinions": [[19, 23]]}]
    rows = [{"text": f"We had tea{stop} It was cold.", "aspect": aspect, "opinion": [[19, 23]]} for stop in ".,"]
    assert "1 link(s) of 'linked_opinions' join two sentences" in said(corpus_of(tasks, train=rows))
    rows = [row | {"text_pair": pair} for row, pair in zip(moods("a", "b", "a"), ["x", " ", "y"], strict=True)]
    assert "row 2: 1 example(s) of 'mood' have no text_pair" in said(
        corpus_of({"mood": {"kind": "label", "pair": True}}, train=rows)
    )


def test_renaming_a_polarity_renames_the_links_that_carry_it(tmp_path):
    (tmp_path / "a.txt").write_text("Cheap but stale tea####[([3], [0], 'POS'), ([3], [2], 'NEG')]\n")
    source = {"train": tmp_path / "a.txt", "rename_labels": {"polarity": {"positive": "good"}}}
    tasks = {name: tiny.RECIPE_TASKS[name] for name in ("aspect", "opinion", "polarity", "linked_opinions")}
    corpus = read_corpus(load_recipe({"tasks": tasks, "sources": {"own": source}}))
    assert count_labels(corpus.examples("train"), "linked_opinions") == {"good": 1, "negative": 1}


def test_awkward_spans_are_counted_and_left_untouched():
    rows = [{"text": "the wine list", "aspect": [[4, 8], [4, 13]]}, {"text": "seafood", "aspect": [[3, 7]]}]
    corpus = corpus_of(ASPECT, train=rows, validation=[{"text": "soup", "aspect": [[0, 4]]}])
    assert "row 1: 1 span(s) of 'aspect' overlap" in said(corpus)
    assert "row 2: 1 span(s) of 'aspect' do not start and end with a word" in said(corpus)
    assert [len(example.marks["aspect"]) for example in corpus.examples("train")] == [2, 1]


def test_a_review_is_split_into_sentences_but_never_inside_a_span(encoder):
    rows = [{"text": "We ate. The Wow! Pizza was cold. Fine.", "aspect": [[12, 22]]}]
    corpus = corpus_of(ASPECT, train=rows, validation=rows)
    model, tokenizer = tiny.make_model(encoder, corpus.tasks), AutoTokenizer.from_pretrained(encoder)
    found = training_rows(corpus.examples("train"), model.tasks, text_encoder(model.config, tokenizer))
    assert [[c for c in row.targets["aspect"].values.tolist() if c >= 0] for row in found] == [
        [0] * 3,
        [0, 1, 2, 2, 0, 0, 0],
        [0] * 2,
    ]


def test_leaked_texts_are_counted_and_left_out_of_the_scores_or_of_training():
    splits = {
        "train": [
            {"text": text, "mood": "good"} for text in ("We came by bus. The soup wasn't cold at all.", "Other.")
        ],
        "validation": moods("good"),
        "test": [{"text": text, "mood": "good"} for text in ("the soup was n't cold at all", "New.")],
    }
    plain, kept, dropped = (
        corpus_of(MOOD, {key: True} if key else {}, **splits) for key in ("", "keep_leaks", "drop_leaks")
    )
    assert "1 of the 2 examples of mine (test) also occur in training, so they are left out" in said(plain)
    assert ([example.text for example in plain.examples("test")], plain.leaked) == (["New."], {"test": 1})
    assert (len(kept.examples("test")), kept.leaked["test"]) == (2, 0)
    assert ([example.text for example in dropped.examples("train")], len(dropped.examples("test"))) == (["Other."], 2)


def test_a_source_that_labels_no_task_is_refused(reviews_file):
    other = datasets.Dataset.from_list([{"text": f"soup {n}", "feeling": "good"} for n in range(9)])
    with pytest.raises(DataError, match="other"):
        checked_corpus(
            load_recipe({"tasks": MOOD, "sources": {"a": {"train": reviews_file}, "other": {"train": other}}})
        )


def test_the_held_out_set_is_seeded_and_shares_no_text_with_training():
    def held(**settings):
        corpus = corpus_of(MOOD, settings, train=moods(*"ab" * 25) * 2)
        assert not corpus.problems
        return [example.text for example in corpus.examples("validation")]

    assert len(held()) == 10
    assert held() == held(seed=1) != held(data_seed=1)


@pytest.mark.parametrize(
    ("pos_tags", "expected"),
    [("auto", ["OWN", "NOUN"]), ("universal", ["NOUN", "NOUN"]), ("penn", ["NN", "NN"]), ("file", ["OWN"])],
)
def test_pos_labels_come_from_the_file_or_from_spacy(tmp_path, pos_tags, expected):
    nlp = spacy.blank("en")
    nlp.add_pipe("attribute_ruler").add([[{}]], {"POS": "NOUN", "TAG": "NN"})
    nlp.to_disk(tmp_path)
    rows = [{"text": "soup", "pos": [{"start": 0, "end": 4, "label": "OWN"}]}, {"text": "pool", "pos": None}]
    corpus = corpus_of(
        {"pos": {"kind": "tags"}}, {"pos_tags": pos_tags, "spacy_model": tmp_path}, train=rows, validation=rows
    )
    assert [mark.label for example in corpus.examples("train") for mark in example.marks.get("pos", ())] == expected


def test_spacy_tags_without_the_model_say_how_to_get_it():
    with pytest.raises(DataError, match="spacy download absent_model"):
        corpus_of({"pos": {"kind": "tags"}}, {"pos_tags": "penn", "spacy_model": "absent_model"}, train=moods("a", "b"))


@pytest.fixture
def faulty(tmp_path, write_jsonl):
    rows = [{"text": row["text"], "aspect": row["aspect"]} for row in tiny.reviews(30)]
    for line in (3, 7):
        rows[line - 1] = {"text": "😀 soup", "aspect": [{"text": "soup", "start": 3, "end": 7}]}
    return write_jsonl(tmp_path / "faulty.jsonl", rows)


def test_check_shows_what_was_read_and_every_problem(faulty, reviews_file, cli):
    printed = cli("check", faulty, code=2).out
    assert "28 examples" in printed and "polarity (span_label)" in printed and "](aspect, " in printed
    assert "faulty.jsonl, line 3" in printed and "faulty.jsonl, line 7" in printed
    assert "80 examples" in cli("check", reviews_file).out
    assert "0 error(s), 0 warning(s)" in cli("check", "sample").out


@pytest.mark.slow
def test_errors_stop_a_run_before_a_model_is_loaded_unless_skipped(faulty, tiny_flags, cli, tmp_path):
    flags = ["train", "--task", "absa", "--train_file", faulty, "--max_steps", 1, "--output_dir", tmp_path / "run"]
    assert "faulty.jsonl, line 3" in cli(*flags, "--encoder", "no/such-encoder", code=2).err
    log = cli(*flags, *tiny_flags, "--skip_bad_rows").err
    assert "Skipped 2 bad row(s)" in log
    assert "does not label: opinion. Kept: aspect, polarity" in log
    assert "eval_aspect_polarity_f1" in json.loads((tmp_path / "run" / "all_results.json").read_text())


def test_the_offsets_unit_is_a_flag_of_check_and_evaluate(checkpoint, write_jsonl, cli, tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"text": "😀😀😀😀 the tea was hot", "aspect": [[13, 16]]}])
    assert "[was]" in cli("check", path).out and "[tea]" in cli("check", path, "--offset_unit", "utf16").out
    flags = ["--test_file", path, "--offset_unit", "utf16", "--keep_leaks"]
    write_jsonl(path, [{"text": "😀😀😀😀 the soup was cold", "aspect": [[13, 17]]}])
    cli("evaluate", checkpoint, *flags, "--output", tmp_path / "scores.json")
    assert json.loads((tmp_path / "scores.json").read_text())["test_aspect_recall"] == 1


def test_data_with_no_positive_label_is_refused(write_jsonl, cli, tmp_path):
    path = write_jsonl(tmp_path / "none.jsonl", [{"text": f"Review {n}", "aspect": []} for n in range(9)])
    assert "no positive label of 'aspect'" in cli("train", "--task", "absa", "--train_file", path, code=2).err


@pytest.mark.slow
def test_a_recipe_mixes_files_hub_ids_and_datasets(encoder, reviews_file, tmp_path):
    (tmp_path / "ratings.csv").write_text("Review;Rating\n" + "".join(f"soup {n};{n % 3 + 1}\n" for n in range(20)))
    (tmp_path / "hub").mkdir()  # `load_dataset` takes a folder as it takes a Hub id.
    table = datasets.Dataset.from_dict({"tokens": [["cold", "soup"], ["pool"]], "tags": [[0, 1], [1]]})
    table = table.cast_column("tags", datasets.List(datasets.ClassLabel(names=["O", "B-aspect"])))
    table.to_parquet(tmp_path / "hub" / "train.parquet")
    recipe = {
        "tasks": ASPECT
        | {"polarity": tiny.RECIPE_TASKS["polarity"], "stars": {"kind": "label", "neighbours": ["polarity"]}},
        "sources": {
            "annotated": {"train": reviews_file, "columns": {}},
            "ratings": {
                "train": tmp_path / "ratings.csv",
                "columns": {"text": "Review", "stars": "Rating"},
                "rename_labels": {"stars": {1: "low"}},
            },
            "hub": {"dataset": str(tmp_path / "hub"), "columns": {"aspect": "tags"}},
            "memory": {"train": table, "columns": {"aspect": "tags"}},
        },
    }
    results = train(
        recipe, encoder=encoder, max_steps=4, keep_leaks=True, output_dir=tmp_path / "run", use_cpu=True, bf16=False
    )
    assert {
        "eval_hub_aspect_f1",
        "eval_memory_aspect_f1",
        "eval_aspect_polarity_f1",
        "eval_ratings_stars_accuracy",
    } <= set(results)
    assert GbmMtlConfig.from_pretrained(tmp_path / "run").task_configs[2].labels == ("2", "3", "5", "low")


@pytest.mark.slow
def test_fine_tuning_follows_the_names_of_tasks_and_labels(reviews_file, tiny_flags, cli, tmp_path):
    def run(name, tasks, *flags):
        recipe = {"tasks": tasks, "sources": {"mine": {"train": str(reviews_file)}}}
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(recipe, sort_keys=False))
        log = cli(
            "train", "--task", tmp_path / f"{name}.yaml", "--max_steps", 3, "--output_dir", tmp_path / name, *flags
        ).err
        batch = AutoTokenizer.from_pretrained(tmp_path / name)("the soup was cold", return_tensors="pt")
        return AutoModel.from_pretrained(tmp_path / name)(**batch).task_logits, log

    polarity = tiny.RECIPE_TASKS["polarity"]
    old, _ = run(
        "old",
        ASPECT | {"opinion": {"kind": "spans"}, "polarity": polarity | {"labels": ["negative", "odd", "positive"]}},
        *tiny_flags,
    )
    tasks = {"polarity": polarity | {"labels": ["positive", "mixed", "negative"]}} | MOOD | ASPECT
    new, log = run("new", tasks, "--init_from", tmp_path / "old", "--learning_rate", 0, "--tower_learning_rate", 0)
    assert list(new) == ["polarity", "mood", "aspect"]
    torch.testing.assert_close(new["aspect"], old["aspect"])
    torch.testing.assert_close(new["polarity"][..., [2, 0]], old["polarity"][..., [0, 2]])
    for line in ("start fresh: mixed", "dropped: odd", "'mood' is new", "'opinion' is dropped; its tower stays"):
        assert line in log
    again = ["train", "--init_from", tmp_path / "new", "--train_file", reviews_file, "--max_steps", 1]
    assert "keeps the checkpoint's num_blocks" in cli(*again, "--num_blocks", 5, code=2).err
    cli(*again, "--output_dir", tmp_path / "third")
    cli("train", "--task", tmp_path / "third" / "recipe.yaml", "--output_dir", tmp_path / "fourth")
    assert list(GbmMtlConfig.from_pretrained(tmp_path / "fourth").headless_towers) == ["opinion"]


@pytest.mark.slow
def test_a_saved_recipe_reads_data_with_a_label_that_training_lacks(tiny_flags, cli, tmp_path):
    (tmp_path / "train.csv").write_text("text,Star Rating\n" + "".join(f"soup {n},{n % 2}\n" for n in range(20)))
    (tmp_path / "test.csv").write_text("text,Star Rating\npool,1\nlunch,7\n")
    files = ["--train_file", tmp_path / "train.csv", "--test_file", tmp_path / "test.csv"]
    first = cli("train", *files, *tiny_flags, "--max_steps", 1, "--output_dir", tmp_path / "run")
    again = cli("train", "--task", tmp_path / "run" / "recipe.yaml", "--output_dir", tmp_path / "again")
    assert (
        json.loads(again.out)["test_star_rating_accuracy"] == json.loads(first.out)["test_star_rating_accuracy"] <= 0.5
    )
    assert "star_rating" in cli("evaluate", tmp_path / "run", "--test_file", tmp_path / "test.csv").out


@pytest.mark.slow
def test_a_test_file_is_read_as_the_training_file_was(encoder, cli, tmp_path):
    path = tmp_path / "r.csv"
    path.write_text("Said,Stars\n" + "".join(f"soup {n},{1 + n % 2 * 4}\n" for n in range(20)))
    source = {
        "train": path,
        "columns": {"text": "Said", "mood": "Stars"},
        "rename_labels": {"mood": {1: "bad", 5: "good"}},
    }
    train(
        {"tasks": MOOD, "sources": {"r": source}}, encoder=encoder, max_steps=1, output_dir=tmp_path / "run", bf16=False
    )
    cli("evaluate", tmp_path / "run", "--test_file", path, "--keep_leaks", "--output", tmp_path / "s.json")
    assert list(json.loads((tmp_path / "s.json").read_text())["analysis"]["mood"]["labels"]) == ["bad", "good"]
    assert (
        "Did you mean 'mood'"
        in cli("evaluate", tmp_path / "run", "--test_file", path, "--columns", "mod=Stars", code=2).err
    )


def test_a_span_labels_background_keeps_its_gold_and_leaves_unlabelled_spans_alone(encoder):
    tasks = ASPECT | {"polarity": {"kind": "span_label", "of": "aspect", "background": "neutral"}}
    spans = [
        {"start": 0, "end": 4, "polarity": "neutral"},
        {"start": 5, "end": 9},
        {"start": 10, "end": 15, "polarity": "good"},
    ]
    corpus = corpus_of(tasks, train=[{"text": "soup pool lunch here", "aspect": spans}])
    assert count_labels(corpus.examples("train"), "polarity") == {"neutral": 1, "good": 1}
    model, tokenizer = tiny.make_model(encoder, corpus.tasks), AutoTokenizer.from_pretrained(encoder)
    (row,) = training_rows(corpus.examples("train"), model.tasks, text_encoder(model.config, tokenizer))
    assert row.targets["polarity"].values.tolist() == [-100, 0, -100, 1, 0, -100]


@pytest.mark.parametrize(
    "rows",
    [
        [{"text": "time flies high", "metaphor": "flies"}, {"text": "time flies high", "metaphor": "high"}],
        [{"tokens": ["time", "flies", "high"], "metaphor": [0, 1, 1]}],
    ],
)
def test_metaphors_as_a_row_each_or_as_zeros_and_ones(rows):
    (example,) = corpus_of({"metaphor": tiny.RECIPE_TASKS["metaphor"]}, train=rows).examples("train")
    assert [(mark.label, mark.span) for mark in example.marks["metaphor"]] == [
        ("metaphor", (5, 10)),
        ("metaphor", (11, 15)),
    ]


def test_a_span_type_may_be_the_tasks_name():
    spans = [{"start": 0, "end": 4, "label": "PRODUCT"}, {"start": 5, "end": 9, "label": "BRAND"}]
    corpus = corpus_of(
        {"product": {"kind": "spans", "labels": ["PRODUCT", "BRAND"]}}, train=[{"text": "soup acme", "product": spans}]
    )
    assert count_labels(corpus.examples("train"), "product") == {"PRODUCT": 1, "BRAND": 1}


def test_a_task_with_one_label_is_pointed_out():
    assert "'mood' has only the label 'good'" in said(corpus_of(MOOD, train=moods("good", "good", "good")))


def test_a_named_column_is_a_task_however_many_values_it_has(cli, tmp_path):
    (tmp_path / "t.csv").write_text("text,Goal,Cost\n" + "".join(f"soup {n},g{n},{n * 7}\n" for n in range(90)))
    printed = cli("check", tmp_path / "t.csv", "--columns", "intent=Goal", "price=Cost").out
    assert "intent (label): 90" in printed and "price (value): 90" in printed


def test_an_auxiliary_task_is_not_trained_in_place_of_the_main_one(cli, tmp_path):
    rows = "".join(f"a{n}\t0\tsoup {n}\tNOUN\t0\n" for n in range(9))
    (tmp_path / "m.tsv").write_text("index\tlabel\tsentence\tPOS\tw_index\n" + rows)
    assert (
        "no positive label of 'metaphor'"
        in cli("train", "--task", "smi", "--train_file", tmp_path / "m.tsv", code=2).err
    )
