# The included model for languages other than English. This last stage learns each one's own words, and mixed reviews.
init_from: reviews-languages
tasks:
  statements: {kind: statements}
sources:
  english: {dataset: real-statements, splits: [train], weight: 0.08}
  hard: {dataset: real-statements-hard-first, splits: [train], weight: 0.5}
  mixed: {dataset: real-statements-mixed, splits: [train], weight: 0.1}
  others: {dataset: real-statements-multilingual, weight: 0.3}
  short: {dataset: written-statements-short, splits: [train], weight: 0.35}
  written_mixed: {dataset: written-statements-mixed, splits: [train], weight: 0.4}
  written_others: {dataset: written-statements-multilingual, splits: [train], weight: 0.5}
  short_others: {dataset: written-statements-short-multilingual, splits: [train]}
  unseen: {dataset: real-statements-unseen}
drop_leaks: true
score_test: false  # The test data is here so that none of it is trained on.
known_languages: [en, de, es, fr, pt, nl, ru, tr, ja, zh, ko, ar, id]
window_length: 256
fine_tuning: {learning_rate: 5.0e-5, tower_learning_rate: 2.0e-4, min_steps: 20}
training:
  schedule: sampled
  num_train_epochs: 2
  per_device_train_batch_size: 32
  learning_rate: 1.5e-4
  tower_learning_rate: 3.0e-4
  freeze_layers: 3
  pull_back: 0.3
