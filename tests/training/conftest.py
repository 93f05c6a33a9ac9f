import pytest


@pytest.fixture(autouse=True)
def few_written_texts(monkeypatch):
    """A tiny tokenizer spells the package's reviews out letter by letter, which is slow."""
    monkeypatch.setattr("modeling_gbm_mtl.training.replay._MOST_TEXTS", 16)
    monkeypatch.setattr("modeling_gbm_mtl.training.before_after._MOST_TEXTS", 30)
