"""The `align`, `tim`, `flow` and `residual` stages."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from mepipe.console import say
from mepipe.features.record import CLIP, FLOW_IMAGE, Record
from mepipe.files import read_json, replacing_folder, write_rows
from mepipe.pipeline.workspace import Sample, Workspace
from mepipe.store.builder import Task, build_feature
from mepipe.store.hashing import code_digest, digest
from mepipe.store.shards import locations_of, read_index

STATUS_COLUMNS = ("sample", "status", "reason", "frames", "dropped", "apex", "match", "content")


class _InWorker:
    """A record function named by its module, so that a stage with nothing to compute imports nothing heavy."""

    def __init__(self, module: str, function: str) -> None:
        self.module, self.function = f"mepipe.features.{module}", function
        self.code = digest(code_digest(self.module), code_digest("mepipe.store.shards"))

    def __call__(self, *arguments: Any) -> Record:
        from importlib import import_module

        return getattr(import_module(self.module), self.function)(*arguments)


def _optional(convert: Callable[[str], Any], text: str) -> Any:
    return convert(text) if text else None


def _align_tasks(workspace: Workspace, samples: list[Sample]) -> dict[str, Task]:
    from mepipe.face.model_file import landmark_model
    from mepipe.media.source import Source

    settings, make, tasks = workspace.params.align, _InWorker("aligned", "aligned_record"), {}
    shared = digest(make.code, asdict(settings))
    for sample in samples:
        onset, apex, offset, byte = (_optional(int, sample[name]) for name in ("onset", "apex", "offset", "byte"))
        source = Source(workspace.locate(sample["path"]), onset, offset, _optional(float, sample["fps"]), byte)
        cropped = sample["cropped"] == "1"
        key = digest(shared, sample["content"], onset, apex, offset, source.fps, cropped)
        size = int(sample["frames"] or 1) * 3 * settings.size**2 if sample["kind"] == CLIP or not cropped else 15_000
        arguments = (source, apex, cropped, settings, landmark_model())
        tasks[sample["sample"]] = Task(
            key, make, arguments, sample["content"], grouped=sample["kind"] != CLIP, size=size
        )
    return tasks


def _flow_picture_faults(workspace: Workspace, samples: list[Sample]) -> dict[str, dict[str, str]]:
    """They need no aligning, but all losses are settled here, so that every model gets the same samples."""
    from mepipe.errors import SampleError
    from mepipe.features.flows import flow_picture_record

    faults = {}
    for sample in samples:
        try:
            flow_picture_record(workspace.locate(sample["path"]))
        except SampleError as error:
            faults[sample["sample"]] = {"fault": str(error)}
    return faults


def align(workspace: Workspace) -> None:
    from mepipe.datasets.protocols import PROTOCOLS
    from mepipe.pipeline.losses import check_losses

    params, used = workspace.params, [sample for sample in workspace.samples if sample["status"] == "used"]
    tasks = _align_tasks(workspace, [sample for sample in used if sample["kind"] != FLOW_IMAGE])
    with replacing_folder(workspace.data / "align") as folder:
        facts = build_feature("align", tasks, asdict(params.align), folder, workspace.cache, params.compute)
        if pictures := [sample for sample in used if sample["kind"] == FLOW_IMAGE]:
            facts |= _flow_picture_faults(workspace, pictures)
        rows, lost = [], []
        for sample in used:
            found = facts.get(sample["sample"], {})
            status = {"status": "excluded", "reason": found["fault"]} if "fault" in found else {"status": "used"}
            rows.append({"sample": sample["sample"], "content": sample["content"]} | found | status)
            if "fault" in found:
                lost.append(sample["sample"])
                say(f"excluded: {sample['path']} ({sample['sample']}): {found['fault']}")
        write_rows(folder / "status.csv", STATUS_COLUMNS, rows)
        departures = lost if PROTOCOLS[workspace.audit["protocol"]].counts else []
        if lost:
            check_losses(params, len(workspace.audit["faults"]) + len(lost), len(used) - len(lost), departures)


def _clip_tasks(
    workspace: Workspace, make: _InWorker, reads: tuple[str, ...], arguments: tuple, bytes_per_pixel: int
) -> dict[str, Task]:
    indexes = {feature: read_index(workspace.data, feature) for feature in reads}
    shared, tasks = digest(make.code, repr(arguments)), {}
    size = bytes_per_pixel * workspace.params.align.size**2
    for sample in (sample for sample in workspace.usable if sample["kind"] == CLIP):
        locations = locations_of(sample, indexes)
        key = digest(shared, [location.key for location in locations.values()])
        tasks[sample["sample"]] = Task(key, make, arguments, sample["content"], locations, size=size)
    return tasks


def _build(workspace: Workspace, feature: str, tasks: dict[str, Task], settings: Any, folder: Path) -> None:
    build_feature(feature, tasks, asdict(settings), folder, workspace.cache, workspace.params.compute)


def tim(workspace: Workspace) -> None:
    wanted = read_json(workspace.made_by("ingest", workspace.data / "models.json"))["lengths"]
    make = _InWorker("resampled", "resampled_record")
    with replacing_folder(workspace.data / "tim") as folder:
        for length in sorted({workspace.params.tim.length, *wanted}):
            settings = replace(workspace.params.tim, length=length)
            tasks = _clip_tasks(workspace, make, ("align",), (settings,), 3 * length)
            _build(workspace, f"tim/{length}", tasks, settings, folder / str(length))


def flow(workspace: Workspace) -> None:
    settings, length = workspace.params.flow, workspace.params.tim.length
    make, read_picture = _InWorker("flows", "flow_record"), _InWorker("flows", "flow_picture_record")
    tasks = _clip_tasks(workspace, make, ("align", f"tim/{length}"), (settings, length), 6 * length)
    for sample in workspace.usable:
        if sample["kind"] == FLOW_IMAGE:
            key, path = digest(read_picture.code, sample["content"]), workspace.locate(sample["path"])
            tasks[sample["sample"]] = Task(key, read_picture, (path,), sample["content"], grouped=True)
    with replacing_folder(workspace.data / "flow") as folder:
        _build(workspace, "flow", tasks, settings, folder)


def residual(workspace: Workspace) -> None:
    settings = workspace.params.residual
    tasks = _clip_tasks(workspace, _InWorker("residuals", "residual_record"), ("align",), (settings,), 4)
    with replacing_folder(workspace.data / "residual") as folder:
        _build(workspace, "residual", tasks, settings, folder)
