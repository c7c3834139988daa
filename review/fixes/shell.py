"""Turns a command line for a shell into a program and its arguments."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from crossguard.resolver.body import Array, Call, Function, Literal, LiteralKind, Node, Object, called_name
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.access.rows import Flow
from crossguard.review.fixes.imports import renaming
from crossguard.review.fixes.layout import adding, is_typescript, outer_span, removing, replacing
from crossguard.review.fixes.origins import (
    ELSEWHERE,
    Part,
    api_of,
    is_spread,
    parts_of,
    property_of,
    sink_call,
    untrusted,
)
from crossguard.review.fixes.patch import Edit, NoFix, Proposal
from crossguard.review.fixes.strings import (
    Character,
    Hole,
    Piece,
    is_string,
    pieces_of,
    text_of,
    unescaped,
    written,
)
from crossguard.review.fixes.variables import (
    alternatives,
    declaration_of,
    fixed_value,
    require_movable,
    shown,
    uncast,
)
from crossguard.review.flow import safety
from crossguard.review.libraries.mends import mends
from crossguard.review.rules.code import Code

_SYNTAX = frozenset("|&;<>()$`*?[]{}~#!\\\n")
_SYNTAX_IN_QUOTES = frozenset("$`\\")
_HOLE = "\0"
_TITLE = "Run the program without a shell"
_Word = list[Piece]


def split_command(code: Code, flows: Sequence[Flow]) -> Proposal:
    """The first flow is the finding's. The others reach the same sink."""
    file, call = sink_call(code, flows[0])
    launcher = mends().launcher_of(api_of(flows[0]))
    if launcher is None:
        raise NoFix(f"`{called_name(call)}` always runs a shell, so the call needs another library")
    if not launcher.instead and call.arguments[1:] and isinstance(listed := uncast(call.arguments[1]), Array):
        return _already_split(file, call, listed)
    part, *added = parts_of(file, call.arguments[0], flows[0])
    if any(isinstance(fixed_value(file, other), Array) for other in call.arguments[1:]):
        raise NoFix(ELSEWHERE)
    pieces = [piece for own in (part, *added) for piece in own.pieces]
    holes = untrusted(file, pieces, flows)
    program, *words = _words(file, part.pieces)
    more: dict[Node, list[_Word]] = {
        addition.statement: _added_words(file, addition) for addition in added if addition.statement
    }
    all_words = [*words, *(word for own in more.values() for word in own)]
    _require_plain_program(program, all_words)
    _require_plain_values(file, pieces, all_words, flows)
    if launcher.instead:
        _require_default_shell(file, call)
        edits = renaming(file, call.callee, api_of(flows[0]).rpartition(".")[2], launcher.instead)
    else:
        edits = _without_shell_option(file, call)
    edits += _passing(file, call, part, program, words, more)
    return Proposal(_TITLE, tuple(edits), (*_notes(file, all_words, holes), *_unquoted(file, pieces)))


def _already_split(file: ParsedFile, call: Call, listed: Array) -> Proposal:
    """`spawn("ls", ["-l", name], { shell: true })` joins its words, for the shell to part them again."""
    given = [pieces_of(file, node) for node in (call.arguments[0], *listed.items)]
    if any(map(is_spread, listed.items)) or any(_words(file, pieces) != [pieces] for pieces in given):
        raise NoFix("an argument is quoted for the shell, or stands for several")
    _require_plain_program(given[0], given[1:])
    holes = [piece for pieces in given for piece in pieces if isinstance(piece, Hole)]
    return Proposal(_TITLE, tuple(_without_shell_option(file, call)), tuple(_notes(file, given[1:], holes)))


def _words(file: ParsedFile, pieces: Sequence[Piece]) -> list[_Word]:
    """As a POSIX shell parts them, if it would do no more than that."""
    words: list[_Word] = []
    quote, is_between = "", True
    for piece in pieces:
        value = piece.value if isinstance(piece, Character) else _HOLE
        if not quote and value in " \t":
            is_between = True
            continue
        if is_between:
            words.append([])
        is_between = False
        if value == quote or (not quote and value in "'\""):
            quote = "" if quote else value
        elif isinstance(piece, Hole):
            words[-1].append(unescaped(file, piece, quote) if quote else _one_word(file, piece))
        elif quote != "'" and value in (_SYNTAX_IN_QUOTES if quote else _SYNTAX):
            raise NoFix(f"the command uses the shell's {value!r}, which only code of your own can replace")
        else:
            words[-1].append(piece)
    if quote or not words:
        raise NoFix("the quotes in the command could not be read")
    return words


def _added_words(file: ParsedFile, addition: Part) -> list[_Word]:
    if not text_of(addition.pieces, _HOLE).startswith(" "):
        raise NoFix(ELSEWHERE)
    return _words(file, addition.pieces)


def _one_word(file: ParsedFile, hole: Hole) -> Hole:
    """Without quotes, a shell makes no argument of an empty value, and several of one with spaces."""
    for value in alternatives(file, hole.node):
        text = text_of(pieces_of(file, value), _HOLE) if is_string(value) else _HOLE
        is_joined = isinstance(value, Call) and called_name(value) == "join" and len(value.arguments) < 2
        if is_joined or not text or any(character.isspace() or character in _SYNTAX for character in text):
            raise NoFix(f"`{shown(file, hole.node)}` may stand for several arguments or for none")
    return unescaped(file, unescaped(file, hole, '"'), "'")


