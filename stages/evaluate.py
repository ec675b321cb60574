"""The `evaluate` stage."""

import click
from mepipe.stages.running import workspace_here


@click.command()
def evaluate() -> None:
    """Score the predictions into reports/metrics.json."""
    with workspace_here() as workspace:
        from mepipe.pipeline.evaluate import evaluate

        evaluate(workspace)
