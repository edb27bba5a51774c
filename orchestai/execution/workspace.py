"""The workspace: the folder in which runs leave their log and journals, and in which versions are kept."""

from pathlib import Path

from orchestai.core.settings import Settings
from orchestai.execution.log import ExecutionLog
from orchestai.storage.files import workspace
from orchestai.storage.versions import Versions


class Workspace:
    """The folder that `ORCHESTAI_WORKSPACE` names now. `workspace / name` is a path in it."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.folder = workspace()
        self.log = ExecutionLog(self.folder / "execution_logs", (settings or Settings()).log)
        self.versions = Versions(self.folder / "versions")

    def __truediv__(self, name: str) -> Path:
        return self.folder / name

    def __fspath__(self) -> str:
        return str(self.folder)

    def __str__(self) -> str:
        return str(self.folder)
