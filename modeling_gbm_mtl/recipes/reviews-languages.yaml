# The first stage of `reviews-multilingual`. Its encoder carries what it learns in one language to the others.
encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42
tasks:
  statements: {kind: statements}
sources:
  english: {dataset: real-statements, splits: [train]}
  others: {dataset: real-statements-multilingual}
  written: {dataset: written-statements, splits: [train], weight: 0.7}
  written_others: {dataset: written-statements-multilingual, splits: [train], weight: 1.5}
  unseen: {dataset: real-statements-unseen}
drop_leaks: true
score_test: false  # The test data is here so that none of it is trained on.
language: xx
known_languages: [en, de, es, fr, pt, nl, ru, tr, ja, zh, ko, ar, id]
name_emoji: true
window_length: 256
fine_tuning: {learning_rate: 5.0e-5, tower_learning_rate: 2.0e-4, min_steps: 20}
training:
  schedule: sampled
  num_train_epochs: 2
  per_device_train_batch_size: 32
  learning_rate: 2.0e-4
  freeze_layers: 3
