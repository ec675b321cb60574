"""What every stage does first."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mepipe.pipeline.workspace import Workspace


@contextmanager
def workspace_here(*, checked: bool = False) -> Iterator["Workspace"]:
    """The workspace, with its cache held. `checked` looks for a broken OpenCV before any long work."""
    from mepipe.pipeline.workspace import Workspace

    workspace = Workspace.here()
    if checked:
        from mepipe.pipeline.doctor import check_opencv

        check_opencv(contrib=workspace.params.flow.method == "opencv-tvl1")
    with workspace.using_cache():
        yield workspace
