"""Commands that list what can be chosen."""

from collections.abc import Mapping

import click


def _show(rows: Mapping[str, str]) -> None:
    for name, text in rows.items():
        click.echo(f"{name:<{max(map(len, rows))}}  {text}")


@click.command()
@click.argument("name", required=False)
def models(name: str | None) -> None:
    """List the models, or the settings of model NAME."""
    from dataclasses import fields

    from mepipe.models.registry import MODELS, find_model

    if name is None:
        _show({key: f"{entry.summary} [{entry.takes}]" for key, entry in MODELS.items()})
        return
    found = find_model(name)
    click.echo(f"{name}: {found.model_class.source}\n")
    rows = {"setting": f"{'small':<24}paper"}
    for field in fields(found.model_class):
        small, paper = (
            found.settings.get(field.name, value)
            for value in (field.default, found.model_class.paper.get(field.name, field.default))
        )
        rows[field.name] = f"{small!s:<24}{paper}"
    _show(rows)


@click.command()
def datasets() -> None:
    """List the kinds of dataset."""
    from mepipe.datasets.kinds import KINDS

    _show({name: kind.summary for name, kind in KINDS.items()})


@click.command()
def protocols() -> None:
    """List the protocols."""
    from mepipe.datasets.protocols import PROTOCOLS

    _show({name: protocol.summary for name, protocol in PROTOCOLS.items()})
