"""The files that Hugging Face Inference Endpoints look for, which are copied into every saved checkpoint."""
