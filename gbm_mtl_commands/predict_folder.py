"""predict --engine ray: from the flags to the plan of a folder's run."""

import argparse
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from .flags import add_flag, add_switch, given, positive

if TYPE_CHECKING:
    from gbm_mtl_reviews.bulk.folder_tasks import Plan
    from gbm_mtl_reviews.bulk.storage import Folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("a folder of files, on Ray")
    add_flag(group, "engine", choices=["local", "ray"], help="with ray, INPUT and --output are folders or URIs")
    add_flag(group, "workers", type=positive, metavar="N", help="default: one for each GPU, or else for each CPU")
    add_flag(group, "ray_address", metavar="A", help="HOST:PORT of a cluster, or auto (default: start a local Ray)")
    add_switch(group, "embeddings", "also embed the statements, which makes their report quick (default: true)")


def is_asked_for(arguments: argparse.Namespace) -> bool:
    from modeling_gbm_mtl.model.errors import UsageError

    if arguments.engine != "ray" and given(arguments, "workers", "ray_address", "embeddings"):
        raise UsageError("--workers, --ray_address and --embeddings go with --engine ray.")
    return arguments.engine == "ray"


def run(arguments: argparse.Namespace) -> int:
    from modeling_gbm_mtl.model.errors import UsageError
    from modeling_gbm_mtl.runtime.extras import require_extra

    require_extra("ray")
    from gbm_mtl_reviews.bulk.folder_run import predict_folder, split_source
    from gbm_mtl_reviews.bulk.ray_workers import RayWorkers

    if arguments.output is None or arguments.output_format not in (None, "parquet") or arguments.results == "keep":
        raise UsageError("--engine ray predicts into a folder of Parquet files. Name that folder with --output.")
    if Path(arguments.input, "config.json").is_file():
        raise UsageError(f"{arguments.input} is a model. Name the folder to analyse after it: [MODEL] INPUT.")
    source, only = split_source(arguments.input)
    plan = _plan(arguments, source)
    runtime = given(arguments, "workers", "threads", "dtype")
    with ExitStack() as stack:
        errors = predict_folder(
            plan, RayWorkers(stack, arguments.ray_address, device=plan.model.device, **runtime), only=only
        )
    if errors:
        heading = f"{len(errors)} file(s) could not be done. The others are finished. Mend these, and run again:"
        raise UsageError("\n  ".join([heading, *errors]))
    return 0


def _plan(arguments: argparse.Namespace, source: "Folder") -> "Plan":
    from gbm_mtl_reviews.bulk.finder import Finder
    from gbm_mtl_reviews.bulk.folder_tasks import Plan
    from gbm_mtl_reviews.bulk.storage import Folder
    from modeling_gbm_mtl.model.saved_config import is_export
    from modeling_gbm_mtl.model.task_config import STATEMENTS_KIND

    from .jobs import model_options, read_options

    finder = Finder(options := model_options(arguments))
    # Workers have another working directory.
    model = str(Path(options.model).resolve()) if Path(options.model).is_dir() else options.model
    device = options.device or ("cpu" if is_export(finder.config.folder) else None)
    options = replace(options, model=model, topics=finder.topics, device=device)
    output = Folder.at(arguments.output)
    embeds = arguments.embeddings is not False and any(task.kind == STATEMENTS_KIND for task in finder.tasks)
    return Plan(source, output, options, finder.origin, finder.config.task_configs, read_options(arguments), embeds)
