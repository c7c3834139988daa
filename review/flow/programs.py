"""The start of a program: its name, a shell's command, and words that may be taken for options."""

from collections.abc import Iterable

from crossguard.resolver.body import Node
from crossguard.review.flow.context import Context
from crossguard.review.flow.labels import Kind
from crossguard.review.libraries.rows import Hazard
from crossguard.review.values.things import Obj, Value, argument, flattened, slot, string, truth_of

_SHELLS = frozenset({"sh", "bash", "zsh", "cmd", "cmd.exe", "powershell", "pwsh"})
_COMMAND_FLAGS = ("-c", "/c", "-lc", "-ec", "-Command")


def start(context: Context, arguments: list[Value], node: Node) -> None:
    program, words = argument(arguments, 0), _texts(flattened(arguments[1:2]))
    has_shell = any(truth_of(atom.thing) for value in arguments[1:] for atom in slot(value, "shell"))
    name = (string(program) or "").rpartition("/")[2]
    flags = [position for position, word in enumerate(words) if string(word) in _COMMAND_FLAGS]
    if has_shell:
        context.reach(Hazard.SHELL, context.labels(program, *words), node)
    elif name in _SHELLS and flags:
        context.reach(Hazard.SHELL, context.labels(program, argument(words, flags[0] + 1)), node)
    else:
        chosen = [label for label in context.labels(*_texts([program])) if " " not in label.lead]
        context.reach(Hazard.PROGRAM, chosen, node)
        known = context.catalogue.programs
        commands = [text for word in words if (text := string(word))]
        if not name or name in known or any(f"{name}:{command}" in known for command in commands):
            options(context, words, node)


def options(context: Context, values: Iterable[Value], node: Node) -> None:
    """A word that starts with a dash is an option, unless it follows `--` or is the value of another."""
    words = _texts(values)
    for position, word in enumerate(words):
        before = (string(words[position - 1]) if position else None) or ""
        if before in ("--", "--end-of-options"):
            return
        # Whether `--heads` takes a value is not known, but the last words are seldom values.
        if not before.startswith("-") or (before.startswith("--") and position == len(words) - 2):
            context.reach(Hazard.OPTION, [x for x in context.labels(word) if x.kind is Kind.INPUT], node)


def _texts(values: Iterable[Value]) -> list[Value]:
    return [value for value in values if any(type(atom.thing) is not Obj for atom in value)]
