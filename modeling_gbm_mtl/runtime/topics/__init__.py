"""The topics that a user names or has saved, and which of them a statement or an opinion belongs to."""

from .assignment import TopicAssigner
from .lists import SavedGroup, Topic, Topics, TopicSource, read_topics, topics_as_data, topics_as_yaml

__all__ = [
    "SavedGroup",
    "Topic",
    "TopicAssigner",
    "TopicSource",
    "Topics",
    "read_topics",
    "topics_as_data",
    "topics_as_yaml",
]
