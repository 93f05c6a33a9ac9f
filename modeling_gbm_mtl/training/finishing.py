"""The end of a run: the model is saved, tuned and scored as users will run it, and its card is written."""

from dataclasses import replace
from typing import Any

import torch

from ..corpora.contents import Corpus
from ..evaluation.metrics import Scores
from ..model.prediction import Predictor, RunBatch
from ..runtime.checkpoints import read_config, read_tokenizer
from ..runtime.predictors import open_network
from .before_after import change
from .trainer import GbmMtlTrainer

LEAKED_TEXTS = "leaked_texts"


def finish(trainer: GbmMtlTrainer, corpus: Corpus, summary: Scores, start: str | None) -> Scores:
    trainer.save_model(_internal_call=True)
    trainer.accelerator.wait_for_everyone()
    trainer.optimizer = trainer.lr_scheduler = None
    trainer.accelerator.free_memory()
    model, saved = trainer.model, _network(trainer.args.output_dir, trainer.args)
    trainer.scores |= {f"eval_{key}": value for key, value in trainer.calibrate(model, saved).items()}
    if trainer.args.should_save:
        model.config.save_pretrained(trainer.args.output_dir)
    splits = {"eval": "validation"}
    if trainer.facts.recipe and trainer.facts.recipe.score_test:
        splits["test"], scores = "test", trainer.score(model, corpus.split("test"), saved)
        trainer.scores |= {f"test_{key}": value for key, value in scores.items()}
    results = trainer.scores | {
        key: summary[key] for key in ("train_loss", "train_runtime", "train_samples_per_second")
    }
    results |= {
        f"{name}_{LEAKED_TEXTS}": corpus.leaked[split] for name, split in splits.items() if corpus.leaked[split]
    }
    if start:
        config = read_config(start)
        before = Predictor(config, read_tokenizer(config), _network(start, trainer.args))
        held_out = "test" if "test" in splits and corpus.split("test") else "validation"
        changed = change(before, Predictor(model.config, trainer.processing_class, saved), corpus, held_out)
        results, trainer.facts = results | changed.results, replace(trainer.facts, change=list(changed.sentences))
    trainer.save_state()
    trainer.create_model_card()
    trainer.save_metrics("all", results, combined=False)  # Last, since this file tells that a run is finished.
    if trainer.args.push_to_hub:
        trainer.push_to_hub()
    trainer.accelerator.wait_for_everyone()
    return results


def _network(checkpoint: str, arguments: Any) -> RunBatch:
    """From its folder, and as `predict` runs it. A run in fp32 is also scored in fp32."""
    dtype, threads = None if arguments.bf16 else "float32", torch.get_num_threads()
    return open_network(read_config(checkpoint), device=str(arguments.device), dtype=dtype, threads=threads)
