import json
import re

import pytest

from gbm_mtl_reviews.bulk import finder
from modeling_gbm_mtl.model.annotations import Example, Mark, Words
from modeling_gbm_mtl.model.prediction import Analysis
from modeling_gbm_mtl.runtime.predictors import open_predictor

TASKS = [
    {"name": "statements", "kind": "statements", "labels": ["complaint", "praise", "request"]},
    {"name": "opinion_tuples", "kind": "tuples", "labels": ["negative", "positive"]},
    {"name": "aspect", "kind": "spans", "labels": ["aspect"]},
    {"name": "polarity", "kind": "span_label", "of": "aspect", "labels": ["negative", "positive"]},
]
LABELS = {"cold": "complaint", "never": "complaint", "great": "praise", "please": "request"}


class Ruled:
    """Stands in for a trained model of statements. It finds "cold soup", "great pizza", "never" and "please"."""

    def __init__(self, folder):
        self.folder, self.read, self.before_chunk = folder, [], lambda: None
        folder.mkdir()
        settings = {"model_type": "gbm-mtl", "tasks": TASKS, "encoder_config": {}, "window_length": 64}
        settings |= {"headless_towers": [], "language": "en", "keep_hyphens": False}
        (folder / "config.json").write_text(json.dumps(settings))

    def __str__(self):
        return str(self.folder)

    def __call__(self, texts, **_):
        self.before_chunk()
        self.read += [each.text for each in texts]
        return list(map(self.analysis, texts))

    def analysis(self, example):
        text, marks = example.text, {task["name"]: [] for task in TASKS}
        sentences = [found.span() for found in re.finditer(r"[^.\s][^.\n]*\.?", text)]
        if "ä" in text:
            return Analysis(Example(**vars(example) | {"unknown_language": "fi"}), Words([]), sentences, marks)
        for start, end in sentences:
            if word := re.search("|".join(LABELS), text[start:end].lower()):
                marks["statements"].append(Mark(LABELS[word[0]], (start, end), score=0.9))
        for found in re.finditer(r"(?i)(cold|great) (\w+)", text):
            polarity = "negative" if found[1].lower() == "cold" else "positive"
            marks["opinion_tuples"].append(Mark(polarity, found.span(2), found.span(1), score=0.75))
            marks["aspect"].append(Mark("aspect", found.span(2), score=0.8))
            marks["polarity"].append(Mark(polarity, found.span(2), score=0.8))
        return Analysis(example, Words([]), sentences, marks)


@pytest.fixture
def ruled(tmp_path_factory, monkeypatch):
    def opened(config, **options):
        return model if config.folder == model.folder else open_predictor(config, **options)

    model = Ruled(tmp_path_factory.mktemp("model") / "ruled")
    monkeypatch.setattr(finder, "open_predictor", opened)
    return model


@pytest.fixture
def export(tmp_path):
    (tmp_path / "in.csv").write_text(
        "id,text,stars,day\n"
        '007,"Cold soup and cold tea. Please add parking.",2,2025-03-04\n'
        "008,We came by bus.,4,2025-03-05 18:30:00\n"
        "009,Great pizza. It never came warm.,3,\n"
        "010,Hyvää ruokaa ja ystävällinen palvelu,5,2025-03-07\n",
        encoding="utf-8",
    )
    return tmp_path / "in.csv"


class InProcess:
    """Does every part twice, as Ray may after a worker's death."""

    def __init__(self):
        self.parts = []

    def map(self, task, arguments):
        return map(task, reversed(arguments))

    def predict(self, make_predictor, parts):
        predict = make_predictor() if parts else None
        for part in parts:
            self.parts.append(part)
            predict(part)
            yield predict(part)


@pytest.fixture
def workers(monkeypatch):
    from gbm_mtl_reviews.bulk import folder_tasks, ray_workers

    monkeypatch.setattr(ray_workers, "RayWorkers", lambda *_, **__: workers)
    monkeypatch.setattr(folder_tasks, "_LEAST_PART_BYTES", 600)
    return (workers := InProcess())
