"""The stock sentiment pipeline on each sentence, and then BERTopic on the negative ones, both with their defaults.

python stock_topics.py REVIEWS.csv
"""

import csv
import sys
from pathlib import Path

import spacy
from bertopic import BERTopic
from transformers import pipeline


def main(path: Path) -> None:
    with path.open(encoding="utf-8", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    read = [sentence.text for doc in nlp.pipe(texts) for sentence in doc.sents]
    sentiment = pipeline("sentiment-analysis", "distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    labels = sentiment(read, truncation=True)
    negative = [sentence for sentence, found in zip(read, labels, strict=True) if found["label"] == "NEGATIVE"]
    topics = BERTopic().fit(negative)
    print(f"{len(topics.get_topic_info())} topics in {len(topics.topics_)} sentences", file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
