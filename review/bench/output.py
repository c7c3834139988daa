"""The folder of a bench run.

recipe.json
verdicts.jsonl
cells/<id>/cell.json
cells/<id>/<arm>-<side>-<number>.json
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from crossguard.resolver.source import Source
from crossguard.review.bench.cell import BenchError, Label, Side
from crossguard.review.bench.records import VERSION, Arm, CellPlan, Recipe, Roll, Slot, Verdict

_Record = TypeVar("_Record", Recipe, CellPlan, Roll, Verdict)
_NOT_RUN = Roll(failure="The run stopped before this roll.")


@dataclass(frozen=True)
class CellResult:
    label: Label
    by_slot: Mapping[Slot, Roll]

    def rolls(self, arm: Arm, side: Side) -> list[Roll]:
        return [roll for slot, roll in self.by_slot.items() if slot.arm is arm and slot.side is side]


class Output:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.verdicts_file = folder / "verdicts.jsonl"
        self._recipe_file = folder / "recipe.json"

    def begin(self, recipe: Recipe) -> None:
        """Starts a run, or makes sure that the one to be resumed measures the same thing."""
        if not self._recipe_file.exists():
            if self.folder.exists() and any(self.folder.iterdir()):
                raise BenchError(f"{self.folder} is not empty and holds no bench run. Choose another folder.")
            _write(self._recipe_file, recipe)
        earlier = self.recipe()
        for name in recipe.__struct_fields__:
            if (was := getattr(earlier, name)) != (now := getattr(recipe, name)):
                raise BenchError(
                    f"The run in {self.folder} has {name} {was or 'none'}, not {now or 'none'}. "
                    "Choose another folder."
                )

    def recipe(self) -> Recipe:
        if not self._recipe_file.exists():
            raise BenchError(f"{self.folder} holds no bench run.")
        return _read(self._recipe_file, Recipe)

    def plan(self, label: Label, slots: Iterable[Slot]) -> None:
        """Recorded ahead of the work, so that the report of a run that was cut short shows what it lacks."""
        file = self._cell_folder(label) / "cell.json"
        earlier = _read(file, CellPlan) if file.exists() else CellPlan(label=label, slots=())
        if earlier.label.digest != label.digest:
            raise BenchError(
                f"The cell {label.id} has changed since the run in {self.folder}. Choose another folder."
            )
        _write(file, CellPlan(label=label, slots=tuple(sorted({*earlier.slots, *slots}))))

    def roll(self, label: Label, slot: Slot) -> Roll:
        file = self._roll_file(label, slot)
        return _read(file, Roll) if file.exists() else _NOT_RUN

    def save(self, label: Label, slot: Slot, roll: Roll) -> None:
        """What failed attempts at this roll cost is kept."""
        earlier = self.roll(label, slot)
        spent = {"dollars": roll.dollars + earlier.dollars, "tokens": roll.tokens + earlier.tokens}
        _write(self._roll_file(label, slot), msgspec.structs.replace(roll, **spent))

    def results(self) -> list[CellResult]:
        plans = [_read(file, CellPlan) for file in sorted(self.folder.glob("cells/*/cell.json"))]
        return [
            CellResult(plan.label, {slot: self.roll(plan.label, slot) for slot in plan.slots})
            for plan in plans
        ]

    def verdicts(self) -> dict[str, Verdict]:
        """By the finding's key. A later line overrules an earlier one."""
        verdicts = {}
        for number, line in enumerate(self._verdict_lines(), 1):
            if line.strip():
                verdict = _decode(line, Verdict, f"{self.verdicts_file}, line {number}")
                if not verdict.judge.strip():
                    raise BenchError(f"{self.verdicts_file}, line {number}, does not say who or what judged.")
                verdicts[verdict.finding] = verdict
        return verdicts

    def judge(self, verdict: Verdict) -> None:
        _replace(self.verdicts_file, b"\n".join((*self._verdict_lines(), msgspec.json.encode(verdict))))

    def _verdict_lines(self) -> list[bytes]:
        if not self.verdicts_file.exists():
            return []
        return Source.from_bytes("", self.verdicts_file.read_bytes()).data.splitlines()

    def _cell_folder(self, label: Label) -> Path:
        return self.folder / "cells" / label.id

    def _roll_file(self, label: Label, slot: Slot) -> Path:
        return self._cell_folder(label) / f"{slot.arm}-{slot.side}-{slot.number}.json"


def _read(file: Path, kind: type[_Record]) -> _Record:
    return _decode(file.read_bytes(), kind, str(file))


def _decode(data: bytes, kind: type[_Record], origin: str) -> _Record:
    try:
        record = msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BenchError(f"{origin} is damaged: {error}. Mend or delete it.") from None
    if record.version > VERSION:
        raise BenchError(f"{origin} was written by a later release of Crossguard.")
    return record


def _write(file: Path, record: msgspec.Struct) -> None:
    _replace(file, msgspec.json.format(msgspec.json.encode(record)))


def _replace(file: Path, data: bytes) -> None:
    """In one step, so that a run that is killed leaves no half of a file."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f"{file.name}.{os.getpid()}.draft")
    draft.write_bytes(data + b"\n")
    draft.replace(file)
