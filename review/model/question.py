"""The questions that a model is asked, and their sizes."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from crossguard.review.model.faults import NoAnswer
from crossguard.review.model.material import Material, digest
from crossguard.review.model.prices import Usage
from crossguard.review.model.prompts import LENSES, prompt
from crossguard.review.model.raised import Raised
from crossguard.review.model.replies import REVIEW_SCHEMA, VERIFY_SCHEMA
from crossguard.review.model.settings import ModelSettings

BYTES_PER_TOKEN = 3
"""On the low side for code, so that an estimate of tokens is on the high side."""
_FRAMING_TOKENS = 1_000
"""What a server may add: a chat template, and its own words on the schema."""
_PIECE = re.compile(r"(?:[^\w\n]|_)?[^\W\d_]+|\d{1,3}| ?(?:[^\w\s]|_)+\n*|\s*\n|\s+(?!\S)|\s+")
"""The coarsest pieces into which common tokenizers cut text before they begin. No token spans two."""


@dataclass(frozen=True)
class Question:
    """In the order in which it is sent: what is shared most comes first, for the prompt cache."""

    system: str
    code: str
    task: str
    schema: Mapping[str, object]
    max_tokens: int
    paths: frozenset[str]
    is_repeated: bool = False
    """Other requests follow with the same code, so it is worth the price of caching."""
    roll: int = 0
    """Tells apart the requests of one review that are alike."""

    @property
    def text(self) -> str:
        return f"{self.system}\n{self.code}\n{self.task}"

    @property
    def likely_tokens(self) -> int:
        return len(self.text.encode()) // BYTES_PER_TOKEN

    @property
    def likely_context(self) -> int:
        return self.likely_tokens + self.max_tokens

    @property
    def fewest_tokens(self) -> int:
        """A server that counts fewer cut the prompt. There is a margin for tokenizers of another kind."""
        return len(_PIECE.findall(self.text)) * 9 // 10

    @property
    def worst_usage(self) -> Usage:
        """No token is shorter than a byte, and any of them may be billed as a write to the prompt cache."""
        size = len(self.text.encode()) + len(json.dumps(self.schema)) + _FRAMING_TOKENS
        return Usage(output=self.max_tokens, cache_written=size)

    def require_room(self, settings: ModelSettings) -> None:
        if self.likely_context > settings.context_tokens:
            setting = settings.label("context_tokens")
            raise NoAnswer(
                f"It needs about {self.likely_context:,} tokens of context, and the model has"
                f" {settings.context_tokens:,}. Raise {setting} if the model has more."
            )

    def key(self, settings: ModelSettings, *subject: object) -> str:
        """`subject` stands for the code and the task, without their layout."""
        return digest(self.system, self.schema, settings.base_url, settings.model, settings.effort, subject)


def review_questions(
    material: Material, settings: ModelSettings, is_deep: bool, *, may_ask: bool = True
) -> list[Question]:
    """One for each roll."""
    tasks = [prompt(lens) for lens in LENSES] if is_deep else [prompt("task")] * settings.rolls
    tasks = tasks if may_ask else [f"{task}\n{prompt('last-round')}" for task in tasks]
    system, limit = _system("review", material), output_limit(settings)
    return [
        Question(
            system, material.reviewer_text, task, REVIEW_SCHEMA, limit, material.paths, len(tasks) > 1, roll
        )
        for roll, task in enumerate(tasks)
    ]


def verify_question(material: Material, settings: ModelSettings, claims: Sequence[str]) -> Question:
    task = "\n".join(("# The findings to check, one on each line", *claims))
    system, limit = _system("verify", material), output_limit(settings) // 2
    return Question(system, material.verifier_text, task, VERIFY_SCHEMA, limit, material.paths)


def probe_question() -> Question:
    """It has a review's schema and no code."""
    return Question(
        "Reply in JSON.", "There is no code.", "Report no findings.", REVIEW_SCHEMA, 64, frozenset()
    )


def put_to_verifier(number: int, raised: Raised, material: Material) -> str:
    """Without its severity or the number of rolls that agreed, which are no evidence."""
    claim, quote = raised.claim, material.quote(raised.location)
    fields = {
        "id": number,
        "path": quote.place.path,
        "line": quote.place.line,
        "code": (quote.text if raised.is_found else claim.code)[:2000],
        "symbol": claim.symbol[:200],
        "class": claim.defect_class,
        "title": claim.title[:400],
        "explanation": claim.explanation[:2000],
    }
    return json.dumps(fields, ensure_ascii=False)


def output_limit(settings: ModelSettings) -> int:
    """A small context must keep most of its room for the code."""
    return max(2, min(settings.max_output_tokens, settings.context_tokens // 4))


def _system(name: str, material: Material) -> str:
    return f"{prompt(name)}\n{prompt('change')}" if material.is_change else prompt(name)