def _require_plain_program(program: _Word, words: Sequence[_Word]) -> None:
    text = text_of(program, _HOLE)
    if _HOLE in text:
        raise NoFix("the program itself is not fixed. Choose it from a list of those allowed")
    if "=" in text or text in mends().shell_builtins.split():
        raise NoFix("the command starts with something that only a shell can run")
    for word in (program, *words):
        name = re.sub(r"\.exe$", "", text_of(word, _HOLE).rpartition("/")[2])
        if name in mends().interpreters.split():
            raise NoFix(f"{name} may run its arguments as code, with or without a shell")


def _require_plain_values(
    file: ParsedFile, pieces: Sequence[Piece], words: Sequence[_Word], flows: Sequence[Flow]
) -> None:
    """The flows show what other functions have done to a value."""
    is_unescaped = any(isinstance(piece, Hole) and piece not in pieces for word in words for piece in word)
    for flow in flows:
        untrusted(file, pieces, [flow])
        is_escaped = flow.safe & safety.lacking("'\"") and not flow.safe & safety.lacking("$")
        if is_escaped and not is_unescaped:
            raise NoFix("a value seems to be escaped by hand on its way here, which must go first")


def _require_default_shell(file: ParsedFile, call: Call) -> None:
    for argument in call.arguments[1:]:
        options = fixed_value(file, argument)
        if isinstance(options, Object) and property_of(options, "shell"):
            raise NoFix("the call chooses a shell of its own")


def _without_shell_option(file: ParsedFile, call: Call) -> list[Edit]:
    options = uncast(call.arguments[-1])
    shell = property_of(options, "shell") if isinstance(options, Object) else None
    is_set = shell and isinstance(shell.value, Literal) and shell.value.kind is LiteralKind.BOOLEAN
    if not (isinstance(options, Object) and shell and is_set) or any(map(is_spread, options.properties)):
        raise NoFix("the call does not show where the shell is asked for")
    if options.properties[1:]:
        return [removing(file, options, shell)]
    return [removing(file, call, call.arguments[-1])]


def _passing(
    file: ParsedFile,
    call: Call,
    part: Part,
    program: _Word,
    words: Sequence[_Word],
    more: Mapping[Node, list[_Word]],
) -> list[Edit]:
    """A variable that held the command holds the arguments, unless it is logged too. `more` are its `+=`."""
    first, listed = call.arguments[0], f"[{_listed(file, words)}]"
    found = declaration_of(file, uncast(first))
    edits = [replacing(file, first, written(file, program))]
    if found is None or len(file.uses(found[0])) > 1 + len(more):
        if more:
            raise NoFix("the command is logged as well, and would no longer be a text")
        for hole in (piece for piece in part.pieces if isinstance(piece, Hole)):
            require_movable(file, hole.node, call)
        return [*edits, _after_program(file, call, listed)]
    is_taken = any(getattr(node, "name", "") == "args" for node in _around(file, part.node))
    name = found[0].name if is_taken else "args"
    annotation = ": string[]" if not words and is_typescript(file) else ""
    end = outer_span(file, part.node, found[1].end)[1]
    edits += [
        Edit(file.path, found[0].start, end, f"{name}{annotation} = {listed}"),
        _after_program(file, call, name),
    ]
    return [
        *edits,
        *(replacing(file, added, f"{name}.push({_listed(file, own)})") for added, own in more.items()),
    ]


def _listed(file: ParsedFile, words: Sequence[_Word]) -> str:
    return ", ".join(written(file, word) for word in words)


def _after_program(file: ParsedFile, call: Call, listed: str) -> Edit:
    first_only = Call(call.start, call.end, call.callee, call.arguments[:1], call.kind)
    return adding(file, first_only, 1, [listed])


def _around(file: ParsedFile, node: Node) -> Iterator[Node]:
    function = file.enclosing(node, Function) or file.body.module
    return (other for other in file.nodes if function.start <= other.start < function.end)


def _notes(file: ParsedFile, words: Sequence[_Word], holes: Collection[Hole]) -> Iterator[str]:
    starts = {hole.start for hole in holes}
    for word in words:
        if text_of(word, _HOLE) == "--":
            return
        if word and isinstance(word[0], Hole) and word[0].start in starts:
            yield (
                f"If `{shown(file, word[0].node)}` starts with a dash, the program may still take it for an "
                "option. Refuse such a value, or put -- before it if the program allows that. "
                "No shell expands ~ or $HOME in it any more."
            )


def _unquoted(file: ParsedFile, pieces: Sequence[Piece]) -> Iterator[str]:
    outside = re.sub(r"""'[^']*'|"[^"]*\"""", lambda match: " " * len(match[0]), text_of(pieces, _HOLE))
    holes = [
        piece
        for piece, text in zip(pieces, outside, strict=True)
        if isinstance(piece, Hole) and text == _HOLE
    ]
    if names := ", ".join(dict.fromkeys(f"`{shown(file, hole.node)}`" for hole in holes)):
        yield f"Spaces in {names} no longer part arguments."
