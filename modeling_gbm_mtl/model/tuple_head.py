"""The head of the `tuples` kind, and its loss. tuple_layout.py describes their tensors."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .bridges import ZeroLinear
from .task_config import TaskConfig
from .tuple_layout import Channel, Column, link_channel, split_logits


class TupleHead(nn.Module):
    """cell[i, j] = W gelu(A H[i] + B H[j] + mean of C H between i and j + D[j - i]) + Q H[i] . K H[j] + prior.

    A span also pays log sigmoid(u . H[k]) for each token k in it. W and Q start at zero, so a channel that no source
    teaches keeps its prior, and finds nothing.
    """

    WIDTH = 96
    PRODUCT_WIDTH = 32
    FARTHEST = 24  # Greater distances, in tokens, share one embedding.
    PRIOR = -4.0

    def __init__(self, width: int, *, polarities: int, categories: int) -> None:
        super().__init__()
        self.parts = nn.Linear(width, 3 * self.WIDTH)
        self.distance = nn.Embedding(2 * self.FARTHEST + 1, self.WIDTH)
        self.cells = ZeroLinear(self.WIDTH, Channel.POLARITY + polarities)
        self.query = ZeroLinear(width, (Channel.LINK + 1) * self.PRODUCT_WIDTH)
        self.key = nn.Linear(width, (Channel.LINK + 1) * self.PRODUCT_WIDTH)
        self.inside = nn.Linear(width, 2)
        self.categories = nn.Linear(width, 2 * categories) if categories else None

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        position = torch.arange(states.shape[1], device=states.device)
        offset = position[None, :] - position[:, None]
        first, second, between = self.parts(states).chunk(3, dim=-1)
        mean_between = _differences(between) / torch.where(offset == 0, 1, offset)[..., None]
        distance = self.distance(offset.clamp(-self.FARTHEST, self.FARTHEST) + self.FARTHEST).to(first.dtype)
        hidden = first[:, :, None] + second[:, None, :] + distance + mean_between.to(first.dtype)
        cells = self.cells(functional.gelu(hidden)).float()

        query, key = (
            each(states).unflatten(-1, (Channel.LINK + 1, -1)).transpose(1, 2) for each in (self.query, self.key)
        )
        products = (query @ key.mT).permute(0, 2, 3, 1).float() / self.PRODUCT_WIDTH**0.5
        inside = -functional.softplus(-self.inside(states).float())
        spans = products[..., : Channel.LINK] + _differences(inside).clamp(max=0) + inside[:, :, None]
        channels = [
            cells[..., : Channel.LINK] + spans + self.PRIOR,
            cells[..., Channel.LINK : Channel.LINK + 1] + products[..., Channel.LINK :],
            cells[..., Channel.LINK + 1 : Channel.POLARITY] + self.PRIOR,
            cells[..., Channel.POLARITY :],
        ]
        logits = torch.cat(channels, dim=-1).flatten(2)
        return logits if self.categories is None else torch.cat([self.categories(states).float(), logits], dim=-1)

    @torch.no_grad()
    def take_rows(self, old: "TupleHead", old_config: TaskConfig, config: TaskConfig) -> None:
        """Start from a trained head. Rows follow the names of polarities and categories."""
        shared = {key: value for key, value in old.state_dict().items() if not key.startswith(("cells", "categories"))}
        self.load_state_dict(shared, strict=False)
        _copy_rows(self.cells, _cell_rows(config), old.cells, _cell_rows(old_config))
        if self.categories is not None and old.categories is not None:
            _copy_rows(self.categories, _category_rows(config), old.categories, _category_rows(old_config))


def _copy_rows(layer: nn.Linear, names: list[object], old: nn.Linear, old_names: list[object]) -> None:
    for row, name in enumerate(names):
        if name in old_names:
            layer.weight[row], layer.bias[row] = old.weight[old_names.index(name)], old.bias[old_names.index(name)]


def _cell_rows(config: TaskConfig) -> list[object]:
    return [*range(Channel.POLARITY), *config.labels]


def _category_rows(config: TaskConfig) -> list[object]:
    return [(part, name) for part in ("aspect", "opinion") for name in config.categories]


def _differences(values: Tensor) -> Tensor:
    """[i, j] is the sum over the tokens after i up to j, and its negative where j comes first."""
    sums = values.float().cumsum(1)
    return sums[:, None, :] - sums[:, :, None]


def summed_tuple_loss(logits: Tensor, table: Tensor, *, polarities: int, categories: int) -> Tensor:
    """Spans are judged everywhere; a link, given that both its spans are right; labels, given the link."""
    of_aspect, of_opinion, cells = split_logits(logits, categories)
    window, _ = (is_row := ~table[..., Column.LENGTH].isnan()).nonzero(as_tuple=True)
    rows = table[is_row]
    tokens = table[..., Column.ASPECT_FIRST : Column.OPINION_LAST + 1].nan_to_num().long()
    aspects, opinions = (_means(tokens[..., first : first + 2], logits.shape[1]) for first in (0, 2))
    pooled = torch.einsum("bnjc,bnj->bnc", torch.einsum("bni,bijc->bnjc", aspects, cells), opinions)[is_row]
    tokens = tokens[is_row]

    weight = rows[:, Column.WEIGHT] * rows[:, Column.IS_ASPECT] * rows[:, Column.IS_OPINION].nan_to_num(1)
    link = pooled.gather(1, link_channel(tokens[:, :1], tokens[:, 2:3]))[:, 0]
    is_link = rows[:, Column.IS_LINK]
    loss = functional.binary_cross_entropy_with_logits(
        link, is_link.nan_to_num(), weight * ~is_link.isnan(), reduction="sum"
    )

    weight = weight * is_link.nan_to_num(1)
    polarity, category = rows[:, Column.LABELS :].split([polarities, categories], dim=-1)
    loss = loss - (weight[:, None] * polarity.nan_to_num() * pooled[:, Channel.POLARITY :].log_softmax(-1)).sum()
    if categories:
        scores = (aspects @ of_aspect + opinions @ of_opinion)[is_row]
        known = ~category[:, 0].isnan()
        loss = loss + (weight[known] * _ranking_loss(scores[known], category[known])).sum()
    return loss + _span_loss(cells, table[:, 0, Column.LENGTH], window, rows, tokens)


def _means(spans: Tensor, length: int) -> Tensor:
    """(..., tokens) weights that average over each span of (first, last) tokens."""
    position = torch.arange(length, device=spans.device)
    inside = (position >= spans[..., :1]) & (position <= spans[..., 1:])
    return inside / inside.sum(-1, keepdim=True)


def _span_loss(cells: Tensor, lengths: Tensor, window: Tensor, rows: Tensor, tokens: Tensor) -> Tensor:
    """Each span has one row that pairs it with the unstated other part, and that row gives its target."""
    position = torch.arange(cells.shape[1], device=cells.device)
    is_span = (position[:, None] > 0) & (position[:, None] <= position) & (position < lengths[:, None, None] - 1)
    loss = cells.new_zeros(())
    for channel, own, other, column in (
        (Channel.ASPECT_SPAN, 0, 2, Column.IS_ASPECT),
        (Channel.OPINION_SPAN, 2, 0, Column.IS_OPINION),
    ):
        alone = tokens[:, other] == 0
        place = window[alone], tokens[alone, own], tokens[alone, own + 1]
        shares = (rows[:, Column.WEIGHT] * rows[:, column])[alone]
        target = torch.zeros_like(cells[..., channel]).index_put_(place, shares, accumulate=True)
        known = is_span & ~target[:, :1, :1].isnan()
        loss = loss + functional.binary_cross_entropy_with_logits(
            cells[..., channel][known], target[known], reduction="sum"
        )
    return loss


def _ranking_loss(scores: Tensor, targets: Tensor) -> Tensor:
    """Puts the right categories above 0 and the others below, however few are right (ZLPR, Su et al. 2022)."""
    wrong, right = scores + (1 - targets).log(), -scores + targets.log()
    return functional.pad(wrong, (0, 1)).logsumexp(-1) + functional.pad(right, (0, 1)).logsumexp(-1)
