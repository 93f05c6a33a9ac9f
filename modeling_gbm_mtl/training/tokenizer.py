"""The tokenizer that a checkpoint carries."""

import copy

from tokenizers import normalizers, pre_tokenizers
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from ..model.configuration_gbm_mtl import GbmMtlConfig


def checkpoint_tokenizer(encoder: str, config: GbmMtlConfig, revision: str = "main") -> PreTrainedTokenizerFast:
    """The encoder's tokenizer, made to read raw text as training read it: in its casing, a space before each word.

    It takes the generic class, because the encoders' own classes rebuild these steps from their defaults on loading.
    """
    original = AutoTokenizer.from_pretrained(encoder, revision=revision)
    backend = copy.deepcopy(original.backend_tokenizer)
    backend.no_truncation()
    backend.no_padding()
    if isinstance(backend.pre_tokenizer, pre_tokenizers.ByteLevel):
        backend.pre_tokenizer.add_prefix_space = True
    if config.lowercase and backend.encode("A").ids != backend.encode("a").ids:
        backend.normalizer = normalizers.Sequence([normalizers.Lowercase(), *filter(None, [backend.normalizer])])
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        model_max_length=config.window_length,
        model_input_names=original.model_input_names,
        **original.special_tokens_map,
    )
