"""The stock sentiment pipeline on each sentence, and then BERTopic on the negative ones, both with their defaults.

    python stock_topics.py REVIEWS.csv SAMPLE

The pipeline reads only the first SAMPLE reviews, and the script prints the CPU seconds that the rest would add at that
rate. Of the other reviews' sentences, BERTopic gets as large a share as was negative in the sample.
"""

import csv
import sys
import time
from pathlib import Path

import spacy
from bertopic import BERTopic
from transformers import pipeline


def main(path: Path, sample: int) -> None:
    with path.open(encoding="utf-8", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    read, rest = ([s.text for doc in nlp.pipe(part) for s in doc.sents] for part in (texts[:sample], texts[sample:]))
    sentiment = pipeline("sentiment-analysis", "distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    start = time.process_time()
    labels = sentiment(read, truncation=True)
    seconds = time.process_time() - start
    negative = [sentence for sentence, found in zip(read, labels, strict=True) if found["label"] == "NEGATIVE"]
    topics = BERTopic().fit([*negative, *rest[: len(rest) * len(negative) // len(read)]])
    print(f"{len(topics.get_topic_info())} topics in {len(topics.topics_)} sentences", file=sys.stderr)
    print(seconds * len(rest) / len(read))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
