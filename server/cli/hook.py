"""`crossguard hook`: tells a coding agent what its edit introduced."""

import sys

import click
import msgspec

from crossguard.server.cli.failure import Failure, describe_crash
from crossguard.server.cli.paths import locate
from crossguard.server.cli.terminal import one_line, print_json, say, warn
from crossguard.server.git import GitError
from crossguard.server.hooks.agents import Agent, read_event, reply
from crossguard.server.hooks.install import install

_FAULT = 1
"""To an agent 2 means "stop", so no fault may end with it."""


class _Hook(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            error.show()
            ctx.exit(_FAULT)


@click.command("hook", cls=_Hook)
@click.argument("agent", type=click.Choice([agent.value for agent in Agent]))
@click.option("--install", "installs", is_flag=True, help="Add the hook to this workspace's agent settings.")
def command(agent: str, installs: bool) -> None:
    """Tell a coding agent what its edit introduced.

    The agent runs this with its event on stdin. Only the built-in checks run. A fault exits with 1, which
    blocks no agent.
    """
    if installs:
        file, is_changed = install(Agent(agent), locate([])[0])
        say(one_line(f"The hook {'is now' if is_changed else 'was already'} in {file}."))
        return
    try:
        _answer(Agent(agent))
        return
    except msgspec.DecodeError as error:
        cause = f"The event on stdin is not one of {agent}: {error}."
    except (Failure, GitError, OSError) as error:
        cause = str(error)
    except Exception as error:
        cause = f"This is a bug in Crossguard: {describe_crash(error)}"
    warn(f"This edit was not checked. {one_line(cause)}")
    click.get_current_context().exit(_FAULT)


def _answer(agent: Agent) -> None:
    from crossguard.server.hooks.memory import tell
    from crossguard.server.hooks.review import news_of

    if sys.stdin.isatty():
        raise Failure("An agent runs this command. To set that up, add --install.")
    event = read_event(agent, sys.stdin.buffer.read())
    print_json(reply(agent, *tell(event, news_of(event))))
