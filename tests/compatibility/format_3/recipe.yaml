tasks:
  aspect:
    kind: spans
    labels:
    - aspect
    neighbours:
    - opinion
    - polarity
    - linked_opinions
    weight: 2.0
  opinion:
    kind: spans
    labels:
    - opinion
    neighbours:
    - aspect
    - polarity
    - linked_opinions
    weight: 2.0
  polarity:
    kind: span_label
    labels:
    - negative
    - neutral
    - positive
    neighbours:
    - aspect
    - opinion
    - linked_opinions
    of: aspect
  linked_opinions:
    kind: links
    neighbours:
    - aspect
    - opinion
    - polarity
    of: aspect
    to: opinion
    joint_threshold: 0.6
    strongest_only: true
    tune_threshold: true
sources:
  restaurants:
    dataset: triplets-restaurant
format_version: 3
resolved: true
preset: base
main_task: aspect
select_by:
- linked_opinions_triplet_f1
drop_leaks: false
skip_bad_rows: false
score_test: false
pos_tags: auto
encoder: FacebookAI/roberta-base
teacher_share: 0.5
unlabelled: []
num_blocks: 2
bridge: gbm
block_pooling: weighted
tower_width: 256
tower_heads: 4
tower_feedforward: 1024
tower_dropout: 0.1
random_neighbours: false
window_length: 512
language: en
lowercase: false
keep_hyphens: true
training:
  num_train_epochs: 10.0
  per_device_train_batch_size: 8
  learning_rate: 5.0e-05
  tower_learning_rate: 0.0005
  warmup_steps: 0.1
  weight_decay: 0.01
  freeze_embeddings: true
  average_epochs: 6
  freeze_layers: 4
