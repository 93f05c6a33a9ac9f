"""Topics for findings: those that a user names, or those that the findings suggest."""

from .assignment import TopicAssigner
from .lists import Topics, TopicSource, read_topics

__all__ = ["TopicAssigner", "TopicSource", "Topics", "read_topics"]
