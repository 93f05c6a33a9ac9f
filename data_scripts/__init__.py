"""Files to examples to batches. Nothing here imports the model."""
