tasks:
  aspect: {kind: spans, weight: 2}
  opinion: {kind: spans, weight: 1}
  polarity: {kind: span_label, of: aspect, weight: 0.5, ignore: [conflict]}
sources:
  laptops: {dataset: semeval14-laptop}
select_by: [aspect_polarity_f1]
presets:
  base:
    encoder: sentence-transformers/all-mpnet-base-v2
    tasks:
      aspect: {tune_threshold: true}
      opinion: {weight: 2, tune_threshold: true}
      polarity: {weight: 1}
    training: {num_train_epochs: 4, learning_rate: 1.0e-4, freeze_layers: 4}
  paper:
    tasks: {aspect: {weight: 0.5}, opinion: {weight: 0.5}, polarity: {weight: 2, background: neutral}}
