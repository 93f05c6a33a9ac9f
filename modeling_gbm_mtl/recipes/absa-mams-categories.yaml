# Word tasks and a text task, each from a source of its own.
tasks:
  aspect: {kind: spans, weight: 2}
  polarity: {kind: span_label, of: aspect, weight: 1, ignore: [conflict]}
  category: {kind: labels}
sources:
  terms: {dataset: mams-terms}
  categories: {dataset: mams-categories}
drop_leaks: true  # The two sets cut the same sentences into different splits.
select_by: [aspect_polarity_f1, category_f1]
training: {schedule: sampled}
presets:
  small:
    training: {num_train_epochs: 4}
