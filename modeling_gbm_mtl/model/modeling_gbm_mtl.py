"""The model: an encoder, a tower for each task, bridges between the towers, and a head for each task."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, PreTrainedModel
from transformers.utils import ModelOutput

from .adapters import has_adapters, merged_weights
from .checkpoint_files import carry_companions, declare_code, is_other_model, locate, push_folder
from .configuration_gbm_mtl import GbmMtlConfig
from .errors import UsageError, require_known
from .export_notice import MESSAGE
from .kinds import build_tasks
from .pairs import split_pair
from .saved_config import is_export
from .task_config import TEXT_SHAPES
from .towers import build_towers, module_key
from .uncertainty import Uncertainty

_UPLOAD_OPTIONS = ("repo_id", "token", "private", "commit_message", "commit_description", "revision", "create_pr")


@dataclass
class GbmMtlOutput(ModelOutput):
    """`logits` are those of `config.logits_task`. `loss` is equation 6: the weighted sum of `task_losses`.

    `task_embeddings` has the unit vector of each row's first text, for the tasks that read a cosine.
    `gates[task][neighbour][measure]` is (texts, bridges, pieces), and `pooling_weights[task]` is (blocks,).
    `hidden_states` and `attentions` are the encoder's.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    task_logits: dict[str, Tensor] | None = None
    task_losses: dict[str, Tensor] | None = None
    task_embeddings: dict[str, Tensor] | None = None
    gates: dict[str, dict[str, dict[str, Tensor]]] | None = None
    pooling_weights: dict[str, Tensor] | None = None
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None


