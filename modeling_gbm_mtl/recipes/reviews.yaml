# The included model for English. This last stage learns short answers and messages, and the sentences that the one before got wrong.
init_from: reviews-mixed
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
  real: {dataset: real-statements, splits: [train], weight: 0.16}
  hard: {dataset: real-statements-hard, splits: [train], weight: 0.9}
  mixed: {dataset: real-statements-mixed, splits: [train], weight: 0.1}
  short: {dataset: written-statements-short, splits: [train], weight: 0.6}
  written_statements: {dataset: written-statements, splits: [train], weight: 0.2}
  written_mixed: {dataset: written-statements-mixed, splits: [train], weight: 0.25}
  unseen: {dataset: real-statements-unseen}
  dmaste: {dataset: dmaste, splits: [train, validation], tasks: [opinion_tuples, aspect, opinion, polarity], weight: 0.1}
  written: {dataset: written-reviews, splits: [train], tasks: [opinion_tuples, aspect, opinion, polarity], weight: 0.03}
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
  num_train_epochs: 2
  per_device_train_batch_size: 32
  learning_rate: 1.0e-4
  tower_learning_rate: 3.0e-4
  freeze_layers: 3
  pull_back: 0.3
