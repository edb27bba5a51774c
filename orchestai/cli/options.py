"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

ConfigFiles = Annotated[
    list[Path] | None,
    Option("--config", metavar="FILE", help="Settings in YAML, laid over orchestai.yaml. Later files win."),
]
Overrides = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override one setting, as in planner.epochs=5.")
]
InputFiles = Annotated[list[Path] | None, Option("--input", "-i", metavar="FILE", help="Attach a file.")]
ToolsFile = Annotated[
    Path | None,
    Option("--tools", metavar="FILE", help="A Python file of @tool functions, or JSON or YAML definitions."),
]
PlannerFolder = Annotated[Path | None, Option("--planner", metavar="DIR", help="A trained planner, or general.")]
RouterFolder = Annotated[Path | None, Option("--router", metavar="DIR", help="A trained router.")]
Budget = Annotated[float | None, Option(metavar="USD", help="The most that the whole command may cost.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON alone.")]
