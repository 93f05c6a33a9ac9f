# The third stage of `reviews`, which keeps the mood of a review from drowning the one sentence against it.
init_from: reviews-statements
tasks:
  statements: {kind: statements, weight: 2}
  opinion_tuples:
    kind: tuples
    weight: 0.3
    joint_threshold: 0.25
    polarity_threshold: 0.7
  aspect: {kind: spans}
  opinion: {kind: spans}
  polarity: {kind: span_label, of: aspect, weight: 0.2}
sources:
  real: {dataset: real-statements, splits: [train], max_examples: 4500}
  mixed: {dataset: real-statements-mixed, max_examples: 2500, splits: [train]}
  written_statements: {dataset: written-statements, splits: [train], max_examples: 3000}
  written_mixed: {dataset: written-statements-mixed, splits: [train], weight: 1.5}
  unseen: {dataset: real-statements-unseen}
  dmaste: {dataset: dmaste, splits: [train, validation], tasks: [opinion_tuples, aspect, opinion, polarity], weight: 0.12}
  written: {dataset: written-reviews, splits: [train], tasks: [opinion_tuples, aspect, opinion, polarity], weight: 0.05}
  unseen_goods: {dataset: dmaste-unseen, splits: [test]}
select_by: [statements_f1]
drop_leaks: true
score_test: false  # The test data is here so that none of it is trained on.
known_languages: [en]
window_length: 256
# On a few hundred sentences, the rates of training would overwrite much of what it knows.
fine_tuning: {learning_rate: 5.0e-5, tower_learning_rate: 2.0e-4, min_steps: 20}
training:
  schedule: sampled
  num_train_epochs: 1
  per_device_train_batch_size: 32
  learning_rate: 8.0e-5
  tower_learning_rate: 3.0e-4
  freeze_layers: 3
  pull_back: 0.5  # Without it, the gain on mixed reviews costs a point on the others.
