"""The import graph read backwards: who imports a file, uses a name or extends a type."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from crossguard.resolver.exports import Exports, source_path
from crossguard.resolver.facts import (
    LOCAL,
    Declared,
    FileFacts,
    Forwarded,
    Heritage,
    ImportFact,
    word_hashes,
    words_of,
)
from crossguard.resolver.imports import ImportStatus, Resolution
from crossguard.resolver.limits import BARREL_DEPTH


@dataclass
class _Takers:
    """The imports of one module, sorted out once, since a barrel may have a thousand importers."""

    by_name: dict[str | None, list[tuple[str, ImportFact]]] = field(default_factory=dict)
    """None stands for the whole namespace."""
    barrels: list[tuple[str, int]] = field(default_factory=list)


class Graph:
    def __init__(self, exports: Exports) -> None:
        self.files: dict[str, tuple[FileFacts, Sequence[Resolution]]] = {}
        self._exports = exports
        self._importers: dict[str, set[str]] = {}
        self._package_importers: dict[str, set[str]] = {}
        self._takers: dict[str, _Takers] = {}
        self._mentions: dict[bytes, set[str]] = {}

    def add(self, path: str, facts: FileFacts) -> None:
        self.remove(path)
        self.files[path] = facts, self._exports.links(path)
        for word in self.asked_words(facts):
            self._mentions[word].add(path)
        for table, key in self._edges(path):
            self._takers.pop(key, None)
            if key in table:
                table[key].add(path)
            else:
                table[key] = {path}

    def remove(self, path: str) -> None:
        if path not in self.files:
            return
        for word in self.asked_words(self.files[path][0]):
            self._mentions[word].discard(path)
        for table, key in self._edges(path):
            self._takers.pop(key, None)
            table.get(key, set()).discard(path)
            if not table.get(key):
                table.pop(key, None)
        del self.files[path]

    def importers(self, path: str) -> Sequence[str]:
        return sorted(self._importers.get(path, ()))

    def package_importers(self, specifier: str) -> Sequence[str]:
        return sorted(self._package_importers.get(specifier, ()))

    def users(self, path: str, name: str | None) -> Sequence[str]:
        names = self._exports.names(path) if name is None else [name]
        found = {
            importer
            for importer, fact, offered in self._imports_of(path, names)
            if fact.takes_all or any(one in offered and one not in fact.passed_on for one in fact.names)
        }
        if name is None:
            direct = self._importers.get(path, ())
            found.update(
                one for one in direct if any(not f.is_reexport for _, f in self._leading_to(one, path))
            )
        return sorted(found)

    def subtypes(self, path: str, facts: FileFacts, name: str) -> Sequence[str]:
        declared = {outer: e for outer, e in facts.exports.items() if isinstance(e, Declared)}
        exported = [outer for outer, export in declared.items() if name in (export.name, outer)]
        # A type inside a namespace is reached through whatever the file exports.
        candidates = {importer for importer, _, _ in self._imports_of(path, exported or declared)}
        offsets = {declared[outer].offset for outer in exported}
        found = {
            candidate
            for candidate in candidates
            if any(self._names(candidate, h, path, name, offsets) for h in self.files[candidate][0].heritage)
        }
        if any(heritage.position == LOCAL and heritage.names[-1] == name for heritage in facts.heritage):
            found.add(path)
        return sorted(found)

    def mentioning(self, member: str) -> Sequence[str]:
        found = [self._holding(word) for word in word_hashes(words_of(member.encode("utf-8", "replace")))]
        return sorted(set.intersection(*found) if found else self.files)

    def asked_words(self, facts: FileFacts) -> set[bytes]:
        """The words of a file that `mentioning` has been asked about."""
        return self._mentions.keys() & facts.words.split() if self._mentions else set()

    def _holding(self, word: bytes) -> set[str]:
        """One search reads every file's words, so its answer is kept up to date from then on."""
        if word not in self._mentions:
            needle = b" %b " % word
            self._mentions[word] = {path for path, (facts, _) in self.files.items() if needle in facts.words}
        return self._mentions[word]

    def _edges(self, path: str) -> Iterator[tuple[dict[str, set[str]], str]]:
        facts, links = self.files[path]
        for fact, resolution in zip(facts.imports, links, strict=True):
            if resolution.path is not None:
                yield self._importers, resolution.path
            elif resolution.status is not ImportStatus.ASSET and not fact.specifier.startswith("."):
                yield self._package_importers, fact.specifier

    def _leading_to(self, importer: str, path: str) -> list[tuple[int, ImportFact]]:
        facts, links = self.files[importer]
        return [
            (position, facts.imports[position]) for position, link in enumerate(links) if link.path == path
        ]

    def _imports_of(
        self, path: str, names: Iterable[str]
    ) -> Iterator[tuple[str, ImportFact, Collection[str]]]:
        """Each import that takes some of the names or a namespace with them, and what it calls them."""
        level, reached = {path: set(names)}, {path: set(names)}
        for _ in range(BARREL_DEPTH + 1):
            following: dict[str, set[str]] = {}
            for module, offered in level.items():
                takers = self._takers_of(module)
                for name in (None, *offered):
                    for importer, fact in takers.by_name.get(name, ()):
                        yield importer, fact, offered
                for importer, position in takers.barrels:
                    passed = self._passed_on(importer, position, offered)
                    if passed and (passed := passed - reached.setdefault(importer, set())):
                        reached[importer] |= passed
                        following.setdefault(importer, set()).update(passed)
            if not (level := following):
                return

    def _takers_of(self, module: str) -> _Takers:
        if module not in self._takers:
            takers = self._takers[module] = _Takers()
            for importer in self._importers.get(module, ()):
                facts = self.files[importer][0]
                forwarded = {each.position for each in facts.exports.values() if type(each) is Forwarded}
                for position, fact in self._leading_to(importer, module):
                    for name in (None,) if fact.takes_all else fact.names:
                        takers.by_name.setdefault(name, []).append((importer, fact))
                    if position in forwarded or position in facts.stars:
                        takers.barrels.append((importer, position))
        return self._takers[module]

    def _passed_on(self, barrel: str, position: int, offered: set[str]) -> set[str]:
        """The names under which a file exports again what one of its imports offers."""
        facts = self.files[barrel][0]
        passed = {
            outer
            for outer, export in facts.exports.items()
            if type(export) is Forwarded and export.position == position
            if export.name is None or export.name in offered
        }
        if position in facts.stars:
            passed.update(name for name in offered if name != "default" and not _hides(facts, name))
        return passed

    def _names(self, file: str, heritage: Heritage, path: str, name: str, offsets: Collection[int]) -> bool:
        """Whether a heritage of `file` is the declaration in question."""
        module = source_path(self.files[file][1][heritage.position]) if heritage.position != LOCAL else None
        for index, step in enumerate(heritage.names):
            definitions = self._exports.lookup(module, step).definitions if module else ()
            is_member = index < len(heritage.names) - 1 and heritage.names[-1] == name
            if any(one.path == path and (one.offset in offsets or is_member) for one in definitions):
                return True
            module = next((one.path for one in definitions if one.offset is None), None)
        return False


def _hides(facts: FileFacts, name: str) -> bool:
    export = facts.exports.get(name)
    return export is not None and not (isinstance(export, Declared) and export.is_type)
