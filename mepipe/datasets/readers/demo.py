"""The demo's videos come with a manifest."""

from mepipe.datasets.readers.manifest import read

__all__ = ["read"]
