import random
from collections import Counter

import pytest
import torch

from modeling_gbm_mtl.training.batches import GbmMtlCollator, Target, TrainingRow
from modeling_gbm_mtl.training.schedules import RoundRobinSampler, SummedSampler, TemperatureSampler

LENGTHS = [random.Random(0).choices(range(3, 60), k=200), [5] * 30]


def batches(seed=0, epoch=0, by_length=True):
    sampler = RoundRobinSampler(LENGTHS, rows_per_batch=8, seed=seed, by_length=by_length)
    sampler.set_epoch(epoch)
    assert len(sampler) == 50
    return list(sampler)


def test_sources_take_turns_and_the_small_one_cycles():
    epoch = batches()
    assert sorted(row for batch in epoch[::2] for row in batch) == list(range(200))
    small = Counter(row for batch in epoch[1::2] for row in batch)
    assert set(small) == set(range(200, 230))
    assert set(small.values()) == {6, 7}


def test_order_follows_the_seed_and_the_epoch():
    assert batches(epoch=1) == batches(epoch=1)
    assert batches(epoch=1) != batches() != batches(seed=1)


def test_batches_hold_rows_of_like_length():
    def widest_spread(epoch):
        return max(max(LENGTHS[0][r] for r in batch) - min(LENGTHS[0][r] for r in batch) for batch in epoch[::2])

    assert widest_spread(batches()) < 8 < 40 < widest_spread(batches(by_length=False))


@pytest.mark.parametrize(("temperature", "counts"), [(1, [25, 4]), (2, [21, 8]), (100, [15, 14])])
def test_sampled_sources_share_the_steps_by_size_and_temperature(temperature, counts):
    sampler = TemperatureSampler(LENGTHS, rows_per_batch=8, seed=0, by_length=True, temperature=temperature)
    turns = [int(batch[0] >= 200) for batch in sampler]
    assert [turns.count(0), turns.count(1)] == counts
    assert len(sampler) == len(turns)
    sampler.set_epoch(1)
    assert sorted(turns) != turns != [int(batch[0] >= 200) for batch in sampler]


def test_at_temperature_one_an_epoch_holds_each_row_once():
    sampler = TemperatureSampler(LENGTHS, rows_per_batch=8, seed=0, by_length=True, temperature=1)
    assert sorted(row for batch in sampler for row in batch) == list(range(230))


def test_a_summed_step_holds_a_batch_from_every_source():
    sampler = SummedSampler(LENGTHS, rows_per_batch=8, seed=0, by_length=True)
    sampler.set_epoch(1)
    assert len(sampler) == 25
    assert list(sampler) == [list(step) for step in zip(batches(epoch=1)[::2], batches(epoch=1)[1::2], strict=True)]


ROWS = [
    TrainingRow([7, 8, 9], [0, 0, 0], {"tags": Target(torch.tensor([-100, 1, 0]), 2, piece_dimensions=1)}),
    TrainingRow([7], [0], {"tags": Target(torch.tensor([1]), 1, 1), "stars": Target(torch.tensor([4.0]), 1, 0)}),
]


def test_a_batch_carries_every_task_of_its_rows():
    batch = GbmMtlCollator(pad_id=1)(ROWS)
    assert batch["input_ids"].tolist() == [[7, 8, 9], [7, 1, 1]]
    assert batch["attention_mask"].tolist() == [[1, 1, 1], [1, 0, 0]]
    assert batch["labels"]["tags"].tolist() == [[-100, 1, 0], [1, -100, -100]]
    assert batch["labels"]["stars"].nan_to_num(-1).tolist() == [[-1], [4]]
    assert batch["label_counts"] == {"tags": 3, "stars": 1}


def test_a_process_left_without_rows_gets_one_without_labels():
    batch = GbmMtlCollator(pad_id=1, rank=2, world_size=3)(ROWS)
    assert batch["labels"]["tags"].tolist() == [[-100] * 3]
    assert batch["label_counts"]["tags"] == 1
