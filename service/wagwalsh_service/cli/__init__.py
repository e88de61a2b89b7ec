"""The `wagwalsh` command. Each command imports what it needs, so that `--help` is quick."""

import typer

from wagwalsh_service.cli import processes

app = typer.Typer(
    help="Turn a table into a served classifier.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(processes.serve)
app.command()(processes.worker)


def main() -> None:
    app(prog_name="wagwalsh")
