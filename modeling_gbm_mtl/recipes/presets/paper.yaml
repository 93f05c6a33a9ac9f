# Mao and Li 2021. The paper does not state the values marked "ours".
encoder: google-bert/bert-large-uncased  # Casing: ours.
num_blocks: 4
bridge: gbm
block_pooling: weighted
tower_width: 1024
tower_heads: 16
tower_feedforward: 2048  # Ours: PyTorch's default.
tower_dropout: 0.1  # Ours: PyTorch's default.
pos_tags: universal_if_installed
training:
  num_train_epochs: 20
  per_device_train_batch_size: 4
  batch_by_length: false
  learning_rate: 1.0e-5
  tower_learning_rate: 1.0e-5
  weight_decay: 0.0  # Which makes AdamW plain Adam.
  max_grad_norm: 0.0
  step_decay_epochs: 5  # Ours.
  step_decay_factor: 0.5  # Ours.
