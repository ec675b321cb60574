"""The `align` stage."""

import click
from mepipe.stages.running import workspace_here


@click.command()
def align() -> None:
    """Crop the faces, remove head motion and find the apexes."""
    with workspace_here(checked=True) as workspace:
        from mepipe.pipeline.features import align

        align(workspace)
