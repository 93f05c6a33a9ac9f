"""Many reviews through the model, here or on Ray, to files."""
