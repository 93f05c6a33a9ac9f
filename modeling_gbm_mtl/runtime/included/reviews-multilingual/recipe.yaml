tasks:
  statements:
    kind: statements
    labels:
    - complaint
    - praise
    - request
    neighbours: []
sources:
  english:
    dataset: real-statements
    splits:
    - train
    weight: 0.08
  hard:
    dataset: real-statements-hard-first
    splits:
    - train
    weight: 0.5
  mixed:
    dataset: real-statements-mixed
    splits:
    - train
    weight: 0.1
  others:
    dataset: real-statements-multilingual
    weight: 0.3
  short:
    dataset: written-statements-short
    splits:
    - train
    weight: 0.35
  written_mixed:
    dataset: written-statements-mixed
    splits:
    - train
    weight: 0.4
  written_others:
    dataset: written-statements-multilingual
    splits:
    - train
    weight: 0.5
  short_others:
    dataset: written-statements-short-multilingual
    splits:
    - train
  unseen:
    dataset: real-statements-unseen
format_version: 5
resolved: true
preset: small
main_task: statements
select_by: []
drop_leaks: true
skip_bad_rows: false
score_test: false
pos_tags: auto
init_from: reviews-languages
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
language: xx
known_languages:
- en
- de
- es
- fr
- pt
- nl
- ru
- tr
- ja
- zh
- ko
- ar
- id
lowercase: false
keep_hyphens: false
training:
  schedule: sampled
  num_train_epochs: 2.0
  per_device_train_batch_size: 32
  learning_rate: 0.00015
  tower_learning_rate: 0.0003
  warmup_steps: 0.1
  weight_decay: 0.01
  freeze_embeddings: true
  freeze_layers: 3
  pull_back: 0.3
