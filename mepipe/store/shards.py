"""The HDF5 feature store: a folder per feature, holding shards and an index."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import h5py

from mepipe.errors import InputError
from mepipe.features.record import Features, Record
from mepipe.files import read_rows

FORMAT_VERSION = 1
INDEX = "index.csv"


class Location(NamedTuple):
    shard: str
    key: str  # names the sample's group in the shard
    content: str  # the hash of the raw sample that it was made from
    aligned: str  # the key of the crops that it was made from


Locations = Mapping[str, Location]  # of one sample, by feature name


def shard_bytes(feature: str, parameters: Mapping[str, Any], records: Mapping[str, Record]) -> memoryview:
    """Built in memory: HDF5 does not survive a full disk, and a plain write does."""
    content = io.BytesIO()
    with h5py.File(content, "w") as shard:
        shard.attrs.update(format_version=FORMAT_VERSION, feature=feature, parameters=json.dumps(parameters))
        for key, record in sorted(records.items()):
            group = shard.create_group(key)
            for name, array in record.arrays.items():
                group.create_dataset(name, data=array, track_times=False).attrs["units"] = record.units[name]
    return content.getbuffer()


def read_index(data: Path, feature: str) -> dict[str, Location]:
    """Where each sample's feature lies under a workspace's `data` folder."""
    folder = data / feature
    if not (folder / INDEX).is_file():
        stage = feature.partition("/")[0]
        raise InputError(f"{folder} has not been made. Run `dvc repro`, or `mepipe {stage}` and the stages before it.")
    rows = read_rows(folder / INDEX)
    return {
        row["sample"]: Location(f"{folder}/{row['shard']}", row["key"], row["content"], row["aligned"]) for row in rows
    }


def locations_of(sample: Mapping[str, str], indexes: Mapping[str, Mapping[str, Location]]) -> Locations:
    """Refuses features left from before the sample or its crops changed, as when a stage was skipped."""
    name, crops = sample["sample"], indexes.get("align", {}).get(sample["sample"])
    for feature, index in indexes.items():
        found = index.get(name)
        if not found or found.content != sample["content"] or (crops and found.aligned != crops.key):
            raise InputError(f"data/{feature} is out of date for {name}. Run `dvc repro`, or each stage in turn.")
    return {feature: index[name] for feature, index in indexes.items()}


class ShardReader:
    """Keeps each feature's latest shard open, since stills share theirs."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[str, h5py.File]] = {}

    def __enter__(self) -> "ShardReader":
        return self

    def __exit__(self, *_: object) -> None:
        for _path, shard in self._open.values():
            shard.close()

    def _group(self, feature: str, location: Location) -> h5py.Group:
        path, shard = self._open.get(feature, ("", None))
        try:
            if shard is None or path != location.shard:
                if shard is not None:
                    shard.close()
                shard = h5py.File(location.shard, "r", locking=False)
                self._open[feature] = location.shard, shard
                if shard.attrs["format_version"] > FORMAT_VERSION:
                    raise InputError(f"{location.shard} was written by a newer mepipe. Upgrade to read it.")
            return shard[location.key]
        except (OSError, KeyError) as error:
            stage = feature.partition("/")[0]
            raise InputError(f"{location.shard} is missing or damaged ({error}). Run `mepipe {stage}`.") from None

    def features(self, locations: Locations) -> Features:
        return lambda feature: self._group(feature, locations[feature])
