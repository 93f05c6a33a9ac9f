import logging
from dataclasses import dataclass
from functools import cache

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Terms:
    title: str
    credit: str
    conditions: str

    def __str__(self) -> str:
        return f"{self.title}. Credit: {self.credit}. Terms: {self.conditions}."


@cache
def announce(terms: Terms) -> None:
    """Show a data set's terms, once in a process."""
    logger.warning("Data: %s", terms)
