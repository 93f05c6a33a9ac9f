tasks:
  aspect: {kind: spans, weight: 2}
  opinion: {kind: spans, weight: 1}
  polarity: {kind: span_label, of: aspect, weight: 0.5, ignore: [conflict]}
sources:
  restaurants: {dataset: semeval14-restaurant}
select_by: [aspect_polarity_f1]
presets:
  base:
    tasks:
      aspect: {tune_threshold: true}
      opinion: {weight: 2, tune_threshold: true}
      polarity: {weight: 1}
    training: {num_train_epochs: 6, learning_rate: 6.0e-5, freeze_layers: 4}
  paper:
    tasks: {aspect: {weight: 0.5}, opinion: {weight: 0.5}, polarity: {weight: 2}}
