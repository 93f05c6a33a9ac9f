"""The local app: the report's own page, with editing, checking and teaching added."""

from .running import run_app

__all__ = ["run_app"]
