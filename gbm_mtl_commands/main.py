"""gbm-mtl: picks the command, and turns a user's mistake into one message and exit code 2."""

import argparse
import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence

from . import check, compare, distill, evaluate, export, gates, predict, report, serve, study, train

COMMANDS = {
    "train": train,
    "predict": predict,
    "report": report,
    "serve": serve,
    "evaluate": evaluate,
    "compare": compare,
    "check": check,
    "export": export,
    "distill": distill,
    "study": study,
    "gates": gates,
}
_PREDICTING = ("predict", "report", "serve")


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # The process is ours. The libraries make millions of lasting objects, which need no collecting.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    parser = argparse.ArgumentParser(prog="gbm-mtl", description="Train and run multi-task text models.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        )
    arguments, others = parser.parse_known_args(argv)
    arguments.others = others
    if arguments.others and not hasattr(COMMANDS[arguments.command], "TAKES_TRAINING_FLAGS"):
        commands.choices[arguments.command].error(f"unrecognized arguments: {' '.join(arguments.others)}")
    return _run(arguments)


def _import_spacy_alone() -> None:
    """spaCy imports PyTorch if it can, which takes seconds. Its rules for splitting text have no use for it."""
    if "torch" not in sys.modules:
        sys.modules["torch"] = None  # type: ignore[assignment]
        try:
            import spacy  # noqa: F401
        finally:
            del sys.modules["torch"]


def _hide_library_progress_bars() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")  # transformers reads it when it is imported.
    if transformers := sys.modules.get("transformers"):
        transformers.logging.disable_progress_bar()


def _run(arguments: argparse.Namespace) -> int:
    from data_scripts.problems import DataError
    from modeling_gbm_mtl.model.errors import UsageError

    if isinstance(sys.stdout, io.TextIOWrapper):  # Redirected results are UTF-8, whatever the locale.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    handler = logging.StreamHandler()
    loggers = [logging.getLogger(package) for package in ("modeling_gbm_mtl", "gbm_mtl_reviews", "data_scripts")]
    for logger in loggers:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
    _hide_library_progress_bars()
    if arguments.command in _PREDICTING:
        _import_spacy_alone()
    try:
        return COMMANDS[arguments.command].run(arguments)
    except BrokenPipeError:  # As in `gbm-mtl predict ... | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (UsageError, DataError, OSError) as error:
        print(f"gbm-mtl {arguments.command}: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"gbm-mtl {arguments.command}: interrupted.", file=sys.stderr)
        return 130
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
