tasks:
  aspect:
    kind: spans
    labels:
    - aspect
    neighbours:
    - stars
  opinion:
    kind: spans
    labels:
    - opinion
    neighbours:
    - aspect
  polarity:
    kind: span_label
    labels:
    - negative
    - positive
    neighbours:
    - opinion
    of: aspect
  linked_opinions:
    kind: links
    neighbours:
    - polarity
    of: aspect
    to: opinion
  metaphor:
    kind: tags
    labels:
    - literal
    - metaphor
    neighbours:
    - linked_opinions
    background: literal
  mood:
    kind: label
    labels:
    - bad
    - good
    neighbours:
    - metaphor
  category:
    kind: labels
    labels:
    - food
    - place
    neighbours:
    - mood
  stars:
    kind: value
    neighbours:
    - category
    weight: 0.2
    value_range:
    - 2.0
    - 5.0
sources:
  a:
    train: /STORED/reviews.jsonl
  b:
    hold_out: 0.5
    train: /STORED/reviews.jsonl
format_version: 3
resolved: true
preset: small
main_task: aspect
select_by: []
max_train_examples: 40
drop_leaks: false
skip_bad_rows: false
score_test: true
pos_tags: auto
encoder: /STORED/encoder
teacher_share: 0.5
unlabelled: []
num_blocks: 2
bridge: gbm
block_pooling: weighted
tower_width: 8
tower_heads: 2
tower_feedforward: 32
tower_dropout: 0.1
random_neighbours: false
window_length: 64
language: en
lowercase: false
keep_hyphens: false
training:
  num_train_epochs: 6.0
  per_device_train_batch_size: 16
  learning_rate: 0.1
  tower_learning_rate: 0.3
  warmup_steps: 0.1
  weight_decay: 0.01
  freeze_embeddings: true
  max_steps: 6
  optim: sgd
  bf16: false
  disable_tqdm: true
  use_cpu: true
  schedule: sampled
