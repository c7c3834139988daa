"""The `crossguard` program. Each command is imported only when it runs, which keeps start-up short."""

import importlib
import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from crossguard.server.cli.failure import Failure, bug, describe_crash
from crossguard.server.cli.terminal import warn

COMMANDS = (
    "review",
    "fix",
    "routes",
    "dismissals",
    "scope",
    "graph",
    "serve",
    "mcp",
    "hook",
    "doctor",
    "trust",
    "cache",
    "bench",
)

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

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and (meant := _meant_by(args[0])):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {meant!r}?")
        return super().resolve_command(ctx, args)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _ending_well(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _ending_well(ctx):
            return super().invoke(ctx)


class _Warnings(logging.Handler):
    """Python's own last resort would print a whole traceback, and any control character in it."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info and record.exc_info[1]
        warn(f"{record.getMessage()}: {describe_crash(error)}" if error else record.getMessage())


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="crossguard", prog_name="crossguard")
def main() -> None:
    """Review the security of TypeScript and JavaScript across files.

    To begin, run `crossguard review` in a repository. The built-in checks need no key and send nothing.
    """
    if sys.stdout is None:
        raise Failure("There is nowhere to print: stdout is closed.")
    logging.lastResort = _Warnings(logging.WARNING)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


@contextmanager
def _ending_well(context: click.Context) -> Iterator[None]:
    """Left to click or Python, each of these faults would exit with 1, which means a blocking finding."""
    try:
        yield
    except (click.ClickException, click.exceptions.Exit):
        raise
    except (KeyboardInterrupt, click.Abort):
        warn("Interrupted.")
        context.exit(_INTERRUPTED)
    except BrokenPipeError:
        _discard_output()
        context.exit(_PIPE_CLOSED)
    except OSError as error:
        cause = f"{error.strerror or error}."
        raise Failure(f"{error.filename}: {cause}" if error.filename else cause) from error
    except MemoryError as error:
        raise Failure("Out of memory. Review fewer files at a time.") from error
    except Exception as error:
        raise bug(error) from error


def _meant_by(word: str) -> str | None:
    from difflib import get_close_matches

    if os.path.exists(word):
        return f"review {word}"
    return next(iter(get_close_matches(word, COMMANDS)), None)


def _discard_output() -> None:
    """Python flushes stdout once more as it exits, and would complain of the same fault."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
