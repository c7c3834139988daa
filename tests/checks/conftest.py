import itertools

import pytest

from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.merging import grouped_by_call, grouped_by_cause
from crossguard.review.pipeline import Inspector
from crossguard.review.project import Project
from tests.fixture import split_files


@pytest.fixture(scope="session")
def check(tmp_path_factory):
    """Runs the checks on the first file of a fixture. One workspace serves all, as workers are slow to start."""
    numbers = itertools.count()
    with Workspace(tmp_path_factory.mktemp("checks")) as workspace:
        inspector = Inspector(workspace, Project())

        def run(fixture):
            folder = f"case{next(numbers)}"
            files = split_files(fixture if "//- " in fixture else f"//- route.ts\n{fixture}")
            paths = [f"{folder}/{path}" for path in files]
            for path, text in zip(paths, files.values(), strict=True):
                workspace.overlay(path, Source(path, text.encode()))
            workspace.index()
            outcome = inspector.inspect(paths[0]).checks
            for path in paths:
                workspace.remove_overlay(path)
            return outcome

        yield run


@pytest.fixture(scope="session")
def found(check):
    """Each finding as `class level`."""

    def run(fixture):
        outcome = check(fixture)
        assert not outcome.problems
        return [
            f"{row.defect_class} {row.level}" for row in grouped_by_cause(grouped_by_call(outcome.findings))
        ]

    return run
