"""From the nodes and frames of a run to the spans that a row holds."""

from crossguard.review.access.rows import (
    Ref,
)
from crossguard.review.flow.events import Events
from crossguard.review.flow.labels import Spot
from crossguard.review.routes.route import Route
from crossguard.review.values.machine import Frame
from crossguard.review.values.things import Site


def ref(place: Site | Spot) -> Ref:
    return Ref(place.file.path, place.node.start, place.node.end)


def calls_to(frame: Frame) -> tuple[Ref, ...]:
    return tuple(ref(inner.call) for inner in frame.stack() if inner.call)


def lies_in_middleware(route: Route, events: Events, frame: Frame) -> bool:
    frames = frame.stack()
    return len(frames) > 1 and frames[1] in events.middleware
