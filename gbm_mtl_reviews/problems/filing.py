"""Under which topic each new group goes."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from modeling_gbm_mtl.runtime.topics import SavedGroup, Topic, Topics
from modeling_gbm_mtl.runtime.topics.lists import GENERAL, MOST_TOPICS, NO_TOPIC
from modeling_gbm_mtl.runtime.topics.matching import IN_TOPIC, TopicMatcher

from .membership import listed_topics, matched
from .statements import Statements, shuffled
from .topic_names import MOST_NEW_TOPICS, topic_names

_MOST_MEMBERS = 300
_IN_SAVED_TOPIC = 0.35  # It takes more to join a topic where a new one could be made.


def filed(
    statements: Statements,
    named: Topics,
    found: Sequence[SavedGroup],
    fixed: Sequence[str | None],
    *,
    finds_topics: bool,
) -> Topics:
    """`named`, with the `found` groups and the ignored words added."""
    known = [group for topic in named.values() for group in topic.groups]
    group_of = matched(statements, [*found, *known]).group_of if found else np.zeros(0)
    by_name = TopicMatcher(named, statements.embed)
    members: list[list[str]] = []
    homes: list[str | None] = []
    for place, group in enumerate(found):
        own = np.flatnonzero(group_of == place).tolist()
        texts = sorted({*map(statements.text, own), *group.examples}, key=shuffled)[:_MOST_MEMBERS]
        members.append(texts)
        came_with = Counter(name for each in own if (name := fixed[each]))
        fits = by_name.fits([statements.plain(text) for text in texts], statements.embed(texts)).mean(0)
        if 2 * came_with.total() > len(own):
            homes.append(max(sorted(came_with), key=lambda name: came_with[name]))
        elif fits.max(initial=0) >= (_IN_SAVED_TOPIC if finds_topics else IN_TOPIC):
            homes.append(list(named)[fits.argmax()])
        else:
            homes.append(None)
    homeless = [place for place, home in enumerate(homes) if home is None]
    if homeless and finds_topics and len(named) + MOST_NEW_TOPICS < MOST_TOPICS:
        nouns = topic_names(statements, [members[place] for place in homeless], listed_topics(named))
        for place, noun in zip(homeless, nouns, strict=True):
            homes[place] = noun

    saved = dict(named)
    spelling = {name.casefold(): name for name in named}
    for group, home in sorted(zip(found, homes, strict=True), key=lambda each: each[1] is None):
        name = spelling.get((home or NO_TOPIC).casefold(), home or NO_TOPIC)
        before = saved.get(name, Topic((home,) if home else ()))  # With its noun as a phrase, it can be renamed.
        saved[name] = Topic(before.phrases, (*before.groups, group))
    if statements.ignored:
        general = spelling.get(GENERAL, GENERAL)
        saved[general] = Topic(tuple(sorted(statements.ignored)), saved.pop(general, Topic()).groups)
    return saved
