"""Parts a value by its truth."""

from crossguard.resolver.body import Node
from crossguard.review.values.machine import Domain
from crossguard.review.values.things import NONE, Atom, Value, truth_of


def split(domain: Domain, value: Value, node: Node) -> tuple[Value, Value]:
    truthy, falsy = [], []
    for atom in value:
        truth = True if atom.pending else truth_of(atom.thing)
        if not (atom.labels or atom.pending):
            truthy += [atom] if truth is not False else []
            falsy += [atom] if truth is not True else []
        elif atom.pending:
            truthy.append(Atom(atom.thing, atom.labels, domain.assume(atom, True, node)))
        else:
            if truth is not False:
                truthy.append(Atom(atom.thing, atom.labels, atom.facts | domain.assume(atom, True, node)))
            if truth is not True:
                falsy.append(Atom(None, NONE, atom.facts | domain.assume(atom, False, node)))
    return tuple(truthy), tuple(falsy)
