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
    weight: 0.5
    of: aspect
    to: opinion
sources:
  sample:
    dataset: sample
format_version: 1
resolved: true
preset: small
main_task: aspect
select_by: []
drop_leaks: false
skip_bad_rows: false
pos_tags: auto
encoder: sentence-transformers/all-MiniLM-L6-v2
num_blocks: 2
bridge: gbm
block_pooling: weighted
tower_width: 128
tower_heads: 4
tower_feedforward: 512
tower_dropout: 0.1
window_length: 510
language: en
lowercase: false
keep_hyphens: false
training:
  num_train_epochs: 10.0
  per_device_train_batch_size: 16
  learning_rate: 0.0002
  tower_learning_rate: 0.001
  warmup_steps: 0.1
  weight_decay: 0.01
  freeze_embeddings: true
