"""The `residual` stage."""

import click
from mepipe.stages.running import workspace_here


@click.command()
def residual() -> None:
    """Compute residual sums."""
    with workspace_here() as workspace:
        from mepipe.pipeline.features import residual

        residual(workspace)
