"""Tunes the sentence encoders of the report, so that statements are near if they make the same point.

    python -m modeling_gbm_mtl.training.phrase_encoders {english,multilingual} OUTPUT.safetensors [--data_dir DIR]

The output is the difference from the published encoder. The included ones are in `runtime/included/phrases`.
"""

import argparse
import copy
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from data_scripts.public.groups import STORY, VERDICT, LabelledGroup, Sheets, real_groups, written_groups

from ..runtime.included.differences import difference
from ..runtime.topics.encoder import PUBLISHED
from ..runtime.topics.wording import plain

VALIDATION_SHEETS = ("rentals", "garmin")
_TUNED_LAYERS = 4
_GROUPS, _MEMBERS, _UNGROUPED = 16, 3, 4  # In a batch.
_TEMPERATURE = 0.1
_KEEPING = 3.0  # Without it, the encoder forgets distinctions that only other trades need.
_SIDE_LOSSES = 0.3


def tuned(encoder: nn.Module, tokenizer: Any, sheets: Sequence[Sheets], *, steps: int, translated: bool) -> nn.Module:
    """Each step takes one sheet, from each of `sheets` in turn."""
    model: Any = copy.deepcopy(encoder).requires_grad_(False).train()
    layers, sorter = model.encoder.layer[-_TUNED_LAYERS:].requires_grad_(), nn.Linear(model.config.hidden_size, 3)
    rates = [{"params": layers.parameters(), "lr": 2e-4}, {"params": sorter.parameters(), "lr": 1e-2}]
    optimizer, rng = torch.optim.AdamW(rates, weight_decay=0, fused=True), random.Random(0)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    for step in trange(steps, desc="Tuning", unit="step"):
        choice = list(sheets[step % len(sheets)].values())
        (sheet,) = rng.choices(choice, [sum(len(group.texts) for group in each) for each in choice])
        texts, groups = zip(*_batch(sheet, rng, translated), strict=True)
        topics = sorted({group.topic for group in groups if group.topic})
        vectors = _vectors(model, tokenizer, [*texts, *topics])
        with torch.no_grad():
            before = _vectors(encoder, tokenizer, texts)
        vectors, topic_vectors = vectors.split([len(texts), len(topics)])
        sorts = torch.tensor([{VERDICT: 0, STORY: 1}.get(group.name, 2) for group in groups])
        topic_of = torch.tensor([topics.index(group.topic) if group.topic else -100 for group in groups])
        side = functional.cross_entropy(sorter(vectors / _TEMPERATURE), sorts)
        side = side + functional.cross_entropy(vectors @ topic_vectors.T / _TEMPERATURE, topic_of)
        drift = 1 - (vectors * before).sum(1).mean()
        (_contrast(vectors, groups) + _SIDE_LOSSES * side + _KEEPING * drift).backward()
        nn.utils.clip_grad_norm_(layers.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return model.eval()


def _batch(sheet: Sequence[LabelledGroup], rng: random.Random, translated: bool) -> list[tuple[str, LabelledGroup]]:
    """A few members and the name of some groups, the large ones more often, and some statements that are in none."""

    def drawn(group: LabelledGroup, count: int) -> list[str]:
        texts = group.texts + group.translations * 2 * translated
        return rng.sample(texts, min(count, len(texts)))

    groups = [group for group in sheet if group.topic and len(group.texts) > 1]
    groups.sort(key=lambda group: -(rng.random() ** (len(group.texts) ** -0.6)))
    batch = [(text, group) for group in groups[:_GROUPS] for text in (group.name, *drawn(group, _MEMBERS))]
    return batch + [(text, group) for group in sheet if not group.topic for text in drawn(group, _UNGROUPED)]


def _contrast(vectors: Tensor, groups: Sequence[LabelledGroup]) -> Tensor:
    """The supervised contrastive loss of Khosla et al. (2020)."""
    is_same = torch.tensor([[one is other and bool(one.topic) for other in groups] for one in groups])
    chances = (vectors @ vectors.T / _TEMPERATURE).fill_diagonal_(-1e4).log_softmax(1)
    partners = is_same.fill_diagonal_(False).sum(1)
    return -((chances * is_same).sum(1)[partners > 0] / partners[partners > 0]).mean()


def _vectors(model: nn.Module, tokenizer: Any, texts: Sequence[str]) -> Tensor:
    order, sums = torch.tensor([len(text.encode()) for text in texts]).argsort(), []
    for rows in order.split(12):  # Texts of like length need little padding.
        batch = tokenizer([plain(texts[row]) for row in rows], padding=True, truncation=True, max_length=48)
        ids, mask = torch.tensor(batch["input_ids"]), torch.tensor(batch["attention_mask"])
        sums.append((model(input_ids=ids, attention_mask=mask).last_hidden_state * mask[..., None]).sum(1))
    return functional.normalize(torch.cat(sums)[order.argsort()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("encoder", choices=PUBLISHED)
    parser.add_argument("output", type=Path)
    parser.add_argument("--data_dir", type=Path)
    parser.add_argument("--steps", type=int, default=260)
    arguments = parser.parse_args()
    name, commit = PUBLISHED[arguments.encoder]
    real = {name: sheet for name, sheet in real_groups(arguments.data_dir).items() if name not in VALIDATION_SHEETS}
    encoder, tokenizer = (each.from_pretrained(name, revision=commit) for each in (AutoModel, AutoTokenizer))
    torch.manual_seed(0)
    translated = arguments.encoder != "english"
    model = tuned(encoder, tokenizer, [real, written_groups()], steps=arguments.steps, translated=translated)
    save_file(difference(model.state_dict(), encoder.state_dict()), arguments.output)


if __name__ == "__main__":
    main()
