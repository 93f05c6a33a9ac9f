# A base-size encoder: minutes on a GPU, up to an hour or two on a CPU.
encoder: FacebookAI/roberta-base
num_blocks: 2
bridge: gbm
block_pooling: weighted
tower_width: 256
tower_heads: 4
training:
  num_train_epochs: 5
  per_device_train_batch_size: 16
  learning_rate: 5.0e-5
  tower_learning_rate: 5.0e-4
  warmup_steps: 0.1
  weight_decay: 0.01
  freeze_embeddings: true
