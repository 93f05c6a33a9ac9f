# The baseline of Wang, "Generalizing BERT through Multi-Task Learning": linear heads on a frozen encoder.
tasks:
  sentiment: {kind: label, pooling: first, labels: [very negative, negative, neutral, positive, very positive]}
  paraphrase: {kind: label, pooling: first, pair: combined, labels: [different, paraphrase]}
  similarity: {kind: value, pooling: first, pair: combined, value_range: [0, 5]}
sources:
  sst: {dataset: sst, hold_out: 0.05}
  quora: {dataset: quora, hold_out: 0.05}
  sts: {dataset: sts, hold_out: 0.05}
num_blocks: 0
tower_dropout: 0.3
training: {schedule: summed, per_device_train_batch_size: 8, num_train_epochs: 5, freeze_encoder: true}
presets:
  paper:
    encoder: google-bert/bert-base-uncased
    training: {learning_rate: 1.0e-3, tower_learning_rate: 1.0e-3, step_decay_epochs: 0, lr_scheduler_type: constant}
