"""The command line. It is outside `modeling_gbm_mtl`, whose import loads PyTorch, so that --help answers at once."""
