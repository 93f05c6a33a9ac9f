tasks:
  opinion_tuples: {kind: tuples, weight: 0.3, tune_threshold: true}
  aspect: {kind: spans}
  opinion: {kind: spans}
  polarity: {kind: span_label, of: aspect, weight: 0.3}
sources:
  reviews: {dataset: asqp-rest16}
select_by: [opinion_tuples_f1]
presets:
  small:
    training: {num_train_epochs: 10, average_epochs: 4}
  base:
    encoder: sentence-transformers/all-mpnet-base-v2
    training: {num_train_epochs: 8, average_epochs: 4, learning_rate: 1.0e-4, tower_learning_rate: 1.0e-3, freeze_layers: 4}
