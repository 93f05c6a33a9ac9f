tasks:
  aspect: {kind: spans, weight: 2}
  opinion: {kind: spans, weight: 2}
  polarity: {kind: span_label, of: aspect}
  linked_opinions: {kind: links, of: aspect, to: opinion}
sources:
  laptops: {dataset: triplets-laptop}
select_by: [linked_opinions_triplet_f1]
presets:
  small:
    tasks: {polarity: {weight: 0.5}, linked_opinions: {all_words: true, weight: 6}}
    training: {num_train_epochs: 10}
  base:
    tasks: {linked_opinions: {joint_threshold: 0.6, strongest_only: true, tune_threshold: true}}
    training: {num_train_epochs: 10, average_epochs: 6, per_device_train_batch_size: 8, freeze_layers: 4}
