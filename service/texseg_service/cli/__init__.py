"""The `texseg` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import typer

from texseg_service.cli import serving

app = typer.Typer(help="Segment images by texture.", no_args_is_help=True, pretty_exceptions_enable=False)

for command in (serving.serve, serving.api, serving.worker):
    app.command(rich_help_panel="Service")(command)
