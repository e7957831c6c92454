"""Makes a trained stack of transformer layers smaller, to start a student from."""

from collections import defaultdict
from collections.abc import Callable

import torch
from torch import nn

from training.encoder.network import Layer, Size


def shrink(stack: nn.ModuleList, size: Size, run_sample: Callable[[], object]) -> None:
    """Keeps the lowest layers and, in each, the hidden units whose output varies most while `run_sample` runs."""
    del stack[size.n_layers :]
    spreads: dict[nn.Module, list[torch.Tensor]] = defaultdict(list)
    layers = [layer for layer in stack if isinstance(layer, Layer)]
    hooks = [layer.contract.register_forward_pre_hook(lambda m, x: spreads[m].append(x[0])) for layer in layers]
    with torch.no_grad():
        run_sample()
        for layer, hook in zip(layers, hooks, strict=True):
            hook.remove()
            units, outward = torch.cat(spreads[layer.contract]), layer.contract.weight
            order = (units.std(0) * outward.norm(dim=0)).argsort(descending=True)
            kept, dropped = order[: size.hidden_width], order[size.hidden_width :]
            layer.contract.bias += outward[:, dropped] @ units.mean(0)[dropped]
            layer.contract.weight = nn.Parameter(outward[:, kept].contiguous())
            layer.expand.weight = nn.Parameter(layer.expand.weight[kept])
            layer.expand.bias = nn.Parameter(layer.expand.bias[kept])
