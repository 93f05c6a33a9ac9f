"""The command line. It stands outside `modeling_gbm_mtl`, whose import loads PyTorch, so that --help answers at once."""
