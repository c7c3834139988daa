"""From the `provider` setting to the function that sends."""

from functools import partial

from crossguard.review.model.exchange import Send
from crossguard.review.model.faults import Halt, Halted
from crossguard.review.model.providers import editor
from crossguard.review.model.settings import ModelSettings, Provider

EDITOR_ONLY = Halt("The editor's own model serves only reviews in VS Code.", "Set another provider here.")


def sender(settings: ModelSettings, ask_editor: editor.AskEditor | None) -> Send:
    if settings.provider is Provider.EDITOR:
        if ask_editor is None:
            raise Halted(EDITOR_ONLY)
        return partial(editor.send, ask_editor)
    if settings.provider is Provider.OPENAI:
        from crossguard.review.model.providers import chat

        return chat.send
    from crossguard.review.model.providers import messages

    return messages.send
