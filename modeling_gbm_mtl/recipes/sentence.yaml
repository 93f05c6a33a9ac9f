tasks:
  sentiment: {kind: label, labels: [very negative, negative, neutral, positive, very positive]}
  paraphrase: {kind: label, pair: true, labels: [different, paraphrase]}
  similarity: {kind: value, pair: true, both_orders: true, value_range: [0, 5]}
sources:
  sst: {dataset: sst, hold_out: 0.05}
  quora: {dataset: quora, hold_out: 0.05}
  sts: {dataset: sts, hold_out: 0.05}
training: {schedule: sampled}
presets:
  small:
    training: {num_train_epochs: 2, learning_rate: 1.0e-4}
  base:
    training: {num_train_epochs: 1, learning_rate: 4.0e-5, tower_learning_rate: 2.0e-4, freeze_layers: 4, save_steps: 100}
