"""A model's languages come from its data."""

from types import SimpleNamespace

import pytest
import tiny
from huggingface_hub import ModelCard

from modeling_gbm_mtl.corpora.data_languages import known_languages, language_shares, splitting_language
from modeling_gbm_mtl.model.annotations import Example

SPANISH = ["La comida estaba muy fría y el camarero tardó demasiado en traer la cuenta.", "Muy bueno"]
ENGLISH = ["The food was cold, and the waiter took too long to bring the bill.", "Very good"]


def config(language, known=(), vocabulary=30_000):
    encoder = SimpleNamespace(vocab_size=vocabulary)
    return SimpleNamespace(language=language, known_languages=list(known), encoder_config=encoder)


@pytest.mark.parametrize(
    ("texts", "start", "vocabulary", "language", "known"),
    [
        (SPANISH, None, 30_000, "es", {"es"}),
        (ENGLISH * 30 + SPANISH[:1], None, 30_000, "en", {"en"}),
        (ENGLISH + SPANISH, None, 30_000, "xx", {"en", "es"}),
        (SPANISH, None, 250_000, "es", set()),
        (SPANISH, config("en", ["en"]), 30_000, "xx", {"en", "es"}),
        (ENGLISH, config("en"), 30_000, "en", {"en"}),
        (SPANISH, config("xx", ["de", "fr"]), 250_000, "xx", {"de", "fr", "es"}),
    ],
)
def test_the_data_and_the_start_give_the_languages(texts, start, vocabulary, language, known):
    shares = language_shares([Example(text) for text in texts])
    assert splitting_language(shares, start) == language
    assert set(known_languages(config(language, vocabulary=vocabulary), list(shares), start)) == known


def test_a_spanish_file_makes_a_spanish_model(encoder, write_jsonl, tmp_path):
    rows = [{"text": f"{SPANISH[n % 2]} {n}", "mood": "ab"[n % 2]} for n in range(20)]
    path = write_jsonl(tmp_path / "own.jsonl", rows)
    trainer = tiny.prepared_trainer(None, train_file=path, encoder=encoder, output_dir=tmp_path, use_cpu=True)
    trainer.create_model_card()
    assert (trainer.model.config.language, trainer.model.config.known_languages) == ("es", ["es"])
    assert ModelCard.load(tmp_path / "README.md").data.language == "es"
