"""gbm-mtl: picks the command, and turns a user's mistake into one message and exit code 2."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from data_scripts.problems import DataError
from modeling_gbm_mtl import UsageError, __version__
from modeling_gbm_mtl.runtime.terminal import printable

from . import app, check, compare, distill, evaluate, export, gates, predict, process, report, serve, study, train

COMMANDS = {
    "train": train,
    "predict": predict,
    "report": report,
    "app": app,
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
    if argv is None:
        process.collect_garbage_seldom()
    parser = _Parser(prog="gbm-mtl", description="Train and run multi-task text models.")
    parser.add_argument("--version", action="version", version=__version__)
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


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def _prepare_process(arguments: argparse.Namespace) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Redirected results are UTF-8, whatever the locale.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    process.hide_library_progress_bars()
    process.keep_freed_memory()
    process.keep_more_kernels()
    if getattr(arguments, "threads", 0) is None:
        arguments.threads = process.threads_under_launcher()
    if arguments.command in _PREDICTING:
        process.import_spacy_alone()


def _fail(arguments: argparse.Namespace, message: str) -> int:
    print(printable(f"gbm-mtl {arguments.command}: error: {message}"), file=sys.stderr)
    return 2


def _run(arguments: argparse.Namespace) -> int:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    loggers = [logging.getLogger(package) for package in ("modeling_gbm_mtl", "gbm_mtl_reviews", "data_scripts")]
    for logger in loggers:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
    _prepare_process(arguments)
    try:
        return COMMANDS[arguments.command].run(arguments)
    except BrokenPipeError:  # As in `gbm-mtl predict ... | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (UsageError, DataError, OSError) as error:
        return _fail(arguments, str(error))
    except ModuleNotFoundError as error:  # As in the small install, which only serves exports.
        return _fail(arguments, f"This needs {error.name}, which is missing. Run `pip install .` in the checkout.")
    except KeyboardInterrupt:
        print(f"gbm-mtl {arguments.command}: interrupted.", file=sys.stderr)
        return 130
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
