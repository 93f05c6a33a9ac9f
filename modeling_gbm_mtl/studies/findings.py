"""From a study's finished runs to means, spreads and tests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev

import torch

from ..corpora.contents import Corpus
from ..evaluation.significance import holm
from ..runtime.checkpoints import load_model, load_tokenizer
from ..runtime.hardware import use_threads
from .gates import GateReader
from .paired import PairedTest, paired_test
from .runs import Run

PROBED_EXAMPLES = 2000  # Of each split, evenly spread.


@dataclass(frozen=True)
class Spread:
    mean: float
    deviation: float | None  # The sample's standard deviation, which takes two seeds.
    values: list[float]

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        return cls(fmean(values), stdev(values) if len(values) > 1 else None, list(values))


@dataclass(frozen=True)
class Finding:
    """One row. `score` is the mean of the scores named in `keys`.

    `difference` is from the baseline's score, with the 95% interval `low` to `high`, and `differences` is by seed.
    """

    name: str
    title: str
    keys: list[str]
    score: Spread
    scores: dict[str, Spread]
    difference: float | None
    differences: list[float]
    low: float | None
    high: float | None
    p: float | None
    corrected_p: float | None
    parameters: int
    seconds: float | None
    seeds: list[int]
    runs: list[str]


@dataclass(frozen=True)
class ProbeFinding:
    """The cosine between the main tower's own state and the fused one, in the bridge into `block`."""

    split: str
    block: int
    real: Spread
    random: Spread
    difference: float
    low: float | None
    high: float | None
    corrected_p: float | None


def findings(runs: Sequence[Run], keys: list[str], main_keys: list[str]) -> list[Finding]:
    """A row without the other tasks is compared on the main task's score.

    That score also chose its checkpoint, so the baseline gets its own best value of it.
    """
    rows = {run.row.name: run.row for run in runs}
    by_row = {name: [run for run in runs if run.row.name == name] for name in rows}
    records = {name: [record for run in own if (record := run.record)] for name, own in by_row.items()}
    baseline = next(iter(rows))

    def spread(row: str, among: Sequence[str], *, peak: bool = False) -> Spread:
        return Spread.of([fmean((r.peaks if peak else r.scores)[key] for key in among) for r in records[row]])

    found = []
    for name, row in rows.items():
        own_keys = main_keys if row.only_main_task else keys
        score, base = (spread(each, own_keys, peak=own_keys != keys) for each in (name, baseline))
        test = PairedTest() if name == baseline else paired_test(score.values, base.values)
        times = [record.seconds for record in records[name] if record.seconds is not None]
        found.append(
            Finding(
                name=name,
                title=row.title,
                keys=own_keys,
                score=score,
                scores={key: spread(name, [key]) for key in records[name][0].scores},
                difference=None if name == baseline else score.mean - base.mean,
                differences=[own - other for own, other in zip(score.values, base.values, strict=True)],
                **test._asdict(),
                corrected_p=None,
                parameters=records[name][0].parameters,
                seconds=fmean(times) if times else None,
                seeds=[run.seed for run in by_row[name]],
                runs=[run.folder.name for run in by_row[name]],
            )
        )
    return [replace(each, corrected_p=p) for each, p in zip(found, holm([each.p for each in found]), strict=True)]


def probe_findings(runs: Sequence[Run], corpus: Corpus, task: str, threads: int | None) -> list[ProbeFinding]:
    use_threads(threads)
    splits = {name: [each for each in corpus.examples(name) if task in each.marks] for name in ("train", "validation")}
    cosines: dict[tuple[str, int], dict[str, list[float]]] = {}
    for run in runs:
        model = load_model(str(run.folder)).to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        reader = GateReader(model, load_tokenizer(str(run.folder)))
        torch.manual_seed(run.seed)  # For the random states.
        for split, examples in splits.items():
            sample = examples[:: -(-len(examples) // PROBED_EXAMPLES)]
            by_block = reader.means(sample, task, "similarity").mean(0)  # Over the neighbours.
            for block, cosine in enumerate(by_block.tolist(), start=1):
                cosines.setdefault((split, block), {"real": [], "random": []})[run.row.name].append(cosine)
    found = []
    tests = [paired_test(each["random"], each["real"]) for each in cosines.values()]
    for ((split, block), each), test, p in zip(cosines.items(), tests, holm([t.p for t in tests]), strict=True):
        real, random = Spread.of(each["real"]), Spread.of(each["random"])
        found.append(ProbeFinding(split, block, real, random, random.mean - real.mean, test.low, test.high, p))
    return found
