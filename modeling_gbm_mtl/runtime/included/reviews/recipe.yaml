tasks:
  statements:
    kind: statements
    labels:
    - complaint
    - praise
    - request
    neighbours:
    - opinion
    weight: 2.0
  opinion_tuples:
    kind: tuples
    labels:
    - negative
    - neutral
    - positive
    neighbours:
    - aspect
    - opinion
    weight: 0.3
    joint_threshold: 0.25
    polarity_threshold: 0.7
  aspect:
    kind: spans
    labels:
    - aspect
    neighbours: []
  opinion:
    kind: spans
    labels:
    - opinion
    neighbours: []
  polarity:
    kind: span_label
    labels:
    - negative
    - neutral
    - positive
    neighbours:
    - opinion
    weight: 0.2
    of: aspect
sources:
  real:
    dataset: real-statements
    splits:
    - train
    weight: 0.16
  hard:
    dataset: real-statements-hard
    splits:
    - train
    weight: 0.9
  mixed:
    dataset: real-statements-mixed
    splits:
    - train
    weight: 0.1
  short:
    dataset: written-statements-short
    splits:
    - train
    weight: 0.6
  written_statements:
    dataset: written-statements
    splits:
    - train
    weight: 0.2
  written_mixed:
    dataset: written-statements-mixed
    splits:
    - train
    weight: 0.25
  unseen:
    dataset: real-statements-unseen
  dmaste:
    dataset: dmaste
    splits:
    - train
    - validation
    tasks:
    - opinion_tuples
    - aspect
    - opinion
    - polarity
    weight: 0.1
  written:
    dataset: written-reviews
    splits:
    - train
    tasks:
    - opinion_tuples
    - aspect
    - opinion
    - polarity
    weight: 0.03
  unseen_goods:
    dataset: dmaste-unseen
    splits:
    - test
format_version: 5
resolved: true
preset: small
main_task: statements
select_by:
- statements_f1
drop_leaks: true
skip_bad_rows: false
score_test: false
pos_tags: auto
init_from: reviews-mixed
fine_tuning:
  learning_rate: 5.0e-05
  tower_learning_rate: 0.0002
  min_steps: 20
teacher_share: 0.5
unlabelled: []
num_blocks: 2
bridge: gbm
block_pooling: weighted
tower_width: 128
tower_heads: 4
tower_feedforward: 512
tower_dropout: 0.1
random_neighbours: false
window_length: 256
name_emoji: true
language: en
known_languages:
- en
lowercase: false
keep_hyphens: false
training:
  schedule: sampled
  num_train_epochs: 2.0
  per_device_train_batch_size: 32
  learning_rate: 0.0001
  tower_learning_rate: 0.0003
  warmup_steps: 0.1
  weight_decay: 0.01
  freeze_embeddings: true
  freeze_layers: 3
  pull_back: 0.3
