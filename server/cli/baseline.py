"""`--baseline` and `--write-baseline`, and which known findings are mended."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from crossguard.review.findings import Finding, Origin
from crossguard.review.known import KnownFlow, KnownFlows
from crossguard.review.report import Stage
from crossguard.server.baseline_file import SIZE_LIMIT, BaselineError, baseline_text, parse_baseline
from crossguard.server.cli.failure import Failure
from crossguard.server.cli.output import write_file
from crossguard.server.cli.plan import Plan
from crossguard.server.cli.run import Mended, Run
from crossguard.server.reviewed import Reviewed
from crossguard.server.toml_file import read_source
from crossguard.server.wording import counted


def read_baseline(file: Path) -> KnownFlows:
    try:
        return parse_baseline(str(file), read_source(file, str(file), SIZE_LIMIT))
    except BaselineError as error:
        raise Failure(str(error)) from error


def earlier_baseline(file: Path) -> KnownFlows:
    """What `--write-baseline` starts from. A slip of the hand must not overwrite another kind of file."""
    if not os.path.lexists(file) or (file.is_file() and not file.stat().st_size):
        return KnownFlows()
    try:
        return read_baseline(file)
    except Failure as failure:
        raise Failure(f"{failure.message} It is left as it is: delete it, or name another.") from None


def path_in(root: Path, file: Path) -> str | None:
    """None outside the root. No link inside is followed, as the change under review may have made it."""
    whole = Path(os.path.abspath(file))
    top = next((folder for folder in reversed(whole.parents) if folder.resolve() == root), None)
    return whole.relative_to(top).as_posix() if top else None


def with_mended(run: Run, plan: Plan) -> Run:
    known, files = plan.inspector.project.known, {file.path: file for file in run.files}
    by_target: defaultdict[str, list[Finding]] = defaultdict(list)
    for flow in run.flows:
        by_target[flow.target].append(flow)
    left = Counter(known.flows)
    for flows in by_target.values():
        left -= Counter(known.near(flows, plan.inspector.exists).pairs(flows).values())
    mended = (
        Mended(flow, _is_certain(flow, files))
        for flow in sorted(left.elements())
        if _was_looked_for(flow, files.get(flow.target), plan) and not _is_excluded(flow, plan)
    )
    return replace(run, mended=tuple(mended))


def with_baseline_written(run: Run, plan: Plan, file: Path) -> Run:
    """The plan's project knows the flows that the file held. Those that were not looked for stay."""
    flows = list(_to_keep(run, plan))
    if len(text := baseline_text(flows)) > SIZE_LIMIT:
        raise Failure(f"{len(flows):,} flows do not fit a baseline, which holds {SIZE_LIMIT // 1000} kB.")
    write_file(file, text)
    files = tuple(
        replace(done, findings=tuple(replace(row, is_known=row.dismissal is None) for row in done.findings))
        for done in run.files
    )
    return replace(run, files=files, notes=(*run.notes, f"{file} now holds {counted(len(flows), 'flow')}."))


def _to_keep(run: Run, plan: Plan) -> Iterator[KnownFlow]:
    files = {file.path: file for file in run.files}
    now = Counter(KnownFlow.of(flow) for flow in run.flows if flow.dismissal is None)
    kept = Counter(
        flow
        for flow in plan.inspector.project.known.flows
        if not _was_looked_for(flow, files.get(flow.target), plan)
    )
    return (flow for flow in (now | kept).elements() if not _is_excluded(flow, plan))


def _was_looked_for(flow: KnownFlow, target: Reviewed | None, plan: Plan) -> bool:
    """A file that is gone may have been renamed. Only a run of everything, or of that change, can tell."""
    if target:
        return (Stage.CHECKS if flow.origin is Origin.CHECK else Stage.MODEL) in target.stages
    is_seen = "" in plan.named and (plan.change is None or flow.target in plan.change.after)
    return is_seen and not plan.inspector.exists(flow.target)


def _is_certain(flow: KnownFlow, files: Mapping[str, Reviewed]) -> bool:
    """A model may pass over what it reported before."""
    is_blind = any(files[path].is_incomplete for path in (flow.path, flow.target) if path in files)
    return flow.origin is Origin.CHECK and not is_blind


def _is_excluded(flow: KnownFlow, plan: Plan) -> bool:
    return plan.inspector.project.excludes(flow.target)
