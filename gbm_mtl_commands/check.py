"""Show what is read from a labelled file or a recipe, and every problem. Trains nothing."""

import argparse
from pathlib import Path

from .flags import add_data_flags, add_flag, given
from .projects import accept_projects


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="FILE_OR_RECIPE")
    add_flag(parser, "task", help="read the file for this recipe's tasks (default: whatever it labels)")
    add_data_flags(parser)
    add_flag(parser, "language", metavar="CODE", help="whose rules split text into words (default: the data's)")


def run(arguments: argparse.Namespace) -> int:
    from modeling_gbm_mtl.corpora.corpus import read_corpus, untrainable_tasks
    from modeling_gbm_mtl.corpora.overview import overview
    from modeling_gbm_mtl.corpora.recipe import built_in_names, load_recipe
    from modeling_gbm_mtl.corpora.schema import READING_OPTIONS
    from modeling_gbm_mtl.corpora.selection import selection_keys
    from modeling_gbm_mtl.model.errors import UsageError
    from modeling_gbm_mtl.runtime.terminal import printable

    accept_projects()
    flags = given(arguments, *READING_OPTIONS, "data_dir", "language", "skip_bad_rows")
    is_recipe = arguments.data in built_in_names() or Path(arguments.data).suffix.lower() in (".yaml", ".yml")
    if is_recipe:
        recipe = load_recipe(arguments.data, **flags)
        corpus = read_corpus(recipe)
        selection_keys(recipe.select_by, corpus.split("validation"), corpus.tasks)
    else:
        recipe = load_recipe(arguments.task, train_file=arguments.data, **flags)
        corpus = read_corpus(recipe, adapt_tasks=True, hold_out=False)
    reasons = untrainable_tasks(corpus, is_resolved=recipe.resolved)
    errors = sum(problem.is_error for problem in corpus.problems)
    warnings = len(corpus.problems) - errors
    lines = [*overview(corpus), *map(str, corpus.problems), *(f"error: {reason}" for reason in reasons)]
    print(printable("\n".join(lines)))
    print(f"{errors + len(reasons)} error(s), {warnings} warning(s)")
    if reasons or (errors and not recipe.skip_bad_rows):
        raise UsageError(f"{arguments.data} has errors, which are listed above, and training would stop at them.")
    return 0
