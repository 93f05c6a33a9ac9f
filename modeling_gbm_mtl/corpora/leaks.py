"""Texts that a model was trained on, which are left out of its scores."""

import logging
from collections.abc import Collection, Set
from pathlib import Path

from data_scripts.checks import Leaks, leak_problem
from data_scripts.problems import DataError
from data_scripts.public import DATA_SETS, Sample

from ..model.errors import UsageError
from ..runtime.checkpoints import load_config, resolve
from ..runtime.files import write_atomically
from .contents import Corpus
from .loading import cap, read_source
from .recipe import load_recipe
from .recipe_file import saved_recipe_path
from .schema import SourceRecipe

logger = logging.getLogger(__name__)

# Fingerprints would let a reader test whether a sentence was in the data, so this name is one that is never pushed.
TRAINED_ON_FILE = "_trained_on.txt"


def leave_out_leaks(corpus: Corpus, trained_on: Set[int], *splits: str, keep: bool = False) -> None:
    leaks = Leaks(corpus.split_text)
    for split in splits if trained_on else ():
        for source, examples in corpus.split(split).items():
            if leaked := leaks.among(examples, trained_on):
                corpus.problems.append(leak_problem(leaked, len(examples), f"{source} ({split})", are_kept=keep))
                corpus.drop([] if keep else leaked)
                corpus.leaked[split] += 0 if keep else len(leaked)


def save_trained_on(fingerprints: Set[int], folder: Path) -> None:
    write_atomically(folder / TRAINED_ON_FILE, "".join(f"{each:016x}\n" for each in sorted(fingerprints)))


def trained_on(checkpoint: str, datasets_at_hand: Collection[str | None] = (), data_dir: str | None = None) -> set[int]:
    """From the run's own record. Without one, its recipe's training data is read again, if it is here."""
    record = Path(resolve(checkpoint), TRAINED_ON_FILE)
    if record.is_file():
        return {int(line, 16) for line in record.read_bytes().split()}
    try:
        recipe = load_recipe(path) if (path := saved_recipe_path(checkpoint)) else None
    except UsageError:  # Such as one that starts from a checkpoint on another machine.
        recipe = None
    if recipe is None:
        logger.info("%s does not say what it was trained on, so no text is left out of its scores.", checkpoint)
        return set()
    recipe, config = recipe.but(data_dir=data_dir or recipe.data_dir), load_config(checkpoint)
    corpus, absent = Corpus([], config.task_configs, config.language, config.lowercase, config.keep_hyphens), []
    for name, source in ((name, source) for name, source in recipe.sources.items() if "train" in source.splits):
        try:
            if not _is_at_hand(source, datasets_at_hand):
                raise DataError(name)
            corpus.sources.append(read_source(name, recipe, config.task_configs))
            cap(corpus.sources[-1], recipe)
        except DataError:
            absent.append(name)
    if absent:
        logger.info("Texts are not compared with the training sources that are not here: %s.", ", ".join(absent))
    return Leaks(corpus.split_text).fingerprints(corpus.examples("train"))


def _is_at_hand(source: SourceRecipe, datasets: Collection[str | None]) -> bool:
    """Whether it can be read in a moment, or has just been read."""
    if source.dataset is None:
        return Path(str(source.train)).is_file()
    return source.dataset in datasets or isinstance(DATA_SETS.get(source.dataset), Sample)
