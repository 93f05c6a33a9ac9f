# The tasks of `reviews` at small size: statements, read a review at a time, beside opinions, read a sentence at a time.
tasks:
  statements: {kind: statements, neighbours: [opinion], weight: 2}
  opinion_tuples: {kind: tuples, weight: 0.3, neighbours: [aspect, opinion]}
  aspect: {kind: spans, neighbours: []}
  opinion: {kind: spans, neighbours: []}
sources:
  real: {dataset: real-statements, splits: [train], max_examples: 1600}
  dmaste: {dataset: dmaste, splits: [train], tasks: [opinion_tuples, aspect, opinion], max_examples: 400}
  unseen: {dataset: real-statements-unseen, splits: [validation]}
select_by: [statements_f1]
drop_leaks: true
name_emoji: true
training: {schedule: sampled, num_train_epochs: 1}
