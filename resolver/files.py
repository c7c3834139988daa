"""One view of the disk with the overlays on top. It never leaves the root, and notes what is read."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from crossguard.resolver.disk import Stamp, badly_named, digest_of, read_file, stamp_of, too_large
from crossguard.resolver.limits import FILE_BYTES, FOLDER_DEPTH, LINK_HOPS
from crossguard.resolver.memo import Memo, remembered
from crossguard.resolver.paths import (
    DECLARATION_SUFFIXES,
    MODULE_SUFFIXES,
    child,
    folder_of,
    is_outside,
    is_unicode,
    join,
    upward,
)
from crossguard.resolver.source import Obstacle, Source, Unreadable


class Kind(Enum):
    FILE = auto()
    FOLDER = auto()
    SPECIAL = auto()


Entry = Kind | str
"""What a name in a folder stands for. A string is the target of a symbolic link."""

_OUTSIDE = ".."
_LOOP = "\0"
_IN_DOUBT = (None, "")
_PROBED_ENDINGS = frozenset({"", ".json", ".node", *MODULE_SUFFIXES, *DECLARATION_SUFFIXES})


@dataclass
class Changes:
    entries: set[str] = field(default_factory=set)
    """Paths that appeared, vanished or became something else."""
    folders: set[str] = field(default_factory=set)
    """Those of the entries that are or were folders."""
    edited: set[str] = field(default_factory=set)
    """Other files that had been read and now differ."""

    def inputs(self) -> Iterator[str]:
        """For the memo."""
        yield from map(content_input, self.edited | self.entries)
        for path in self.entries:
            folder, _, name = path.rpartition("/")
            yield _listing_input(folder)
            for ending in _PROBED_ENDINGS:
                if name.endswith(ending):
                    yield _name_input(folder, name.removesuffix(ending))
        for path in self.folders:
            yield from (_subfolders_input(folder_of(path)), _subfolders_input(path), _listing_input(path))


class Files:
    def __init__(self, root: Path, memo: Memo) -> None:
        self.root = str(root)
        self.memo = memo
        self.overlays: dict[str, Source | None] = {}
        self.being_read: set[str] = set()
        """Files with a worker. Which version it reads is not known, so a report counts as a change."""
        self.closed_folders: set[str] = set()
        """Those that may not be listed."""
        self._overlaid_names: dict[str, set[str]] = {}
        self._listings: dict[str, dict[str, Entry]] = {}
        self._versions: dict[str, tuple[Stamp | None, str]] = {}
        self._limits: dict[str, int] = {}

    def listing(self, folder: str) -> Mapping[str, Entry]:
        """The entries of a folder, given by its real path."""
        self.memo.reading.append(_listing_input(folder))
        return self._listing(folder)

    def subfolders(self, folder: str) -> list[str]:
        self.memo.reading.append(_subfolders_input(folder))
        return [name for name, entry in self._listing(folder).items() if entry is Kind.FOLDER]

    @remembered
    def real_folder(self, path: str) -> str | None:
        if not path:
            return ""
        if is_outside(path) or path.count("/") > FOLDER_DEPTH:
            return None
        above, _, name = path.rpartition("/")
        if (parent := self.real_folder(above)) is None:
            return None
        real, kind = self._follow(parent, name)
        return real if kind is Kind.FOLDER else None

    def find(self, base: str, endings: Sequence[str] = ("",)) -> str | None:
        """The real path of the first file that is `base` with one of the endings."""
        above, _, name = base.rpartition("/")
        if base.startswith("/") or (folder := self.real_folder(above)) is None:
            return None
        listing, reading = self._listing(folder), self.memo.reading
        reading.append(_name_input(folder, name))
        for ending in endings:
            if ending not in _PROBED_ENDINGS:
                reading.append(_name_input(folder, name + ending))
            if (entry := listing.get(name + ending)) is Kind.FILE:
                return child(folder, name + ending)
            if entry is not None:
                real, kind = self._follow(folder, name + ending)
                if kind is Kind.FILE:
                    return real
        return None

    def is_file(self, path: str) -> bool:
        """Whether this is the real path of a regular file."""
        folder, _, name = path.rpartition("/")
        if folder in self._listings:
            return self._listings[folder].get(name) is Kind.FILE
        return self.find(path) == path

    def locate(self, path: str) -> tuple[str, Kind | None]:
        """The real path, whether or not anything is there, and what is there. It may lie outside."""
        return (path, None) if is_outside(path) else self._follow("", path)

    def fault_at(self, path: str) -> str | None:
        """A clause on why something at this path is of no use: a FIFO, say."""
        real, kind = self.locate(path)
        if kind is Kind.SPECIAL:
            return "it is not a regular file"
        return "its symbolic links form a loop" if real == _LOOP else None

    def real_path(self, path: str) -> str:
        """The path that is a file's identity; as given if its links lead outside or nowhere."""
        real = self.locate(path)[0]
        return path if real == _LOOP or is_outside(real) else real

    def read(self, path: str, limit: int = FILE_BYTES) -> Source | Unreadable:
        real = self.find(path)
        if real is None:
            return Unreadable(path, Obstacle.MISSING, self._why_missing(path))
        if not is_unicode(real):
            return badly_named(real)
        self.memo.reading.append(content_input(real))
        if limit != FILE_BYTES:
            self._limits[real] = limit
        content, stamp = self._read(real)
        self.observe(real, stamp, digest_of(content))
        return content

    def observe(self, path: str, stamp: Stamp | None, digest: str) -> None:
        """Records the version of a file that something was derived from."""
        if self._versions.setdefault(path, (stamp, digest))[1] != digest:
            self._versions[path] = _IN_DOUBT

    def known_digest(self, path: str) -> str | None:
        version = self._versions.get(path, _IN_DOUBT)
        return None if version is _IN_DOUBT else version[1]

    def has_drifted(self, path: str) -> bool:
        """Whether two reads of the file differed with no change reported between them."""
        return self._versions.get(path) is _IN_DOUBT

    def put_overlay(self, path: str, content: Source | None) -> Changes:
        self.overlays[path] = content
        for inner in upward(path):
            if inner:
                above, _, name = inner.rpartition("/")
                self._overlaid_names.setdefault(above, set()).add(name)
        return self.refresh([path])

    def remove_overlay(self, path: str) -> Changes:
        self.overlays.pop(path, None)
        for inner in upward(path):
            if not inner or inner in self.overlays or self._overlaid_names.get(inner):
                break
            self._overlaid_names.pop(inner, None)
            self._overlaid_names.get(folder_of(inner), set()).discard(inner.rpartition("/")[2])
        return self.refresh([path])

    def refresh(self, paths: Iterable[str]) -> Changes:
        """Looks again at these real paths, at all below them and at the folders above them."""
        changes, named = Changes(), set(paths)
        folders = {above for path in named for above in upward(folder_of(path))}
        suspects = named & self._versions.keys()
        if trees := named & self._listings.keys():
            folders.update(folder for folder in self._listings if not trees.isdisjoint(upward(folder)))
            suspects.update(path for path in self._versions if folder_of(path) in folders)
        # Parents come first, so that a folder that has become a link is never listed through it.
        for folder in sorted(folders):
            self._list_again(folder, changes)
        changes.edited = {path for path in suspects - changes.entries if self._differs(path)}
        changes.edited |= named & self.being_read
        if trees:
            changes.edited.update(path for path in self.being_read if folder_of(path) in folders)
        for path in changes.edited | changes.entries:
            self._versions.pop(path, None)
        return changes

    def _follow(self, folder: str, rest: str) -> tuple[str, Kind | None]:
        """Walks from a real folder as the system would, but stops at the edge of the workspace."""
        names, hops = rest.split("/")[::-1], 0
        path, kind = folder, Kind.FOLDER
        while names:
            name = names.pop()
            if name in ("", "."):
                continue
            if name == "..":
                if not path:
                    return _OUTSIDE, None
                path = folder_of(path)
                continue
            self.memo.reading.append(_name_input(path, name))
            entry = self._listing(path).get(name) if kind is Kind.FOLDER else None
            if isinstance(entry, Kind):
                path, kind = child(path, name), entry
                continue
            if entry is None:
                return join(path, "/".join([name, *reversed(names)])), None
            if (hops := hops + 1) > LINK_HOPS:
                return _LOOP, None
            if os.path.isabs(entry):
                path, entry = "", self._relative(entry)
            names += entry.split("/")[::-1]
        return path, kind

    def _relative(self, absolute: str) -> str:
        for spelling in (absolute, os.path.realpath(absolute)):
            if Path(spelling).is_relative_to(self.root):
                return Path(spelling).relative_to(self.root).as_posix()
        return _OUTSIDE

    def _why_missing(self, path: str) -> str:
        real, kind = self.locate(path)
        if is_outside(real):
            return "it lies outside the workspace"
        if real in self.closed_folders:
            return "it is a folder that may not be listed"
        return "it is a folder" if kind is Kind.FOLDER else self.fault_at(path) or "it does not exist"

    def _read(self, path: str) -> tuple[Source | Unreadable, Stamp | None]:
        limit = self._limits.get(path, FILE_BYTES)
        if (overlay := self.overlays.get(path)) is None:
            return read_file(self.root, path, limit)
        return too_large(path, limit) if len(overlay.data) > limit else overlay, None

    def _differs(self, path: str) -> bool:
        stamp, digest = self._versions[path]
        if stamp is not None and path not in self.overlays and stamp == stamp_of(self.root, path):
            return False
        content, stamp = self._read(path)
        self._versions[path] = stamp, digest
        return digest_of(content) != digest

    def _listing(self, folder: str) -> dict[str, Entry]:
        if (listing := self._listings.get(folder)) is None:
            listing = self._listings[folder] = self._scan(folder)
        return listing

    def _scan(self, folder: str) -> dict[str, Entry]:
        listing: dict[str, Entry] = {}
        self.closed_folders.discard(folder)
        try:
            with os.scandir(f"{self.root}/{folder}") as entries:
                for entry in entries:
                    if entry.is_file(follow_symlinks=False):
                        listing[entry.name] = Kind.FILE
                    elif entry.is_dir(follow_symlinks=False):
                        listing[entry.name] = Kind.FOLDER
                    else:
                        listing[entry.name] = _link_target(entry.path)
        except PermissionError:
            self.closed_folders.add(folder)
        except (OSError, ValueError):
            pass
        for name in self._overlaid_names.get(folder, ()):
            path = child(folder, name)
            if path not in self.overlays:
                listing.setdefault(name, Kind.FOLDER)
            elif self.overlays[path] is None:
                listing.pop(name, None)
            else:
                listing[name] = Kind.FILE
        return listing

    def _list_again(self, folder: str, changes: Changes) -> None:
        if (old := self._listings.get(folder)) is None or (new := self._scan(folder)) == old:
            return
        self._listings[folder] = new
        for name in old.keys() | new.keys():
            if old.get(name) != new.get(name):
                changes.entries.add(path := child(folder, name))
                if Kind.FOLDER in (old.get(name), new.get(name)):
                    changes.folders.add(path)
                    self._drop_listings(path, changes)

    def _drop_listings(self, folder: str, changes: Changes) -> None:
        pending = [folder]
        while pending:
            for name, entry in self._listings.pop(gone := pending.pop(), {}).items():
                changes.entries.add(path := child(gone, name))
                if entry is Kind.FOLDER:
                    changes.folders.add(path)
                    pending.append(path)


def content_input(path: str) -> str:
    return "=" + path


def _name_input(folder: str, name: str) -> str:
    """Also stands for the name with each usual ending, since a resolution probes them together."""
    return f"?{folder}/{name}"


def _listing_input(folder: str) -> str:
    return "*" + folder


def _subfolders_input(folder: str) -> str:
    return "/" + folder


def _link_target(location: str) -> Entry:
    try:
        return os.readlink(location).replace(os.sep, "/")
    except OSError:
        return Kind.SPECIAL
