# Minutes on a laptop's CPU.
encoder: sentence-transformers/all-MiniLM-L6-v2
num_blocks: 2
bridge: gbm
block_pooling: weighted
tower_width: 128
tower_heads: 4
training:
  num_train_epochs: 6
  per_device_train_batch_size: 16
  learning_rate: 2.0e-4
  tower_learning_rate: 1.0e-3
  warmup_steps: 0.1
  weight_decay: 0.01
  freeze_embeddings: true
