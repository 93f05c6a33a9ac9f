"""Opening a checkpoint, an export or an included model, and running it."""
