"""The thesis's network on onset-to-apex flow."""

from dataclasses import dataclass
from itertools import pairwise

from torch import nn

from mepipe.models.inputs import Flow, Input
from mepipe.models.layers import FlowClassifier, TwoStreams
from mepipe.models.neural import PLAIN_ADAM, NeuralModel

THESIS = "Garafolj 2020, Prepoznava mikro obraznih izrazov z metodami globokega učenja (master's thesis)"
THESIS_RECIPE = dict(
    PLAIN_ADAM, size=224, hidden=1024, epochs=100, learning_rate=1e-5, balance="oversample", shift=4 / 224
)


def apex_features(size: int, width: int, hidden: int) -> TwoStreams:
    def stream() -> nn.Module:
        widths = pairwise((1, width, 2 * width, 4 * width))
        return nn.Sequential(*(m for a, b in widths for m in (nn.Conv2d(a, b, 4, 2, 1), nn.ReLU(), nn.MaxPool2d(2, 1))))

    return TwoStreams(stream, (size, size), hidden, 0.25)


@dataclass(frozen=True)
class ApexCnn(NeuralModel):
    source = THESIS
    stackable = True
    paper = dict(THESIS_RECIPE, width=16)

    learning_rate: float = 2e-3
    epochs: int = 40
    size: int = 40
    width: int = 8
    hidden: int = 128

    def inputs(self) -> dict[str, Input]:
        return {"flow": Flow(self.size, "uv")}

    def build(self, classes: list[str]) -> nn.Module:
        return FlowClassifier(apex_features(self.size, self.width, self.hidden), self.hidden, len(classes))
