tasks:
  opinion_tuples:
    kind: tuples
  aspect:
    kind: spans
  polarity:
    kind: span_label
    of: aspect
sources:
  dmaste:
    dataset: dmaste
  mams:
    dataset: mams-terms
    splits:
    - train
    tasks:
    - polarity
    weight: 0.25
  unlabelled:
    dataset: dmaste-unlabelled
    max_examples: 9000
    rating: stars
format_version: 4
resolved: true
preset: small
select_by:
- pooled_opinion_tuples_f1
drop_leaks: false
skip_bad_rows: false
score_test: true
pos_tags: auto
encoder: sentence-transformers/all-MiniLM-L6-v2
teacher: reviews-teacher
teacher_share: 0.5
unlabelled: []
num_blocks: 2
bridge: gbm
block_pooling: weighted
tower_width: 128
tower_heads: 4
name_emoji: true
training:
  num_train_epochs: 6.0
  per_device_train_batch_size: 16
  learning_rate: 0.0002
  tower_learning_rate: 0.001
  warmup_steps: 0.1
  weight_decay: 0.01
  freeze_embeddings: true
  schedule: sampled
