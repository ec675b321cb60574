"""A workspace: its parameters, its folders and its cache."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mepipe.config import Params, read_yaml, validate
from mepipe.errors import InputError
from mepipe.files import read_json, read_rows
from mepipe.store.cache import Cache
from mepipe.store.hashing import digest

Sample = dict[str, str]  # a row of samples.csv


@dataclass
class Workspace:
    root: Path

    @classmethod
    def here(cls) -> "Workspace":
        for folder in (Path.cwd(), *Path.cwd().parents):
            if (folder / "params.yaml").is_file():
                return cls(folder)
        raise InputError("There is no params.yaml here or above. Go to a workspace, or make one with `mepipe init`.")

    @cached_property
    def params(self) -> Params:
        return validate(read_yaml(self.root / "params.yaml"))

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def home(self) -> Path:
        """The workspace itself, or the one that this temporary copy of `dvc exp run` was made from."""
        return Path(self.root.as_posix().partition("/.dvc/tmp/exps/")[0])

    def locate(self, path: str) -> Path:
        """A path from `params.yaml` or `samples.csv`. Files that git ignores are only in the home workspace."""
        here = self.root / Path(path).expanduser()
        return here if self.home == self.root or here.exists() else self.home / path

    @property
    def cache(self) -> Cache:
        return Cache(self.home / Path(os.environ.get("MEPIPE_CACHE") or ".mepipe/cache").expanduser())

    @contextmanager
    def using_cache(self, *, alone: bool = False) -> Iterator["Workspace"]:
        """Stages share the cache; `gc` needs it alone."""
        from filelock import ReadWriteLock, Timeout

        if not (self.cache.root / ".gitignore").exists():  # it holds faces, wherever it is put
            self.cache.root.mkdir(parents=True, exist_ok=True)
            (self.cache.root / ".gitignore").write_text("*\n")
        lock = ReadWriteLock(self.cache.root / "in-use.lock")
        try:
            with lock.write_lock(blocking=False) if alone else lock.read_lock():
                yield self
        except Timeout:
            raise InputError("A stage is using the cache. Run this again when it has finished.") from None

    def made_by(self, stage: str, path: Path) -> Path:
        if not path.exists():
            raise InputError(f"{path} has not been made. Run `dvc repro`, or `mepipe {stage}` first.")
        return path

    @cached_property
    def audit(self) -> dict[str, Any]:
        return read_json(self.made_by("ingest", self.data / "audit.json"))

    @cached_property
    def samples(self) -> list[Sample]:
        """Every row, excluded ones too."""
        if self.audit["stopped"]:
            raise InputError("`mepipe ingest` stopped on faults in the data. Mend them, and run it again.")
        return read_rows(self.made_by("ingest", self.data / "samples.csv"))

    @cached_property
    def status(self) -> dict[str, dict[str, str]]:
        """What `align` made of each sample that `ingest` passed."""
        rows = read_rows(self.made_by("align", self.data / "align" / "status.csv"))
        return {row["sample"]: row for row in rows}

    @cached_property
    def usable(self) -> list[Sample]:
        """The samples that every model is trained and scored on."""
        used = [sample for sample in self.samples if sample["status"] == "used"]
        if {s["sample"]: s["content"] for s in used} != {name: row["content"] for name, row in self.status.items()}:
            raise InputError("The samples have changed since `align` ran. Run `dvc repro`, or each stage from `align`.")
        return [sample for sample in used if self.status[sample["sample"]]["status"] == "used"]

    @cached_property
    def fingerprint(self) -> str:
        """Equal for runs on the same samples, labels and folds."""
        facts = ("sample", "label", "person", "split", "content")
        protocol = self.params.protocol
        split = (self.audit["protocol"], protocol.folds, protocol.test_share, protocol.train_on)
        return digest(split, [[sample[name] for name in facts] for sample in self.usable])
