"""The variables, objects and facts at one point of a run, and how the ways through a branch meet again.

There is one copy of everything. Each write goes on a trail, so that a branch can be taken back before its
sibling runs. A branch therefore costs what it writes, not what is in scope.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct

from crossguard.review.values import bounds
from crossguard.review.values.things import (
    ANYTHING,
    HOLE,
    NONE,
    SERVING,
    UNDEFINED,
    Atom,
    Cell,
    Closure,
    Facts,
    Obj,
    Opaque,
    Scope,
    Text,
    Thing,
    Value,
    Wrapper,
    contents,
    shape_of,
    with_facts,
)

Join = Callable[[Sequence[Facts]], Facts]


class Mark(Struct, frozen=True):
    position: int
    clock: int
    facts: Facts


class Path(Struct, frozen=True):
    """What one way through the code has done since a mark."""

    writes: dict[tuple[Cell, str], Value]
    facts: Facts


def _data_in(atoms: list[Atom]) -> Iterator[Atom]:
    for atom in atoms:
        for held in contents((atom,)):
            is_inside = type(atom.thing) is Obj
            yield (
                Atom(held.thing, frozenset(x.blurred() for x in held.labels), held.facts)
                if is_inside
                else held
            )


def _is_data(thing: Thing) -> bool:
    """No code is lost with it."""
    if type(thing) is not Obj:
        return type(thing) is Opaque and type(thing.state) is not Wrapper
    held = (atom.thing for value in thing.slots.values() for atom in value[:1])
    return not thing.role and (thing.born >= SERVING or not thing.proto) and Closure not in map(type, held)


def _is_record(thing: Thing) -> bool:
    return type(thing) is Obj and thing.born >= SERVING and not (thing.proto or thing.is_array)


class State:
    def __init__(self, join: Join, inherited: Callable[[Obj, str], Value], clock: int) -> None:
        self._inherited = inherited
        self._is_merging = False
        self.join = join
        self.clock = clock
        self.facts: Facts = NONE
        self.work = 0
        """The values that were joined since it was last charged for."""
        self.is_alive = True
        """False after a `return`, a `throw` or a `break`, until another way joins."""
        self.trail: list[tuple[Cell, str, Value | None]] = []

    def write(self, cell: Cell, key: str, value: Value) -> None:
        if cell.born < self.clock:
            self.trail.append((cell, key, cell.slots.get(key)))
        cell.slots[key] = value

    def add(self, cell: Cell, key: str, value: Value) -> None:
        """A write that may or may not replace what is there."""
        self.write(cell, key, self.union([cell.slots.get(key, ()), value]))

    def learn(self, facts: Iterable[object]) -> None:
        if facts:
            self.facts = self.facts.union(facts)

    def mark(self) -> Mark:
        self.clock += 1
        return Mark(len(self.trail), self.clock - 1, self.facts)

    def capture(self, mark: Mark) -> Path:
        born = mark.clock
        writes = {
            (cell, key): cell.slots[key]
            for cell, key, _ in self.trail[mark.position :]
            if (cell.born <= born or type(cell) is not Scope) and key in cell.slots
        }
        return Path(writes, self.facts)

    def rewind(self, mark: Mark) -> None:
        trail, born = self.trail, mark.clock
        while len(trail) > mark.position:
            cell, key, old = trail.pop()
            if cell.born <= born:
                if old is None:
                    cell.slots.pop(key, None)
                else:
                    cell.slots[key] = old
        self.facts = mark.facts
        self.is_alive = True

    def settle(self, mark: Mark) -> None:
        """Keeps all since `mark`, and forgets the writes that nothing older can see."""
        if len(self.trail) > mark.position:
            born = mark.clock
            self.trail[mark.position :] = [row for row in self.trail[mark.position :] if row[0].born <= born]

    def end(self, mark: Mark, paths: list[Path]) -> None:
        """Ends one way: adds it to `paths` unless it has left, and goes back to `mark`."""
        if self.is_alive:
            paths.append(self.capture(mark))
        self.rewind(mark)

    def meet(self, mark: Mark, paths: list[Path]) -> None:
        """Joins the current way with others that began at `mark`."""
        if paths:
            self.end(mark, paths)
            self.merge(mark, paths)

    def merge(self, mark: Mark, paths: Sequence[Path]) -> None:
        """Goes on after all of `paths`. The state must be back at `mark`."""
        if not paths:
            self.is_alive = False
            return
        self.facts = self.joined([path.facts for path in paths])
        written: dict[tuple[Cell, str], dict[int, Value]] = {}
        for position, path in enumerate(paths):
            for key, value in path.writes.items():
                written.setdefault(key, {})[position] = value
        self.work += len(written) * len(paths)
        extras = [path.facts - self.facts for path in paths] if written else []
        for (cell, name), values in written.items():
            old = cell.slots.get(name)
            if cell.born > mark.clock:
                cell.slots[name] = self.union([old or (), *values.values()])
                continue
            ways = [with_facts(value, extras[position]) for position, value in values.items()]
            if others := [extra for position, extra in enumerate(extras) if position not in values]:
                ways.append(with_facts(self._absent(cell, name) if old is None else old, self.joined(others)))
            self.write(cell, name, self.union(ways))

    def _absent(self, cell: Cell, name: str) -> Value:
        """An absent member shows the prototype's, and an absent element is just not there."""
        if not isinstance(cell, Obj):
            return UNDEFINED
        return (
            ()
            if cell.is_array or name[:1] == "["
            else self._inherited(cell, name)
            if cell.proto
            else UNDEFINED
        )

    def joined(self, ways: Sequence[Facts]) -> Facts:
        first = ways[0]
        for other in ways:
            if other is not first and other != first:
                self.work += len(first) >> 3
                return self.join(ways)
        return first

    def union(self, values: Sequence[Value]) -> Value:
        present = [value for value in values if value]
        if len(present) == 1:
            return present[0]
        alike: dict[object, list[Atom]] = {}
        for value in present:
            for atom in value:
                alike.setdefault((atom.thing, atom.labels), []).append(atom)
        atoms = [
            same[0]
            if len(same) == 1
            else Atom(same[0].thing, same[0].labels, self.joined([a.facts for a in same]), same[0].pending)
            for same in alike.values()
        ]
        return tuple(atoms) if len(atoms) <= bounds.ALTERNATIVES else self._widened(atoms)

    def _widened(self, atoms: list[Atom]) -> Value:
        kept: list[Atom] = []
        blurred: list[Atom] = []
        records: list[Atom] = []
        made = 0
        for atom in atoms:
            thing = atom.thing
            is_plain = type(thing) in (str, float, Text) or (type(thing) is Opaque and thing.state is None)
            if not is_plain and _is_data(thing):
                made += 1
                is_plain = made > bounds.ALTERNATIVES
                if is_plain and _is_record(thing) and not self._is_merging:
                    records.append(atom)
                    continue
            (blurred if is_plain or len(kept) >= bounds.OBJECTS else kept).append(atom)
        self.work += len(atoms)
        kept += [self._merged(records)] if records[1:] else records
        if len(blurred) <= bounds.ALTERNATIVES // 2:
            return (*kept, *blurred)
        # Data keeps the facts of its own alternative: they say what it was tested for.
        by_facts: dict[Facts, list[Atom]] = {}
        for atom in _data_in(blurred):
            by_facts.setdefault(atom.facts, []).append(atom)
        groups = list(by_facts.values())
        if len(groups) > bounds.ALTERNATIVES // 2:
            groups = [[atom for group in groups for atom in group]]
        shape = max((shape_of(atom.thing) for atom in blurred), key=len)
        thing = Text(shape + HOLE) if " " in shape or "<" in shape else ANYTHING
        labelled = [
            Atom(thing, NONE.union(*[a.labels for a in group]), self.joined([a.facts for a in group]))
            for group in groups
        ]
        return (*kept, *labelled, Atom(thing, NONE, self.joined([atom.facts for atom in blurred])))

    def _merged(self, records: list[Atom]) -> Atom:
        """Many a `{ label, value }` become one, so that the data in `value` does not show up in `label`."""
        made, self._is_merging = Obj(self.clock), True
        pairs = [(atom.thing.slots, atom.facts) for atom in records if type(atom.thing) is Obj]
        for name in dict.fromkeys(name for slots, _ in pairs for name in slots):
            absent = () if name[:1] == "[" else UNDEFINED
            made.slots[name] = self.union(
                [with_facts(slots.get(name, absent), facts) for slots, facts in pairs]
            )
        self._is_merging = False
        self.work += len(records) * len(made.slots)
        return Atom(made, NONE, self.joined([facts for _, facts in pairs]))
