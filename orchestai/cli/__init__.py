"""The command line: parse, call, print. Commands import what they need when they run, so `--help` is quick."""

import logging
import sys

import typer

from orchestai.cli import data, learn, plan, route, run, serve, study, train, tune

app = typer.Typer(
    help="Plan a request as a graph of tool calls, and run it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(plan.plan)
app.command()(run.run)
app.command()(run.resume)
app.add_typer(train.train, name="train")
app.command("eval")(plan.evaluate)
app.add_typer(route.commands)
app.add_typer(learn.commands)
app.add_typer(tune.commands)
app.add_typer(data.data, name="data")
app.add_typer(study.study, name="study")
app.command()(study.export)
app.command()(serve.serve)


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        from orchestai.core.errors import printable

        return printable(super().format(record))


def main() -> None:
    if logging.lastResort:  # which prints warnings
        logging.lastResort.setFormatter(_Printable())
    try:
        app()
    except Exception as error:
        from orchestai.core.errors import OrchestAIError, printable

        if not isinstance(error, OrchestAIError | OSError):
            raise
        print(printable(f"error: {error}"), file=sys.stderr)
        sys.exit(getattr(error, "exit_status", 1))
