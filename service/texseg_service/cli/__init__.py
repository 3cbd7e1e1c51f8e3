"""The `texseg` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import typer

from texseg_service.cli import commands, serving
from texseg_service.cli.options import with_groups

app = typer.Typer(help="Segment images by texture.", no_args_is_help=True, pretty_exceptions_enable=False)

for work in (
    commands.segment,
    commands.train,
    commands.batch_command(comparing=False),
    commands.batch_command(comparing=True),
    commands.classify,
    commands.synthesize,
    commands.inspect,
):
    app.command(rich_help_panel="Images", no_args_is_help=True)(with_groups(work))
for command in (serving.serve, serving.api, serving.worker):
    app.command(rich_help_panel="Service")(command)
