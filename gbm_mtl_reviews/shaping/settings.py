"""The columns that were chosen for a project."""

from dataclasses import asdict, replace
from datetime import date
from typing import Any

from ..intake import ColumnOptions
from ..store import Project

COLUMNS = "columns"


def columns_as_data(options: ColumnOptions) -> dict[str, Any]:
    return asdict(options) | {"today": options.today and options.today.isoformat()}


def column_options(project: Project, given: ColumnOptions | None = None) -> ColumnOptions:
    """What is `given` comes first. Another column does not take the scale or the order of the saved one."""
    saved, asked = project.shapes.setting(COLUMNS) or {}, vars(given or ColumnOptions())
    saved["today"] = saved.get("today") and date.fromisoformat(saved["today"])
    saved["rating_scale"] = saved.get("rating_scale") and tuple(saved["rating_scale"])
    others = tuple(f"{name}_" for name in ("rating", "date") if asked[name] not in (None, saved.get(name)))
    kept = ColumnOptions(**{name: value for name, value in saved.items() if not name.startswith(others)})
    return replace(kept, **{name: value for name, value in asked.items() if value})
