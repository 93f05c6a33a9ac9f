tasks:
  statements:
    kind: statements
    labels:
    - complaint
    - praise
    - request
    tune_threshold: true
  opinion_tuples:
    kind: tuples
    labels:
    - negative
    - neutral
    - positive
    categories:
    - food
    - price
    category_apart: true
sources:
  own:
    dataset: sample
format_version: 5
resolved: true
preset: small
select_by: []
min_steps: 20
drop_leaks: false
keep_leaks: true
skip_bad_rows: false
score_test: true
pos_tags: auto
init_from: reviews-opinions
fine_tuning:
  learning_rate: 5.0e-05
  tower_learning_rate: 0.0002
  min_steps: 20
replay: true
teacher_share: 0.5
unlabelled: []
known_languages:
- en
- es
training:
  num_train_epochs: 6.0
  per_device_train_batch_size: 16
  learning_rate: 5.0e-05
  tower_learning_rate: 0.0002
  warmup_steps: 0.1
  weight_decay: 0.01
  freeze_embeddings: true
  fresh_learning_rate: 0.001
  lora_rank: 4
