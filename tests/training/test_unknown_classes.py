import torch

from modeling_gbm_mtl.corpora.corpus import read_corpus
from modeling_gbm_mtl.corpora.recipe import load_recipe
from modeling_gbm_mtl.model.kinds import build_tasks


def test_the_classes_of_another_source_are_no_negatives(tmp_path, write_jsonl):
    classes = {"meals": ["food", "wine"], "rooms": ["bed"]}
    files = {
        name: write_jsonl(tmp_path / f"{name}.jsonl", [{"text": f"good {each}", "topic": [each]} for each in own])
        for name, own in classes.items()
    }
    sources = {name: {"train": file, "splits": ["train"]} for name, file in files.items()}
    corpus = read_corpus(load_recipe({"tasks": {"topic": {"kind": "labels"}}, "sources": sources}))
    food = corpus.split("train")["meals"][0]
    target = build_tasks(corpus.tasks)["topic"].target(food.marks["topic"], food.unknown["topic"])
    torch.testing.assert_close(target, torch.tensor([torch.nan, 1, 0]), equal_nan=True)
