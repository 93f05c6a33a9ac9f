"""The project: reviews, their findings, what made these, topics and corrections, in one SQLite file."""

from .database import is_project
from .edits import Conflict, Step
from .examples import checked_records
from .origin import Origin
from .project import Project, StoredReview

__all__ = ["Conflict", "Origin", "Project", "Step", "StoredReview", "checked_records", "is_project"]
