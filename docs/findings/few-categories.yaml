# A task with few labels beside related ones with many: the categories of 64 sentences, and the aspects of 1,000 others.
tasks:
  category: {kind: labels}
  aspect: {kind: spans, weight: 2}
  polarity: {kind: span_label, of: aspect, ignore: [conflict]}
sources:
  categories: {dataset: mams-categories, max_examples: 64}
  terms: {dataset: mams-terms, max_examples: 1000, splits: [train]}
drop_leaks: true
select_by: [category_f1]
training: {num_train_epochs: 2}
