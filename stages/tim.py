"""The `tim` stage."""

import click
from mepipe.stages.running import workspace_here


@click.command()
def tim() -> None:
    """Resample the clips to the lengths that the models need."""
    with workspace_here() as workspace:
        from mepipe.pipeline.features import tim

        tim(workspace)
