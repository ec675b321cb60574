"""The thesis's recurrent network: `apex-cnn` learns from single flows, then an LSTM from its features."""

from dataclasses import dataclass

import torch
from torch import nn

from mepipe.models.apex_cnn import THESIS, THESIS_RECIPE, apex_features
from mepipe.models.inputs import Flow, Input
from mepipe.models.layers import FlowClassifier, Recurrent, dense, per_step
from mepipe.models.neural import NeuralModel, Phase
from mepipe.training.cohort import Tensors


class Network(nn.Module):
    def __init__(self, size: int, width: int, hidden: int, classes: int) -> None:
        super().__init__()
        self.single = FlowClassifier(apex_features(size, width, hidden), hidden, classes)
        self.sequence = nn.Sequential(Recurrent(hidden, hidden, 2), dense(hidden, 128), nn.Linear(128, classes))

    def forward(self, flow: torch.Tensor) -> torch.Tensor:
        return self.sequence(per_step(self.single.features, flow))


@dataclass(frozen=True)
class CnnLstm(NeuralModel):
    source = THESIS
    paper = dict(THESIS_RECIPE, width=16, lstm_epochs=100)

    learning_rate: float = 2e-3
    batch_size: int = 16
    epochs: int = 15
    lstm_epochs: int = 10
    steps: int = 9
    size: int = 32
    width: int = 8
    hidden: int = 64

    def inputs(self) -> dict[str, Input]:
        return {"flow": Flow(self.size, "uv", self.steps)}

    def build(self, classes: list[str]) -> nn.Module:
        return Network(self.size, self.width, self.hidden, len(classes))

    def single_flow_loss(self, network: nn.Module, inputs: Tensors, targets: Tensors) -> torch.Tensor:
        logits = network.get_submodule("single")(inputs["flow"].flatten(0, 1))
        return self.cross_entropy(logits, {name: each.repeat_interleave(self.steps) for name, each in targets.items()})

    def phases(self) -> list[Phase]:
        return [
            Phase(self.epochs, self.learning_rate, self.single_flow_loss, ("single",)),
            Phase(self.lstm_epochs, self.learning_rate, self.loss, ("sequence",)),
        ]
