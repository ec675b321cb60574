"""The `report` stage, and the table of experiments."""

from pathlib import Path

import click
from mepipe.stages.running import workspace_here


@click.command()
@click.option(
    "--share", metavar="DIR", type=click.Path(file_okay=False, path_type=Path), help="Write a copy with no faces."
)
def report(share: Path | None) -> None:
    """Write reports/index.html, with its figures and tables."""
    with workspace_here() as workspace:
        from mepipe.pipeline.report import report

        report(workspace, share)


@click.command()
def compare() -> None:
    """Put the `dvc exp` experiments of this commit in one table, in reports/experiments."""
    with workspace_here() as workspace:
        from mepipe.pipeline.compare import compare

        click.echo(compare(workspace))
