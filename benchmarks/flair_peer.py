"""Flair's side of the comparison. It runs in Flair's own environment, and imports nothing of this project.

python flair_peer.py train FOLDER ENCODER     reads FOLDER/{train,validation}.json
python flair_peer.py predict FOLDER MODE      reads FOLDER/texts.json

Both write FOLDER/result.json. By default Flair runs the encoder once for each tagger. Training here shares one pass,
and so does prediction in the MODE "shared".
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

from flair.data import Corpus, Sentence
from flair.embeddings import TransformerWordEmbeddings
from flair.models import MultitaskModel, SequenceTagger
from flair.splitter import SegtokSentenceSplitter
from flair.trainers import ModelTrainer

# Two taggers cover the three tasks, since a span's label is its polarity.
TAGGERS = ("polarity", "opinion")
EPOCHS = 4


def sentences(path: Path, *, labelled: bool = True) -> list[Sentence]:
    found = []
    for row in json.loads(path.read_text()):
        sentence = Sentence(row["words"])
        for name in TAGGERS if labelled else ():
            for start, stop, label in row[name]:
                sentence[start:stop].add_label(name, label)
        found.append(sentence)
    return found


def train(folder: Path, encoder: str) -> dict[str, Any]:
    embeddings = TransformerWordEmbeddings(encoder, fine_tune=True)
    corpus = Corpus(sentences(folder / "train.json"), [], [], sample_missing_splits=False)
    plain = {"use_crf": False, "use_rnn": False, "reproject_embeddings": False}
    taggers = [
        SequenceTagger(embeddings, corpus.make_label_dictionary(name, add_unk=False), name, **plain) for name in TAGGERS
    ]
    model = MultitaskModel(taggers, task_ids=list(TAGGERS), use_all_tasks=True)
    for sentence in corpus.train:
        for name in TAGGERS:
            sentence.add_label("multitask_id", name)
    start = time.perf_counter()
    ModelTrainer(model, corpus).fine_tune(
        folder, learning_rate=2e-4, mini_batch_size=16, max_epochs=EPOCHS, train_with_dev=True, fused=True
    )
    seconds = time.perf_counter() - start
    validation = sentences(folder / "validation.json", labelled=False)
    model.eval().predict(validation, mini_batch_size=32)
    spans = [
        [(s[0].idx - 1, s[-1].idx, s.get_label("polarity").value) for s in v.get_spans("polarity")] for v in validation
    ]
    return {"seconds": seconds, "spans": spans}


def predict(folder: Path, mode: str) -> dict[str, Any]:
    model, splitter = MultitaskModel.load(folder / "final-model.pt").eval(), SegtokSentenceSplitter()
    texts = json.loads((folder / "texts.json").read_text())
    seconds = []
    for _ in range(2):
        start = time.process_time()
        split = [sentence for text in texts for sentence in splitter.split(text)]
        split.sort(key=len)
        for first in range(0, len(split), 32):  # Given them all, Flair would walk them all after each batch.
            model.predict(split[first : first + 32], embedding_storage_mode="gpu" if mode == "shared" else "none")
        spans = sum(len(sentence.get_spans(name)) for sentence in split for name in TAGGERS)
        seconds.append(time.process_time() - start)
    return {"seconds": min(seconds), "spans": spans}


if __name__ == "__main__":
    action, folder = sys.argv[1], Path(sys.argv[2])
    result = train(folder, *sys.argv[3:]) if action == "train" else predict(folder, *sys.argv[3:])
    (folder / "result.json").write_text(json.dumps(result))