class GbmMtlForTokenClassification(PreTrainedModel):
    config_class = GbmMtlConfig
    _auto_class = "AutoModel"
    _supports_sdpa = True
    supports_gradient_checkpointing = True
    accepts_loss_kwargs = False
    source_folder: Path | None = None  # Holds the tokenizer and the card of the checkpoint that was loaded.
    untrained_tasks: Sequence[str] = ()  # Those whose heads are random still.
    resolve_name: Callable[[Any], Any] = staticmethod(lambda name: name)  # The package adds the included models.

    def __init__(self, config: GbmMtlConfig) -> None:
        super().__init__(config)
        self.tasks = build_tasks(config.task_configs)
        self.encoder = AutoModel.from_config(config.encoder_config)
        if getattr(self.encoder, "pooler", None) is not None:
            self.encoder.pooler = None  # It would get no gradient.
        self.dropout = nn.Dropout(config.tower_dropout)
        self.towers = build_towers(config, config.encoder_config.hidden_size)
        width = config.tower_width if config.num_blocks else config.encoder_config.hidden_size
        self.heads = nn.ModuleDict({module_key(name): task.head(width) for name, task in self.tasks.items()})
        self.uncertainties = nn.ModuleDict()
        self.learn_task_weights(config.learnt_weights)
        self.post_init()

    @classmethod
    def from_encoder(
        cls, encoder: str | os.PathLike[str], *, revision: str = "main", **settings: Any
    ) -> "GbmMtlForTokenClassification":
        """A new model on a pretrained encoder. `settings` are those of `GbmMtlConfig`, `tasks` among them."""
        pretrained = AutoModel.from_pretrained(encoder, revision=revision, dtype=torch.float32)
        model = cls(GbmMtlConfig(encoder_config=pretrained.config, **settings))
        wanted = model.encoder.state_dict().keys()
        model.encoder.load_state_dict({key: value for key, value in pretrained.state_dict().items() if key in wanted})
        model.untrained_tasks = tuple(model.tasks)
        return model

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        name = cls.resolve_name(pretrained_model_name_or_path)
        folder, kwargs = locate(name, kwargs) if name is not None else (None, kwargs)
        if folder and is_other_model(folder):
            raise UsageError(
                f"'{name}' is no gbm-mtl checkpoint. To build a new model on that encoder, call "
                f"{cls.__name__}.from_encoder('{name}', tasks=[...])."
            )
        try:
            loaded = super().from_pretrained(name, *args, **kwargs)
        except OSError as error:
            if folder and is_export(folder):
                raise UsageError(MESSAGE.format(name)) from error
            raise
        (loaded[0] if isinstance(loaded, tuple) else loaded).source_folder = folder
        return loaded

    def _init_weights(self, module: nn.Module) -> None:
        # PyTorch's defaults, as published. transformers keeps these calls off the weights that it has loaded.
        if callable(reset := getattr(module, "reset_parameters", None)):
            reset()

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.get_input_embeddings()

    def set_input_embeddings(self, value: nn.Module) -> None:
        self.encoder.set_input_embeddings(value)

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        labels: Mapping[str, Tensor] | Tensor | None = None,
        label_counts: Mapping[str, float] | None = None,
        tasks: Sequence[str] | None = None,
        return_dict: bool | None = None,
        output_gates: bool = False,
        inputs_embeds: Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
    ) -> GbmMtlOutput | tuple[Any, ...]:
        """Logits for `tasks` (by default, all), and losses for the tasks in `labels` (a tensor is the main task's).

        A loss is the mean over the labelled entries; `label_counts` replaces their number for a share of a batch.
        """
        if isinstance(labels, Tensor):
            labels = {self.config.main_task: labels}
        names = list(dict.fromkeys([*(self.tasks if tasks is None else tasks), *(labels or ())]))
        for name in names:
            require_known(name, self.tasks, "The model's tasks")
        if (input_ids is None) == (inputs_embeds is None):
            raise UsageError("Give either input_ids or inputs_embeds.")
        inputs: Any = input_ids if inputs_embeds is None else inputs_embeds
        mask = inputs.new_ones(inputs.shape[:2], dtype=torch.bool) if attention_mask is None else attention_mask.bool()
        heads: dict[str, Any] = {name: self.heads[module_key(name)] for name in names}
        apart = [name for name in names if self.tasks[name].reads_apart]
        gates: dict[str, list[Any]] | None = {} if output_gates else None
        whole = [name for name in names if output_gates or name not in apart]
        if apart and input_ids is None:
            raise UsageError(f"The task '{apart[0]}' splits a pair at its separator, so it needs input_ids.")
        asked = {"hidden_states": output_hidden_states, "attentions": output_attentions}
        inner: dict[str, Any] = {
            name: None
            for name, is_asked in asked.items()
            if (getattr(self.config, f"output_{name}") if is_asked is None else is_asked)
        }
        states = self._states(inputs, mask, token_type_ids, whole, gates, inner)
        sides = self._embed_sides(inputs, mask, apart)
        logits = {
            name: head(*sides[name]) if name in apart else head(states[name], mask) for name, head in heads.items()
        }  # (5)

        losses = {}
        for name, targets in (labels or {}).items():
            task: Any = self.tasks[name]
            count = label_counts[name] if label_counts else task.label_count(targets).clamp(min=1)
            if name in apart:
                losses[name] = task.summed_pair_loss(heads[name], sides[name], targets) / count
            else:
                losses[name] = task.summed_loss(logits[name].float(), targets) / count
        # A task of the whole batch keeps its uncertainty's term in a share that has none of its labels.
        shares = {name: mask.new_zeros((), dtype=torch.float32) for name in label_counts or ()} | losses
        weighted = [self.tasks[name].config.weight * self._balanced(name, loss) for name, loss in shares.items()]
        embedding = [name for name in apart if self.tasks[name].gives_embeddings]
        output = GbmMtlOutput(
            loss=torch.stack(weighted).sum() if weighted else None,  # (6)
            logits=logits.get(self.config.logits_task),
            task_logits=logits,
            task_losses=losses or None,
            task_embeddings={name: functional.normalize(sides[name][0]) for name in embedding} or None,
            **inner,
        )
        if gates is not None:
            output.gates = {name: self._by_neighbour(name, gates.get(module_key(name), [])) for name in names}
            output.pooling_weights = self.pooling_weights()
        return output.to_tuple() if return_dict is False else output

    def _by_neighbour(self, task: str, bridges: Sequence[Any]) -> dict[str, dict[str, Tensor]]:
        keys = {name: module_key(name) for name in self.tasks[task].config.neighbours or () if bridges}
        return {
            name: {measure: torch.stack([each[key][measure] for each in bridges], 1) for measure in bridges[0][key]}
            for name, key in keys.items()
        }

    def pooling_weights(self) -> dict[str, Tensor]:
        towers: Any = self.towers
        return {name: towers[module_key(name)].pooling_weights() for name in self.tasks if towers}

    def _states(
        self,
        ids: Tensor,
        mask: Tensor,
        type_ids: Tensor | None,
        names: Sequence[str],
        gates: Any = None,
        inner: Any = (),
    ) -> dict[str, Tensor]:
        """What the head of each of these tasks reads. `ids` may be embeddings. `inner` gets the encoder's outputs."""
        if not names and not inner:
            return {}
        length = ids.shape[1]
        if gates is None and not inner and ids.dim() == 2 and (padding := self._padding_for_kernels(length)):
            ids = functional.pad(ids, (0, padding), value=getattr(self.config.encoder_config, "pad_token_id", 0) or 0)
            mask = functional.pad(mask, (0, padding))
            type_ids = None if type_ids is None else functional.pad(type_ids, (0, padding))
            return {name: states[:, :length] for name, states in self._states(ids, mask, type_ids, names).items()}
        has_types = type_ids is not None and getattr(self.config.encoder_config, "type_vocab_size", 0) > 1
        types = {"token_type_ids": type_ids} if has_types else {}
        inputs = {"input_ids" if ids.dim() == 2 else "inputs_embeds": ids, "attention_mask": mask.long(), **types}
        encoded = self.dropout(self._encoded(inputs, inner))  # (1)
        keys = {name: module_key(name) for name in names}
        if not self.towers:
            return dict.fromkeys(names, encoded)
        pooled = self.towers(encoded, mask, keys.values(), random_neighbours=self.config.random_neighbours, gates=gates)
        return {name: pooled[key] for name, key in keys.items()}

    def _encoded(self, inputs: Mapping[str, Tensor | None], inner: Any) -> Tensor:
        if not inner:
            return self.encoder(**inputs)[0]
        usual = self.encoder.config._attn_implementation
        if "attentions" in inner:  # The fused kernels give no weights.
            self.encoder.set_attn_implementation("eager")
        try:
            output = self.encoder(**inputs, **{f"output_{name}": True for name in inner})
        finally:
            self.encoder.set_attn_implementation(usual)
        inner.update({name: output[name] for name in inner})
        return output[0]

    def _padding_for_kernels(self, length: int) -> int:
        """In bf16, a CPU compiles its kernels anew for each length. Eight lengths to each doubling are enough."""
        is_bf16 = torch.is_autocast_enabled("cpu") or self.dtype == torch.bfloat16
        if not is_bf16 or self.device.type != "cpu" or torch.compiler.is_compiling():
            return 0
        step = max(2, 2 ** (length.bit_length() - 4))
        return max(0, min(-length % step, self.config.window_length - length))

    def _embed_sides(self, input_ids: Tensor, mask: Tensor, names: Sequence[str]) -> dict[str, list[Tensor]]:
        embeddings: dict[str, list[Tensor]] = {name: [] for name in names}
        for ids, kept in split_pair(input_ids, mask) if names else ():
            for name, states in self._states(ids, kept, None, names).items():
                head: Any = self.heads[module_key(name)]
                embeddings[name].append(head.embed(states, kept))
        return embeddings

    def _balanced(self, task: str, loss: Tensor) -> Tensor:
        return self.uncertainties[module_key(task)](loss) if self.uncertainties else loss

    def learn_task_weights(self, enabled: bool) -> None:
        """Add or remove the uncertainties. As part of the model, they are saved, synchronised and resumed."""
        if enabled != bool(self.uncertainties):
            names = self.tasks if enabled else ()
            self.uncertainties = nn.ModuleDict({module_key(name): Uncertainty().to(self.device) for name in names})
        self.config.learnt_weights = enabled

    def learnt_task_weights(self) -> dict[str, float]:
        modules: Any = self.uncertainties
        return {
            name: task.config.weight * modules[module_key(name)].weight for name, task in self.tasks.items() if modules
        }

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        """Save the weights and the code, with the tokenizer, card and recipe of the checkpoint that was loaded.

        Any adapters are merged into the weights that are saved.
        """
        is_main, pushes = kwargs.get("is_main_process", True), kwargs.pop("push_to_hub", False)
        upload = {name: kwargs.pop(name) for name in _UPLOAD_OPTIONS if name in kwargs}
        declare_code(self.config)
        if is_main and self.name_or_path and self.source_folder:
            carry_companions(self.source_folder, save_directory)
        if is_main:  # A checkpoint's own copy of this code has no handler beside it, and has just carried one.
            carry_companions(Path(__file__).parent, save_directory)
        adapter_only = getattr(self, "_hf_peft_config_loaded", False)  # What `add_adapter` sets.
        if has_adapters(self):
            kwargs["state_dict"], self._hf_peft_config_loaded = merged_weights(self), False
        try:
            super().save_pretrained(save_directory, *args, **kwargs)
        finally:
            self._hf_peft_config_loaded = adapter_only
        if is_main and pushes:
            self.push_to_hub(**{"repo_id": Path(save_directory).name} | upload)

    def push_to_hub(self, repo_id: str, *, tags: str | Sequence[str] | None = None, **kwargs: Any) -> Any:
        """Publish all that `save_pretrained` writes; the stock method would replace the model card."""
        tags = [*(self.model_tags or ()), *([tags] if isinstance(tags, str) else tags or ())]
        return push_folder(self.save_pretrained, repo_id, tags=tags, **kwargs)


class GbmMtlForSequenceClassification(GbmMtlForTokenClassification):
    """The same model for `pipeline("text-classification")`, which would misread any other main task's logits."""

    def __init__(self, config: GbmMtlConfig) -> None:
        if next(task for task in config.task_configs if task.name == config.main_task).shape not in TEXT_SHAPES:
            raise UsageError(
                f'The main task, {config.main_task}, does not label a whole text. Take pipeline("gbm-mtl").'
            )
        super().__init__(config)
