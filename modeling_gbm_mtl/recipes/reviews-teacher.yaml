# The larger model that teaches `reviews-opinions`.
preset: base
encoder: sentence-transformers/all-mpnet-base-v2@e8c3b32edf5434bc2275fc9bab85f82640a19130
tasks:
  opinion_tuples: {kind: tuples, weight: 0.3, neighbours: [aspect, opinion]}
  aspect: {kind: spans, neighbours: []}
  opinion: {kind: spans, neighbours: []}
  polarity: {kind: span_label, of: aspect, weight: 0.2, neighbours: [opinion]}
sources:
  dmaste: {dataset: dmaste, splits: [train, validation]}
  written: {dataset: written-reviews}
  mams: {dataset: mams-terms, tasks: [polarity], splits: [train], weight: 0.2}
select_by: [opinion_tuples_f1]
drop_leaks: true
name_emoji: true
training:
  schedule: sampled
  num_train_epochs: 3
  per_device_train_batch_size: 32
  learning_rate: 1.0e-4
  tower_learning_rate: 1.0e-3
  freeze_layers: 4
