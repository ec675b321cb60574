"""Saving a long fold now and then. Randomness is drawn afresh each epoch, so resuming changes no bit."""

import io
import time
from pathlib import Path
from typing import Any

import torch

from mepipe.store.cache import facts_of, put


class Checkpoint:
    def __init__(self, path: Path | None, seconds: float) -> None:
        self._path, self._seconds, self._saved_at = path, seconds, time.monotonic()

    def load(self) -> dict[str, Any] | None:
        if self._path is None or not facts_of(self._path):
            return None
        return torch.load(self._path, map_location="cpu", weights_only=True)

    def is_due(self) -> bool:
        return self._path is not None and time.monotonic() - self._saved_at >= self._seconds

    def save(self, progress: dict[str, Any]) -> None:
        assert self._path is not None
        content = io.BytesIO()
        torch.save(progress, content)
        put(self._path, content.getbuffer())
        self._saved_at = time.monotonic()
