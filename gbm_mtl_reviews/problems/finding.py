"""The way from reviews to their grouping."""

from collections.abc import Sequence

import numpy as np
from sklearn.cluster import AgglomerativeClustering

from modeling_gbm_mtl.runtime.topics import SavedGroup, Topic, TopicAssigner, TopicSource
from modeling_gbm_mtl.runtime.topics.encoder import PhraseEncoder

from ..reviews import Label, Review
from .grouping import NONE, Group, Grouping


def group_statements(reviews: Sequence[Review], topics: TopicSource | None = None) -> Grouping:
    places = [(r, s) for r, review in enumerate(reviews) for s in range(len(review.statements))]
    texts = [reviews[r].quote(reviews[r].statements[s].span) for r, s in places]
    labels = np.array([reviews[r].statements[s].label.value for r, s in places], dtype=str)
    vectors = PhraseEncoder()(texts)
    group_of, topic_of, fit = np.full(len(texts), NONE), np.full(len(texts), NONE), np.zeros(len(texts))
    clusters = []
    for label in Label:
        if len(rows := np.flatnonzero(labels == label.value)) > 2:
            found = AgglomerativeClustering(None, distance_threshold=2).fit_predict(vectors[rows])
            clusters += [(label, rows[found == each]) for each in np.flatnonzero(np.bincount(found) > 2)]
    assigner = None if topics is None else TopicAssigner(topics)
    saved = dict(assigner.topics) if assigner else {}
    groups: list[Group] = []
    for label, rows in sorted(clusters, key=lambda each: -len(each[1])):
        centre = vectors[rows].mean(0)
        fit[rows] = np.clip(vectors[rows] @ centre, 0, 1)
        typical = rows[np.argsort(-fit[rows])].tolist()
        name = texts[typical[0]]
        topic = assigner.choose(centre[None])[0].label if assigner else max(name.lower().split(), key=len)
        if topic:
            before = saved.get(topic, Topic())
            examples = tuple(texts[row] for row in typical[:8])
            saved[topic] = Topic(before.phrases, (*before.groups, SavedGroup(name, label.value, examples)))
        group_of[rows], topic_of[rows] = len(groups), list(saved).index(topic) if topic else NONE
        groups.append(Group(name, label, int(topic_of[rows[0]]), tuple(typical[:3])))
    review_of, place_of = np.array(places, dtype=int).reshape(-1, 2).T
    is_verdict, kept = np.zeros(len(texts), dtype=bool), vectors.astype(np.float16)
    return Grouping(tuple(saved), tuple(groups), review_of, place_of, group_of, topic_of, is_verdict, fit, kept, saved)
