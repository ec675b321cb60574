"""The `ingest` stage."""

import click
from mepipe.stages.running import workspace_here


@click.command()
def ingest() -> None:
    """Read and audit every dataset into data/samples.csv."""
    with workspace_here(checked=True) as workspace:
        from mepipe.pipeline.ingest import ingest

        ingest(workspace)
