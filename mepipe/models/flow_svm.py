"""An SVM on small, standardised flow pictures."""

from dataclasses import dataclass

from mepipe.models.inputs import Flow, Input
from mepipe.models.svm import SvmModel


@dataclass(frozen=True)
class FlowSvm(SvmModel):
    source = "mepipe's own baseline"

    size: int = 14

    def inputs(self) -> dict[str, Input]:
        return {"flow": Flow(self.size)}
