"""The error that ends a command which cannot run."""

import click

from crossguard.server.cli.terminal import printable


class Failure(click.ClickException):
    """Printed to stderr with no traceback. The message names the cause and, if there is one, the remedy."""

    exit_code = 2

    def format_message(self) -> str:
        return printable(self.message)
