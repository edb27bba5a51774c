"""`orchestai serve`."""

from importlib.util import find_spec
from typing import Annotated

from typer import Option

from orchestai.cli.options import ConfigFiles, Overrides, PlannerFolder, RouterFolder, ToolsFile


def serve(
    host: Annotated[
        str | None, Option(metavar="ADDRESS", help="127.0.0.1 by default. Any other needs ORCHESTAI_SERVER_TOKEN.")
    ] = None,
    port: Annotated[int | None, Option(metavar="N", help="8000 by default; 0 takes a free one.")] = None,
    tools: ToolsFile = None,
    planner: PlannerFolder = None,
    router: RouterFolder = None,
    budget: Annotated[
        float | None, Option(metavar="USD", help="The most that one call may cost; 1 by default.")
    ] = None,
    config: ConfigFiles = None,
    overrides: Overrides = None,
) -> None:
    """Plan and run over HTTP: /health, /predict and /run."""
    import json

    from orchestai.core.errors import InputError

    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError("the server needs an extra: pip install 'orchestai[server]'")
    from orchestai.orchestrator import Orchestrator
    from orchestai.server import app

    given = {"server.host": host, "server.port": port, "execution.budget_usd": budget}
    options = [f"{key}={json.dumps(value)}" for key, value in given.items() if value is not None]
    app.serve(Orchestrator(tools, planner, router, config=config or None, overrides=[*(overrides or ()), *options]))
