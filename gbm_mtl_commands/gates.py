"""Plot how much each tower takes from each neighbour, over a data set and word by word."""

import argparse
from pathlib import Path

from .flags import add_flag, add_threads_flag
from .scored_data import add_scored_data_flags, require_writable, scored_data


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a checkpoint: a folder, a Hub id or included:reviews")
    add_flag(parser, "output", type=Path, required=True, metavar="F.png", help="the plot: F.png, F.svg or F.pdf")
    add_flag(parser, "sentence", metavar="TEXT", help="show it word by word; without --task or --test_file, only it")
    add_scored_data_flags(parser, split="validation")
    add_threads_flag(parser)


def run(arguments: argparse.Namespace) -> int:
    import torch

    from modeling_gbm_mtl.model.errors import UsageError
    from modeling_gbm_mtl.runtime.checkpoints import load_model, load_tokenizer
    from modeling_gbm_mtl.runtime.files import output_file
    from modeling_gbm_mtl.runtime.hardware import use_threads
    from modeling_gbm_mtl.studies.gates import GateReader
    from modeling_gbm_mtl.studies.plots import plot_gates

    from .tables import print_table

    require_writable(arguments.output, arguments)
    if arguments.output.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UsageError(f"--output {arguments.output} must end in .png, .svg or .pdf.")
    use_threads(arguments.threads)
    model = load_model(arguments.model).to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
    reader = GateReader(model, load_tokenizer(arguments.model))
    tables = [] if arguments.sentence is None else [reader.over_words(arguments.sentence)]
    if not tables or arguments.task or arguments.test_file:
        arguments.keep_leaks = True  # Nothing is scored.
        means = reader.over_texts(scored_data(arguments.model, arguments).examples(arguments.split))
        tables.insert(0, means)
        print_table(
            "share taken", {row: dict(zip(means.columns, cells, strict=True)) for row, cells in means.rows.items()}
        )
    weights = {task: each.tolist() for task, each in model.pooling_weights().items()}
    print_table(
        "pooling weight", {task: {f"block {i}": w for i, w in enumerate(each)} for task, each in weights.items()}
    )
    with output_file(arguments.output, overwrite=arguments.overwrite) as draft:
        plot_gates(tables, draft)
    return 0
