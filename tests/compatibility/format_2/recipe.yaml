tasks:
  sentiment:
    kind: label
    labels:
    - very negative
    - negative
    - neutral
    - positive
    - very positive
    pooling: first
  paraphrase:
    kind: label
    labels:
    - different
    - paraphrase
    pooling: first
    pair: combined
  similarity:
    kind: value
    pooling: first
    pair: cosine
    value_range:
    - 0.0
    - 5.0
    losses:
    - mse
    - ranking
sources:
  sst:
    dataset: sst
    hold_out: 0.05
  quora:
    dataset: quora
    hold_out: 0.05
  sts:
    dataset: sts
    hold_out: 0.05
format_version: 2
resolved: true
preset: small
select_by: []
drop_leaks: false
skip_bad_rows: false
score_test: false
pos_tags: auto
encoder: sentence-transformers/all-MiniLM-L6-v2
teacher_share: 0.5
unlabelled: []
num_blocks: 0
bridge: gbm
block_pooling: weighted
tower_width: 128
tower_heads: 4
tower_dropout: 0.3
training:
  num_train_epochs: 3.0
  per_device_train_batch_size: 8
  learning_rate: 0.0002
  tower_learning_rate: 0.001
  warmup_steps: 0.1
  weight_decay: 0.01
  freeze_embeddings: true
  schedule: summed
  sampling_temperature: 1.0
  balancer: pcgrad
