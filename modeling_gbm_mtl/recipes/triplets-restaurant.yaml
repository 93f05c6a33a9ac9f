tasks:
  aspect: {kind: spans, weight: 2}
  opinion: {kind: spans, weight: 2}
  polarity: {kind: span_label, of: aspect, weight: 0.5}
  linked_opinions: {kind: links, of: aspect, to: opinion, joint_threshold: 0.7, weight: 0.5}
sources:
  restaurants: {dataset: triplets-restaurant}
select_by: [linked_opinions_triplet_f1]
presets:
  small:
    training: {num_train_epochs: 10}
  base:
    training: {num_train_epochs: 10, learning_rate: 6.0e-5, freeze_layers: 4}
