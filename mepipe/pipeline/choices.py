"""From the `models` section of the parameters to checked models."""

import math
from itertools import product
from pathlib import Path

from mepipe.config import ModelEntry
from mepipe.errors import InputError
from mepipe.models.checking import checked_model
from mepipe.models.registry import find_model
from mepipe.pipeline.workspace import Workspace
from mepipe.store.hashing import digest, digest_file, source_digest
from mepipe.training.folds import Choice
from mepipe.training.runner import FILE_SETTINGS

MOST_CANDIDATES = 1000


def named_files(entry: ModelEntry, workspace: Workspace) -> list[Path]:
    """A user's model file, and weights that the settings name."""
    names = [entry.file, *((entry.model_extra or {}).get(setting) for setting in FILE_SETTINGS)]
    return [workspace.locate(str(name)) for name in names if name]


def choose(workspace: Workspace, name: str, kinds: set[str]) -> Choice:
    """The model of this name, suited to these kinds of sample. Refuses one that they cannot feed."""
    entry, where = workspace.params.models.get(name, ModelEntry()), f"params.yaml: models.{name}"
    files = named_files(entry, workspace)
    if absent := [path for path in files if not path.is_file()]:
        raise InputError(f"{where}: {absent[0]} does not exist.")
    found = find_model(entry.model or name, files[0] if entry.file else None)
    preset, own = entry.preset or workspace.params.train.preset, dict(entry.model_extra or {})
    own |= {key: str(workspace.locate(str(own[key]))) for key in FILE_SETTINGS if own.get(key)}
    settings = (dict(found.model_class.paper) if preset == "paper" else {}) | found.settings | own
    if math.prod(map(len, entry.search.values())) > MOST_CANDIDATES:
        raise InputError(f"{where}: `search` passes the limit of {MOST_CANDIDATES} combinations.")
    grid = [dict(zip(entry.search, values, strict=True)) for values in product(*entry.search.values())]
    candidates = [checked_model(found.model_class, settings | point, where).suited_to(kinds) for point in grid]
    for source in (source for model in candidates for source in model.inputs().values()):
        if unfit := kinds - set(source.kinds()):
            raise InputError(
                f"{where} reads {type(source).__name__}, which samples of kind {', '.join(sorted(unfit))} cannot give. "
                "Choose another model (`mepipe models` shows what each takes), or leave those samples out."
            )
    code = digest(source_digest(found.file), list(map(digest_file, files)))
    return Choice(name, "" if entry.file else entry.model or name, preset, candidates, list(entry.search), code)
