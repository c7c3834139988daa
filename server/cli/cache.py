"""`crossguard cache`: shows and empties what is stored between runs."""

import click

from crossguard.cache.store import Store
from crossguard.server.assembly import open_facts, open_reviews
from crossguard.server.cli.failure import Failure
from crossguard.server.cli.opening import user_settings
from crossguard.server.cli.terminal import say, warn
from crossguard.server.wording import counted


@click.group("cache", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Show or clear the stored reviews and file facts."""
    if context.invoked_subcommand:
        return
    for name, store in (("Reviews", open_reviews(user_settings())), ("Facts", open_facts())):
        with store:
            say(f"{name}: {describe_usage(store)}")
            if store.problem:
                warn(store.problem)


@command.command()
@click.argument("part", required=False, type=click.Choice(["reviews", "facts"]))
def clear(part: str | None) -> None:
    """Empty one part, or both.

    Facts cost only time to rebuild, and reviews have to be paid for again. Consent and today's spending stay.
    """
    stores = {"reviews": open_reviews(user_settings()), "facts": open_facts()}
    faults = []
    for name in [part] if part else stores:
        with stores[name] as store:
            entries = store.usage().entries
            if store.clear():
                say(f"Cleared the {name}: {counted(entries, 'entry', 'entries')}.")
            else:
                faults.append(store.problem or f"The cache in {store.folder} could not be cleared.")
    if faults:
        raise Failure(" ".join(faults))


def describe_usage(store: Store) -> str:
    usage = store.usage()
    size = f"{usage.size / 1e6:.1f} of {store.size_limit / 1e6:,.0f} MB"
    return f"{counted(usage.entries, 'entry', 'entries')}, {size}, in {store.folder}"
