"""`crossguard trust`: consent to send a workspace's code to the model's endpoint."""

from pathlib import Path

import click

from crossguard.server.cli.failure import Failure
from crossguard.server.cli.paths import locate
from crossguard.server.cli.terminal import one_line, say
from crossguard.server.consent import ConsentNotSaved, answers, grant_consent, revoke_consent
from crossguard.server.endpoints import ENDPOINT_FORM, plain_endpoint
from crossguard.server.home import settings_file
from crossguard.server.settings import load_settings


@click.command("trust")
@click.argument("folder", default=".", type=click.Path(path_type=Path))
@click.option("--endpoint", metavar="URL", help="The endpoint, if it is not the one in your settings.")
@click.option(
    "--revoke", is_flag=True, help="Withdraw the workspace's consent, by default for every endpoint."
)
@click.option("--list", "lists", is_flag=True, help="Show the answers for all workspaces.")
def command(folder: Path, endpoint: str | None, revoke: bool, lists: bool) -> None:
    """Allow a workspace's code to be sent to the model.

    The answer holds for the workspace around FOLDER and for one endpoint, in editors and on the command line.
    """
    if lists and (revoke or endpoint):
        raise click.UsageError("--list goes with no other option.")
    try:
        if lists:
            _list()
        elif revoke:
            # A workspace that has been deleted can still have an answer.
            _revoke(
                locate([folder])[0] if folder.exists() else folder.absolute(), endpoint and _plain(endpoint)
            )
        else:
            _grant(locate([folder])[0], endpoint and _plain(endpoint))
    except ConsentNotSaved as error:
        raise Failure(str(error)) from error


def _grant(root: Path, endpoint: str | None) -> None:
    settings, problems = load_settings()
    model = settings.model
    if problems and not endpoint:
        # One of them may be about the endpoint, and consent must not go to another than the one meant.
        raise Failure("\n".join([*problems, "Correct your settings, or name the endpoint with --endpoint."]))
    grant_consent(root, endpoint or model.base_url)
    say(f"Code in {one_line(str(root))} may now be sent to {endpoint or model.base_url} for review.")
    say("Ignored and excluded files are never sent. `crossguard trust --revoke` withdraws this.")
    if not settings.has_model and not endpoint:
        say(f"There is no key yet. Set api_key in {settings_file()}, or see `crossguard doctor`.")


def _revoke(root: Path, endpoint: str | None) -> None:
    forgotten = revoke_consent(root, endpoint)
    for answer in forgotten:
        say(f"Code in {one_line(str(root))} will not be sent to {answer.endpoint} unless you allow it again.")
    if not forgotten:
        say(f"There was no consent for {one_line(str(root))} to withdraw.")


def _list() -> None:
    given = answers()
    for answer in given:
        say(one_line(f"{'allowed' if answer.allowed else 'refused'}  {answer.workspace}  {answer.endpoint}"))
    if not given:
        say("No workspace has consent.")


def _plain(endpoint: str) -> str:
    try:
        return plain_endpoint(endpoint)
    except ValueError:
        raise Failure(f"--endpoint must be {ENDPOINT_FORM}.") from None
