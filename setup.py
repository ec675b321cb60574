"""Ship the root workspace files inside the package, so that the repository holds one copy of each."""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithWorkspaceFiles(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return
        target = Path(self.build_lib, "mepipe", "template")
        target.mkdir(parents=True, exist_ok=True)
        for name in ("dvc.yaml", "params.yaml", ".gitignore", ".dvcignore", ".dvc/config"):
            (target / name).parent.mkdir(exist_ok=True)
            self.copy_file(name, str(target / name))


setup(cmdclass={"build_py": BuildWithWorkspaceFiles})
