"""Tells the branches of a handler that picks its work by a word, such as an `action` or the method."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from crossguard.resolver.body import (
    Binary,
    Block,
    Case,
    If,
    Jump,
    Literal,
    LiteralKind,
    Node,
    Return,
    Switch,
    Throw,
    way_to,
)
from crossguard.review.flow.labels import Spot
from crossguard.review.values.machine import Frame


class _Branch(NamedTuple):
    frame: Frame
    fork: Node
    node: Node


class Branches:
    """Of one request."""

    def __init__(self) -> None:
        self._around: dict[tuple[Frame, Node], tuple[_Branch, ...]] = {}

    def has_any(self, spot: Spot) -> bool:
        return bool(self._of(spot.frame, spot.node))

    def are_apart(self, one: Spot, other: Spot) -> bool:
        """No request runs both."""
        return self._excludes(one, other) or self._excludes(other, one)

    def _excludes(self, one: Spot, other: Spot) -> bool:
        theirs = self._of(other.frame, other.node)
        for branch in self._of(one.frame, one.node):
            if branch not in theirs:
                last = _last(branch.node)
                is_rival = any(own[:2] == branch[:2] for own in theirs)
                if is_rival and (type(branch.fork) is If or isinstance(last, Jump | Return | Throw)):
                    return True
                if type(last) is Return and _follows(other, branch):
                    return True
        return False

    def _of(self, frame: Frame, node: Node) -> tuple[_Branch, ...]:
        if (key := (frame, node)) not in self._around:
            outer = self._of(frame.parent, frame.call.node) if frame.parent and frame.call else ()
            self._around[key] = (*outer, *_within(frame, node))
        return self._around[key]


def _within(frame: Frame, node: Node) -> Iterator[_Branch]:
    for fork, inner in pairwise([*way_to(frame.closure.node, node), node] if frame.closure else ()):
        is_case = type(fork) is Switch and type(inner) is Case
        if is_case or (type(fork) is If and inner is not fork.test and _names_word(fork.test)):
            yield _Branch(frame, fork, inner)


def _names_word(test: Node) -> bool:
    word = test.right if type(test) is Binary and test.operator in ("===", "==") else None
    return type(word) is Literal and word.kind is LiteralKind.STRING


def _follows(spot: Spot, branch: _Branch) -> bool:
    """Whether it is run by the branch's function, further down."""
    frames = spot.frame.stack()
    nodes = [*(frame.call and frame.call.node for frame in frames[1:]), spot.node]
    return any(
        frame is branch.frame and node and node.start >= branch.node.end
        for frame, node in zip(frames, nodes, strict=True)
    )


def _last(node: Node) -> Node:
    node = node.body if type(node) is Case else node
    return _last(node.statements[-1]) if type(node) is Block and node.statements else node
