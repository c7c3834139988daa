"""The `crossguard` program. Each command is imported only when it runs, which keeps start-up short."""

import importlib
import io
import os
import sys
import traceback
from typing import Any

import click

from crossguard.server.cli.failure import Failure
from crossguard.server.cli.terminal import warn

COMMANDS = ("review", "scope", "graph", "serve", "doctor", "trust", "cache", "bench")

# What a shell reports for a process that SIGINT or SIGPIPE ended.
_INTERRUPTED = 130
_PIPE_CLOSED = 141


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"crossguard.server.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Left to click or Python, each of these faults would exit with 1, which means a blocking finding."""
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except (KeyboardInterrupt, click.Abort):
            warn("Interrupted.")
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            _discard_output()
            ctx.exit(_PIPE_CLOSED)
        except OSError as error:
            raise Failure(str(error)) from error
        except Exception as error:
            raise Failure(f"This is a bug in Crossguard.\n{traceback.format_exc().rstrip()}") from error


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="crossguard", prog_name="crossguard")
def main() -> None:
    """Reviews the security of TypeScript and JavaScript across files."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _discard_output() -> None:
    """Python flushes stdout once more as it exits, and would complain of the same fault."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
