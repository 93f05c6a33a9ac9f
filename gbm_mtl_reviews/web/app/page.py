"""The app's one page: the report's style and script, and its own after them."""

from importlib.resources import files

from ...report.page import hash_source, page_script, page_style
from .guard import MOST_BYTES

_SCRIPTS = ("parts", "server", "columns", "bring", "home", "maker", "editor", "shape", "check", "teach", "project")
_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>gbm-mtl</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body data-most-bytes="{most_bytes}"><noscript>This app needs JavaScript.</noscript><script>{script}</script></body>
</html>"""


def app_page() -> tuple[str, str]:
    """With its content security policy."""
    style = "\n".join([page_style(), _asset("app.css")])
    script = "\n".join([page_script(), "{", *(_asset(f"{name}.js") for name in _SCRIPTS), "}"])
    sources = f"style-src {hash_source(style)}; script-src {hash_source(script)}"
    policy = f"default-src 'none'; connect-src 'self'; img-src data:; form-action 'none'; {sources}"
    return _PAGE.format(style=style, script=script, most_bytes=MOST_BYTES), policy


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")
