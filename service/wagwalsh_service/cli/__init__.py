"""The `wagwalsh` command. Each command imports what it needs, so that `--help` is quick."""

import io
import sys
from typing import Annotated

import typer

from wagwalsh_service.cli import processes
from wagwalsh_service.cli.commands import aliases, datasets, jobs, models
from wagwalsh_service.cli.commands.compare import compare
from wagwalsh_service.cli.commands.drift import drift
from wagwalsh_service.cli.commands.outcomes import outcomes
from wagwalsh_service.cli.commands.predict import predict
from wagwalsh_service.cli.commands.train import retrain, train
from wagwalsh_service.cli.groups import ApiKey, AsJson, Connection, Url, add_commands

app = typer.Typer(
    help="Turn a table into a served classifier.",
    epilog="Start with 'wagwalsh serve'. Then, in another terminal: "
    "wagwalsh train data.csv --target churn",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(asked: bool) -> None:
    if asked:
        from wagwalsh import __version__

        typer.echo(f"wagwalsh {__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: typer.Context,
    url: Url = None,
    api_key: ApiKey = None,
    as_json: AsJson = False,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    context.obj = Connection(url, api_key, as_json)


app.command()(processes.serve)
app.command()(processes.worker)
app.command(hidden=True)(processes.api)
add_commands(
    app,
    train=train,
    retrain=retrain,
    predict=predict,
    drift=drift,
    outcomes=outcomes,
    compare=compare,
)
app.add_typer(datasets.app, name="datasets")
app.add_typer(jobs.app, name="jobs")
app.add_typer(models.app, name="models")
app.add_typer(aliases.app, name="aliases")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every terminal can show every label.
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="wagwalsh")
