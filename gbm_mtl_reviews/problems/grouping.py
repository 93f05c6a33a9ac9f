"""What grouping gives. Statements are numbered from 0, in the order of their reviews and then within each."""

from dataclasses import dataclass

import numpy as np

from modeling_gbm_mtl.runtime.topics import Topics

from ..reviews import Label

NONE = -1


@dataclass(frozen=True)
class Group:
    """Statements that say the same thing: a problem, a strength or a request."""

    name: str
    label: Label
    topic: int  # A place in `Grouping.topics`, or NONE.
    quotations: tuple[int, ...]  # Up to three typical statements, from different reviews.
    is_new: bool = False  # Saved groups were given, and this is not among them.


@dataclass(frozen=True)
class Grouping:
    """Each array has a row for each statement."""

    topics: tuple[str, ...]
    groups: tuple[Group, ...]  # Those with the most reviews come first.
    review_of: np.ndarray  # A place in the reviews that were given.
    place_of: np.ndarray  # A place in that review's statements.
    group_of: np.ndarray  # A place in `groups`, or NONE.
    topic_of: np.ndarray  # A place in `topics`, or NONE. A statement in no group may still have a topic.
    is_verdict: np.ndarray  # It says only how good or bad things were, and so is in no group.
    fit: np.ndarray  # How typical it is of its group, or else of its topic, from 0 to 1.
    vectors: np.ndarray  # Its meaning, of unit length, in float16.
    saved: Topics  # Gives these groups again.
