"""`crossguard serve`."""

import click


@click.command("serve")
@click.option("--stdio", is_flag=True, expose_value=False, help="Accepted because editors pass it.")
def command() -> None:
    """Run the language server on stdin and stdout."""
    from crossguard.server.lsp.main import serve

    serve()
