"""Tuning the report's sentence encoders."""

from transformers import AutoModel, AutoTokenizer

from data_scripts.public.groups import VERDICT, LabelledGroup, written_groups
from modeling_gbm_mtl.training import phrase_encoders


def test_statements_of_one_group_come_nearer_than_those_of_two(encoder, monkeypatch):
    monkeypatch.setattr(phrase_encoders, "_KEEPING", 0)
    texts = ["the soup was cold", "cold pizza"], ["the soup was slow", "slow pizza"]
    sheet = [LabelledGroup(own[0], "food", own) for own in texts] + [LabelledGroup(VERDICT, None, ["bad"])]
    model, tokenizer = AutoModel.from_pretrained(encoder), AutoTokenizer.from_pretrained(encoder)

    def margin(model):
        first, partner, *others = phrase_encoders._vectors(model, tokenizer, [*texts[0], *texts[1]])
        return first @ partner - max(first @ other for other in others)

    tuned = phrase_encoders.tuned(model, tokenizer, [{"diner": sheet}], steps=300, translated=False)
    assert margin(tuned) > margin(model) + 0.02


def test_every_written_trade_has_groups_and_verdicts():
    for sheet in written_groups().values():
        assert VERDICT in {group.name for group in sheet} and sum(bool(group.topic) for group in sheet) > 20
