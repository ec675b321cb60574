"""The networks of one or more folds, stepped as one.

Several folds' weights are stacked and run through `torch.func.vmap`. Adam and SGD treat each weight on its own,
so one optimiser over the stack is one optimiser per fold.
"""

from collections.abc import Callable

import torch
from torch import nn
from torch.func import functional_call, stack_module_state, vmap

from mepipe.training.dropout import FoldDropout

Tensors = dict[str, torch.Tensor]
Loss = Callable[[nn.Module, Tensors, Tensors], torch.Tensor]  # of the network, its inputs and the targets


class _Objective(nn.Module):
    def __init__(self, network: nn.Module, loss: Loss) -> None:
        super().__init__()
        self.network, self.loss = network, loss

    def forward(self, inputs: Tensors, targets: Tensors) -> torch.Tensor:
        return self.loss(self.network, inputs, targets)


class Cohort:
    def __init__(self, networks: list[nn.Module], loss: Loss, trains: tuple[str, ...]) -> None:
        """`trains` names the submodules that learn; none means all."""
        self._networks, self._trains = networks, trains
        self._objectives: list[nn.Module] = [_Objective(network, loss) for network in networks]
        for network in networks:
            network.requires_grad_(not trains)
            for name in trains:
                network.get_submodule(name).requires_grad_(True)
        self.set_training()
        first = self._objectives[0]
        if len(networks) > 1:
            self._weights, self._buffers = stack_module_state(self._objectives)
        else:
            self._weights, self._buffers = dict(first.named_parameters()), dict(first.named_buffers())
        dropouts = (name for name, module in first.named_modules() if isinstance(module, FoldDropout))
        self.dropout_offsets = [self._buffers[f"{name}.offset"].view(-1) for name in dropouts]

    def set_training(self) -> None:
        """Frozen parts also keep their batch statistics."""
        for network in self._networks:
            network.train(not self._trains)
            for name in self._trains:
                network.get_submodule(name).train()

    def learning(self) -> list[torch.Tensor]:
        return [weight for weight in self._weights.values() if weight.requires_grad]

    def tensors(self) -> Tensors:
        return self._weights | self._buffers

    def losses(self, inputs: Tensors, targets: Tensors) -> torch.Tensor:
        """One loss per fold. The batches of all folds follow each other along the first axis."""
        first, count = self._objectives[0], len(self._networks)
        if count == 1:
            return first(inputs, targets)[None]
        batches = tuple({name: t.unflatten(0, (count, -1)) for name, t in each.items()} for each in (inputs, targets))
        return vmap(lambda state, batch: functional_call(first, state, batch))(self.tensors(), batches)

    @torch.no_grad()
    def hand_back(self) -> None:
        """Copy each fold's share of the stack into its own network."""
        if len(self._networks) > 1:
            stacked = self.tensors()
            for fold, objective in enumerate(self._objectives):
                for name, tensor in (*objective.named_parameters(), *objective.named_buffers()):
                    tensor.copy_(stacked[name][fold])
