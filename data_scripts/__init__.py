"""Files and public data sets to examples. Nothing here imports the model."""
