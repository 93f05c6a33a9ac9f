tasks:
  aspect: {kind: spans, weight: 2}
  polarity: {kind: span_label, of: aspect, weight: 1, ignore: [conflict]}
sources:
  mams: {dataset: mams-terms}
select_by: [aspect_polarity_f1]
presets:
  small:
    training: {num_train_epochs: 4}
  paper:
    tasks: {aspect: {weight: 0.5}, polarity: {weight: 2, background: neutral}}
