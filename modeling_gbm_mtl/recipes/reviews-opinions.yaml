# The first stage of `reviews`: a model that finds opinions. The included model's card gives the terms of each source.
encoder: intfloat/e5-small-v2@ffb93f3bd4047442299a41ebb6fa998a38507c52
teacher: reviews-teacher
teacher_share: 0.3
tasks:
  opinion_tuples:
    kind: tuples
    weight: 0.3
    neighbours: [aspect, opinion]
    joint_threshold: 0.25  # The threshold with the best F1 is higher, and misses more complaints.
    polarity_threshold: 0.7  # Below it, a complaint is usually praise or a plain fact.
  aspect: {kind: spans, neighbours: []}
  opinion: {kind: spans, neighbours: []}
  polarity: {kind: span_label, of: aspect, weight: 0.2, neighbours: [opinion]}
sources:
  dmaste: {dataset: dmaste}
  written: {dataset: written-reviews}
  mams: {dataset: mams-terms, tasks: [polarity], splits: [train], weight: 0.25}
  unlabelled: {dataset: dmaste-unlabelled, splits: [train], max_examples: 7500, rating: stars, weight: 0.33}
  unseen: {dataset: dmaste-unseen, splits: [test]}
select_by: [opinion_tuples_f1]
drop_leaks: true
name_emoji: true
# On a few hundred sentences, the rates of training would overwrite much of what it knows.
fine_tuning: {learning_rate: 5.0e-5, tower_learning_rate: 2.0e-4, min_steps: 20}
training:
  schedule: sampled
  num_train_epochs: 3
  per_device_train_batch_size: 32
