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
  others:
    dataset: real-statements-multilingual
  written:
    dataset: written-statements
    splits:
    - train
    weight: 0.7
  written_others:
    dataset: written-statements-multilingual
    splits:
    - train
    weight: 1.5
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
encoder: 
  sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42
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
  num_train_epochs: 2.0
  per_device_train_batch_size: 32
  learning_rate: 0.0002
  tower_learning_rate: 0.001
  warmup_steps: 0.1
  weight_decay: 0.01
  freeze_embeddings: true
  schedule: sampled
  freeze_layers: 3
  disable_tqdm: true
