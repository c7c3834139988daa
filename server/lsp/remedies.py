"""Tells the user of a halt, with a button that opens the setting which mends it."""

from contextlib import suppress

from lsprotocol import types as lsp

from crossguard.review.model.faults import Halt
from crossguard.server import home
from crossguard.server.lsp.client import Client
from crossguard.server.settings import Settings

OPEN_SETTING = "Change the Setting"


def tell_halt(client: Client, halt: Halt, settings: Settings) -> None:
    """Only an editor that names its settings gets the button: in others, a question interrupts typing."""
    text, name = f"{halt.message} {halt.remedy} The built-in checks go on.", halt.setting
    if name is None or not client.setting_names:
        return client.warn(text)

    def take(choice: str | None) -> None:
        if choice and name in settings.in_editor:
            client.open_setting(name)
        elif choice:
            _open_settings_file(client)

    return client.ask(text, [OPEN_SETTING], take, lsp.MessageType.Warning)


def _open_settings_file(client: Client) -> None:
    file = home.settings_file()
    with suppress(OSError):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
    top = lsp.Range(lsp.Position(0, 0), lsp.Position(0, 0))
    client.show(lsp.Location(file.as_uri(), top), f"Your settings are in {file}.")
