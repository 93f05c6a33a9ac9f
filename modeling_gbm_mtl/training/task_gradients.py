"""Each task's own gradient, for gradient surgery and for showing which tasks conflict."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import combinations

import torch
from torch import Tensor, nn
from torchjd.aggregation import PCGradWeighting


class TaskGradients:
    """Sums each task's gradient over batches. A parameter is shared if two tasks reach it, as bridged towers are."""

    def __init__(self, parameters: Iterable[nn.Parameter]) -> None:
        self._parameters = [parameter for parameter in parameters if parameter.requires_grad]
        self._gradients: dict[nn.Parameter, dict[str, Tensor]] = defaultdict(dict)
        self._tasks: list[str] = []

    def add(self, losses: Mapping[str, Tensor]) -> None:
        for number, (task, loss) in enumerate(losses.items(), start=1):
            gradients = torch.autograd.grad(
                loss, self._parameters, retain_graph=number < len(losses), allow_unused=True
            )
            self._tasks += [] if task in self._tasks else [task]
            for parameter, gradient in zip(self._parameters, gradients, strict=True):
                if gradient is not None:
                    own = self._gradients[parameter]
                    own[task] = own[task] + gradient if task in own else gradient

    def average(self, over_processes: Callable[[Tensor], Tensor]) -> None:
        for own in self._gradients.values():
            for task, gradient in own.items():
                own[task] = over_processes(gradient.contiguous())

    def gramian(self) -> Tensor:
        """The inner products of the tasks' gradients on the shared parameters."""
        gramian = self._parameters[0].new_zeros((len(self._tasks),) * 2, dtype=torch.float32)
        for own in self._gradients.values():
            if len(own) > 1:
                index = torch.tensor([self._tasks.index(task) for task in own], device=gramian.device)
                rows = torch.stack([gradient.flatten().float() for gradient in own.values()])
                gramian[index[:, None], index] += rows @ rows.T
        return gramian.cpu()

    def cosines(self) -> dict[tuple[str, str], float]:
        """For each two tasks that have a gradient on the shared parameters."""
        gramian = self.gramian()
        norms = gramian.diag().sqrt()
        cosines = gramian / norms[:, None] / norms
        pairs = combinations(enumerate(self._tasks), 2)
        return {(a, b): cosines[i, j].item() for (i, a), (j, b) in pairs if cosines[i, j].isfinite()}

    def apply_pcgrad(self, seed: int) -> None:
        """Set `.grad` to the tasks' sum, after each has lost the parts that oppose another's (Yu et al. 2020)."""
        with torch.random.fork_rng(devices=[]):  # Every process has to project in the same random order.
            torch.default_generator.manual_seed(seed)
            weights = dict(zip(self._tasks, PCGradWeighting()(self.gramian()).tolist(), strict=True))
        for parameter, own in self._gradients.items():
            parameter.grad = torch.zeros_like(parameter)
            for task, gradient in own.items():
                parameter.grad.add_(gradient, alpha=weights[task] if len(own) > 1 else 1.0)
