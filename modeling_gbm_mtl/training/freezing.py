"""Which of the encoder's weights stay as they are."""

import logging
from typing import Any

from torch import nn

from ..corpora.training_arguments import GbmMtlTrainingArguments
from ..model.errors import UsageError

logger = logging.getLogger(__name__)


def freeze(encoder: Any, args: GbmMtlTrainingArguments) -> None:
    if args.freeze_encoder:
        encoder.requires_grad_(False)
    if args.freeze_embeddings:
        encoder.get_input_embeddings().requires_grad_(False)
    if args.freeze_layers:
        layers = _layers(encoder)
        if args.freeze_layers > len(layers):
            raise UsageError(
                f"freeze_layers is {args.freeze_layers}, but the encoder has {len(layers)}. Give --freeze_layers 0."
            )
        if args.freeze_layers == len(layers) and not args.freeze_encoder:
            logger.warning(
                "freeze_layers is %d, which is every layer of this encoder, so only the towers and heads will learn. "
                "To train the encoder too, give a lower --freeze_layers.",
                args.freeze_layers,
            )
        # With the positions frozen too, the backward pass stops above these layers, which is what saves the time.
        # MPNet keeps its relative positions beside the layers, not among its embeddings.
        tables = (module for module in encoder.modules() if isinstance(module, nn.Embedding))
        for module in (getattr(encoder, "embeddings", nn.Identity()), *tables, layers[: args.freeze_layers]):
            module.requires_grad_(False)


def _layers(encoder: Any) -> nn.ModuleList:
    for module in encoder.modules():
        if isinstance(module, nn.ModuleList) and len(module) == encoder.config.num_hidden_layers:
            return module
    raise UsageError("freeze_layers needs an encoder whose layers have weights of their own. Give --freeze_layers 0.")
