# A few hundred model-labelled reviews that ship with the package. They show that training runs, and nothing more.
tasks:
  aspect: {kind: spans, weight: 2}
  opinion: {kind: spans, weight: 2}
  polarity: {kind: span_label, of: aspect, weight: 1}
  linked_opinions: {kind: links, of: aspect, to: opinion, weight: 0.5}
sources:
  sample: {dataset: sample}
presets:
  small:
    training: {num_train_epochs: 10}
