"""`crossguard mcp`: the server for coding agents."""

from pathlib import Path

import click

from crossguard.server.cli.paths import locate


@click.command("mcp")
@click.argument("folder", default=".", type=click.Path(path_type=Path))
def command(folder: Path) -> None:
    """Serve a coding agent over MCP on stdio, for the workspace around FOLDER."""
    from crossguard.server.mcp.main import serve

    serve(locate([folder])[0])
