"""Fits a scope to the model's context: the target in parts if need be, and the best slices."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from crossguard.review.model.material import Material
from crossguard.review.model.options import ReviewOptions
from crossguard.review.model.prompts import prompt
from crossguard.review.model.question import BYTES_PER_TOKEN, output_limit, review_questions
from crossguard.review.model.settings import ModelSettings
from crossguard.review.model.splitting import split_target
from crossguard.review.report import Outcome
from crossguard.review.scope.parts import size_of
from crossguard.review.scope.scope import Scope

_LARGEST_PART = 96_000
_SMALLEST_PART = 2_000
_SHARES_FOR_CODE = (0.7, 0.55, 0.4, 0.25)
_NO_ROOM = "Raise context_tokens if the model has more, or lower scope_budget."


def fit(scope: Scope, settings: ModelSettings, options: ReviewOptions) -> list[Material]:
    """One material for each request. Together they show the whole target."""
    return [material for part in scope.parts or (scope,) for material in _fit(part, settings, options)]


def _fit(scope: Scope, settings: ModelSettings, options: ReviewOptions) -> list[Material]:
    context = (settings.context_tokens - output_limit(settings)) * BYTES_PER_TOKEN
    free = context - len(prompt("review")) - len(options.notes.encode())
    # What margins, headings and the unseen list take is known only once the text is made.
    for share in _SHARES_FOR_CODE:
        parts = _split(scope, int(free * share))
        materials = [Material(part, options.notes, options.before, settings.api_key) for part in parts]
        questions = (review_questions(material, settings, options.is_deep)[0] for material in materials)
        if all(question.likely_context <= settings.context_tokens for question in questions):
            break
    return materials


def with_gaps(outcome: Outcome, scope: Scope, parts: Sequence[Material]) -> Outcome:
    return replace(outcome, problems=(*outcome.problems, *_gaps(scope, parts)))


def _gaps(scope: Scope, parts: Sequence[Material]) -> Iterator[str]:
    """Names what no request could hold, since the scope in the report does not."""
    known = {item for part in scope.parts or (scope,) for item in part.unseen}
    lost = dict.fromkeys(item for part in parts for item in part.scope.unseen if item not in known)
    for symbol in dict.fromkeys(item.symbol for item in lost if item.path == scope.target.path):
        yield f"The model did not see {symbol}: it is too large for one request."
    if symbols := dict.fromkeys(item.symbol for item in lost if item.path != scope.target.path):
        yield f"The model's context had no room for {', '.join(symbols)}. {_NO_ROOM}"


def _split(scope: Scope, room: int) -> Sequence[Scope]:
    """The target may take half of the room from the slices."""
    scope = scope.narrowed(room - min(size_of(scope.target, scope.target_lines), room // 2))
    return split_target(scope, min(max(room - scope.size, _SMALLEST_PART), _LARGEST_PART))
