"""The project: reviews, their findings, what made these, topics and corrections, in one SQLite file."""

from .database import is_project
from .edits import Conflict, Step
from .origin import Origin
from .project import Project, StoredReview

__all__ = ["Conflict", "Origin", "Project", "Step", "StoredReview", "is_project"]
