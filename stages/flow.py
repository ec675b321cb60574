"""The `flow` stage."""

import click
from mepipe.stages.running import workspace_here


@click.command()
def flow() -> None:
    """Compute optical flow and strain."""
    with workspace_here() as workspace:
        from mepipe.pipeline.features import flow

        flow(workspace)
