"""Answer HTTP requests with a model's results."""

import argparse

from .flags import DEFAULT_MODEL, add_flag, add_model_flags, add_topics_flag, given, positive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_flags(parser)
    (model,) = (action for action in parser._actions if action.dest == "model")
    model.nargs, model.required, model.default = "?", False, DEFAULT_MODEL
    add_topics_flag(parser)
    add_flag(parser, "host", default="127.0.0.1", help="default: 127.0.0.1, which only this machine can reach")
    add_flag(parser, "port", type=int, default=8000, help="default: 8000; 0 takes any free port")
    add_flag(parser, "max_body_bytes", type=positive, metavar="N", help="the largest request (default: 1000000)")
    add_flag(parser, "max_queue", type=positive, metavar="N", help="the most requests under way (default: 128)")


def run(arguments: argparse.Namespace) -> int:
    from modeling_gbm_mtl.runtime.extras import require_extra

    require_extra("serve")
    from gbm_mtl_reviews.web.server import serve, token_from_environment
    from gbm_mtl_reviews.web.server_app import Settings

    settings = Settings(token_from_environment(), **given(arguments, "max_body_bytes", "max_queue", "batch_size"))
    options = given(arguments, "topics", "device", "dtype", "threads")
    serve(arguments.model, arguments.host, arguments.port, settings, **options)
    return 0
