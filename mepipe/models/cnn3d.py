"""The thesis's 3D network on the flow sequence."""

from dataclasses import dataclass
from itertools import pairwise

from torch import nn

from mepipe.models.apex_cnn import THESIS, THESIS_RECIPE
from mepipe.models.inputs import Flow, Input
from mepipe.models.layers import FlowClassifier, TwoStreams
from mepipe.models.neural import NeuralModel


@dataclass(frozen=True)
class Cnn3d(NeuralModel):
    source = THESIS
    paper = dict(THESIS_RECIPE, width=32)

    learning_rate: float = 2e-3
    steps: int = 9
    size: int = 48
    width: int = 8
    hidden: int = 128

    def inputs(self) -> dict[str, Input]:
        return {"flow": Flow(self.size, "uv", self.steps)}

    def build(self, classes: list[str]) -> nn.Module:
        def stream() -> nn.Module:
            layers: list[nn.Module] = []
            for a, b in pairwise((1, self.width, 2 * self.width)):
                layers += [nn.Conv3d(a, b, (4, 3, 3), 2, 1), nn.MaxPool3d((1, 2, 2)), nn.ReLU()]
            return nn.Sequential(*layers)

        features = TwoStreams(stream, (self.steps, self.size, self.size), self.hidden, 0.25)
        return FlowClassifier(features, self.hidden, len(classes))
