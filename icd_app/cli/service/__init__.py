"""The commands that work with the service. Each imports its server clients only when it runs."""

import typer

from icd_app.cli.service import coders, datasets, deleting, demo, jobs, processes, stack, versions

app = typer.Typer()
for module in (demo, stack, processes, datasets, coders, versions, jobs, deleting):
    app.add_typer(module.app)
