"""The model, its task kinds and its pipeline: exactly the files that travel in a checkpoint."""
