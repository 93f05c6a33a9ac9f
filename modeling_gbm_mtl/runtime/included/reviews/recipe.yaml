tasks:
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
  dmaste:
    dataset: dmaste
  written:
    dataset: written-reviews
  mams:
    dataset: mams-terms
    splits:
    - train
    tasks:
    - polarity
    weight: 0.25
  unlabelled:
    dataset: dmaste-unlabelled
    splits:
    - train
    weight: 0.33
    max_examples: 7500
    rating: stars
  unseen:
    dataset: dmaste-unseen
    splits:
    - test
format_version: 4
resolved: true
preset: small
main_task: opinion_tuples
select_by:
- opinion_tuples_f1
drop_leaks: true
skip_bad_rows: false
score_test: true
pos_tags: auto
encoder: intfloat/e5-small-v2@ffb93f3bd4047442299a41ebb6fa998a38507c52
fine_tuning:
  learning_rate: 5.0e-05
  tower_learning_rate: 0.0002
  min_steps: 20
teacher: reviews-teacher
teacher_share: 0.3
unlabelled: []
num_blocks: 2
bridge: gbm
block_pooling: weighted
tower_width: 128
tower_heads: 4
tower_feedforward: 512
tower_dropout: 0.1
random_neighbours: false
window_length: 128
name_emoji: true
language: en
lowercase: false
keep_hyphens: false
training:
  num_train_epochs: 3.0
  per_device_train_batch_size: 32
  learning_rate: 0.0002
  tower_learning_rate: 0.001
  warmup_steps: 0.1
  weight_decay: 0.01
  freeze_embeddings: true
  schedule: sampled
