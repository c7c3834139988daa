"""The bench's figures and the verifier's gate, as text for people."""

from collections import Counter
from collections.abc import Iterator, Sequence

from crossguard.review.bench.cell import Kind
from crossguard.review.bench.figures import CellFigures, Figures, Probe, Question, Tally
from crossguard.review.bench.gate import Gate
from crossguard.review.bench.records import Arm
from crossguard.review.bench.scorer import Score
from crossguard.server.cli.terminal import one_line
from crossguard.server.wording import cost, counted

_ARMS = {Arm.STANDARD: "scope on", Arm.SCOPE_OFF: "scope off", Arm.VERIFIER_OFF: "verifier off"}


def figures_report(figures: Figures, folder: str) -> Iterator[str]:
    yield from _heading(figures)
    arms = [arm for arm in Arm if any(cell.arm is arm for cell in figures.cells)]
    if figures.cells:
        yield from _table(
            [["cell", "class", "shape", *map(_ARMS.__getitem__, arms)], *_cell_rows(figures, arms)]
        )
    if figures.probes:
        yield from _table([[each.id, _probe_result(each)] for each in figures.probes])
    for kind in Kind:
        if tallies := [tally for tally in figures.tallies if tally.kind is kind]:
            yield from _tallies(tallies)
    yield from _questions(figures.questions, folder)
    yield from _closing(figures, folder)


def gate_report(gate: Gate, figures: Figures, folder: str) -> Iterator[str]:
    yield from _heading(figures)
    yield from _table(
        [["pass" if each.holds else "FAIL", each.name, each.detail] for each in gate.conditions]
    )
    yield from _questions(gate.questions, folder)
    yield from _closing(figures, folder)
    yield f"The gate {'passes' if gate.passes else 'does not pass'}. No setting was changed."


def _heading(figures: Figures) -> Iterator[str]:
    recipe = figures.recipe
    if recipe.model is None:
        yield f"The built-in checks of Crossguard {recipe.release}."
    else:
        yield f"{recipe.model} at {recipe.endpoint}, effort {recipe.effort}, prompts {recipe.prompts}."
        yield "The built-in checks are off."
    if figures.rolls > 1:
        yield f"{figures.rolls} rolls of each version."
    else:
        yield "One roll of each version: every figure is a point estimate."
    yield ""


def _cell_rows(figures: Figures, arms: Sequence[Arm]) -> Iterator[list[str]]:
    results = {(cell.id, cell.arm): _result(cell) for cell in figures.cells}
    for cell in {cell.id: cell for cell in figures.cells}.values():
        yield [cell.id, cell.defect_class, cell.shape, *(results.get((cell.id, arm), "") for arm in arms)]


def _result(cell: CellFigures) -> str:
    counts = Counter(cell.scores)
    parts = [f"{counts[each]} {each}" if len(cell.scores) > 1 else each for each in Score if counts[each]]
    return ", ".join([*parts, *([counted(cell.false_alarms, "false alarm")] if cell.false_alarms else [])])


def _probe_result(probe: Probe) -> str:
    if probe.failed == probe.rolls:
        return "no result"
    text = f"{probe.expectation} in {probe.met} of {probe.rolls}"
    return f"{text}, no result in {probe.failed}" if probe.failed else text


def _tallies(tallies: Sequence[Tally]) -> Iterator[str]:
    is_real = tallies[0].kind is Kind.REAL
    columns = [
        _real(tally) | _common(tally) if is_real else _synthetic(tally) | _common(tally) for tally in tallies
    ]
    heading = [counted(tallies[0].cells, f"{tallies[0].kind} cell"), *(_ARMS[tally.arm] for tally in tallies)]
    yield from _table([heading, *([name, *(column[name] for column in columns)] for name in columns[0])])
    if not is_real:
        yield "Synthetic cells test for regressions and give no recall rate. A model's bar: all in one roll."
        yield ""


def _synthetic(tally: Tally) -> dict[str, str]:
    return {"caught in every roll": f"{tally.caught_in_every_roll} of {tally.cells}"}


def _real(tally: Tally) -> dict[str, str]:
    if (recall := tally.recall) is None:
        return dict.fromkeys(("recall", "95% interval", "recall if no open roll is a catch"), "not known")
    return {
        "recall": f"{recall.rate:.0%} of {counted(recall.cells, 'decided cell')}",
        "95% interval": f"{recall.low:.0%} to {recall.high:.0%}",
        "recall if no open roll is a catch": f"{recall.floor:.0%} of {tally.cells}",
    }


def _common(tally: Tally) -> dict[str, str]:
    per_defect = tally.findings_per_defect
    return {
        "rolls caught, missed, open, failed": ", ".join(str(tally.scores[each]) for each in Score),
        "false alarms on the safe versions": f"{tally.false_alarms} in {counted(tally.safe_rolls, 'roll')}",
        "findings per canonical defect": "not known" if per_defect is None else f"{per_defect:.2f}",
        "flaky cells": ", ".join(tally.flaky) or "none",
    }


def _questions(questions: Sequence[Question], folder: str) -> Iterator[str]:
    if not questions:
        return
    yield "Open for judgement, and counted as neither caught nor missed:"
    for cell, defect in {each.cell: each.defect for each in questions}.items():
        yield f"  {cell}: {one_line(defect)}"
        for each in (each for each in questions if each.cell == cell):
            path, line = each.claim.places[0]
            yield one_line(f"    {each.key}  [{each.claim.defect_class}] {each.claim.title} ({path}:{line})")
    yield f"Record each with: crossguard bench judge {folder} KEY same|different --by NAME"
    yield ""


def _closing(figures: Figures, folder: str) -> Iterator[str]:
    for failure, number in Counter(figures.failures).items():
        yield f"No result for {counted(number, 'roll')}: {one_line(failure)}"
    if figures.judges:
        yield f"Verdicts by: {one_line(', '.join(figures.judges))}."
    yield f"Cost: {cost(figures.dollars, figures.tokens)}. Time, over all rolls: {figures.seconds:,.1f} s."
    yield f"Results are in {folder}." + (f" Resume with --output {folder}." if figures.failures else "")


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield one_line(
            "   ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)).rstrip()
        )
    yield ""
